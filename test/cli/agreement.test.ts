// One set of rules: the same change, as an agent's claim and through goalpost verify.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { repository, startGoal } from "../harness/engine.ts";
import { startGoalpost } from "../harness/goalpost.ts";

/** Each line of test/cases is a test: its name, and a word that `source` must hold. */
const FILES = {
  source: "kept old\n",
  notes: "",
  "test/cases": "keeps kept\npins old\n",
  "test/run.sh": `n=0
while read name word; do
  n=$((n + 1)); grep -qw "$word" source && echo "ok $n - $name" || echo "not ok $n - $name"
done < test/cases
echo "1..$n"
`,
};
const REPINNED = { source: "kept new\n", "test/cases": "keeps kept\npins new\n" };

const CASES = {
  "a change and its test": [
    0,
    { prove: "true" },
    { source: "kept old new\n", "test/cases": `${FILES["test/cases"]}adds new\n` },
  ],
  "a change with no test": [1, { prove: "true" }, { source: "kept old new\n" }],
  "a broken test": [1, {}, { source: "old\n" }],
  "a rewritten test": [3, {}, REPINNED],
  "a rewritten test that is allowed": [0, { "tests-may-change": "true" }, REPINNED],
  "a removed test": [3, { "tests-may-change": "true" }, { "test/cases": "keeps kept\n" }],
  "a rewritten test beside a failing check": [1, { check: "false" }, REPINNED],
  "a protected file": [1, { protect: "notes" }, { notes: "edited\n" }],
};

function findings({ status, awaitingApproval, tests, checks, changes, protected: files }) {
  const changed = tests.changed.map(({ name, kind, approved }) => ({ name, kind, approved }));
  return { isComplete: status === "complete", awaitingApproval, tests: { ...tests, changed }, checks, changes, files };
}

describe("verify and a claim agree", { concurrency: 2 }, () => {
  for (const [name, [exitCode, more, change]] of Object.entries(CASES))
    it(`on ${name}`, async () => {
      using project = repository(FILES);
      const options = { "tests-command": "sh test/run.sh", ...more };
      const agent = await startGoal(project, options);
      await agent.runGates();
      agent.work(change);
      const changedTests =
        "test/cases" in change && name !== "a change and its test" ? [{ name: "pins", reason: "asked" }] : [];
      if (changedTests.length) agent.journal.dispatch({ agent: { type: "declare", tests: changedTests } });
      const { goal } = await agent.claim();

      const args = Object.entries(options).flatMap(([key, value]) =>
        value === "true" ? `--${key}` : [`--${key}`, value],
      );
      const place = { project: project.cwd, env: { PATH: process.env.PATH, HOME: project.home } };
      const { code, stdout, stderr } = await startGoalpost(place, ["verify", "--base", "HEAD", "--json", ...args])
        .outcome;
      assert.equal(code, exitCode, stderr);
      assert.deepEqual(findings(JSON.parse(stdout)), findings(await agent.engine.receipt(goal)));
    });
});
