// One set of rules: the same change, as an agent's claim and through goalpost verify.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { goalpost } from "../harness/goalpost.ts";
import { assertExit, Lab } from "../harness/lab.ts";
import { block, runGates, shell, together, use } from "../harness/replies.ts";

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

const CASES = [
  {
    name: "a change and its test",
    code: 0,
    options: ["--prove"],
    change: { source: "kept old new\n", "test/cases": `${FILES["test/cases"]}adds new\n` },
  },
  { name: "a change with no test", code: 1, options: ["--prove"], change: { source: "kept old new\n" } },
  { name: "a broken test", code: 1, change: { source: "old\n" } },
  { name: "a rewritten test", code: 3, change: REPINNED, declares: true },
  {
    name: "a rewritten test that is allowed",
    code: 0,
    options: ["--tests-may-change"],
    change: REPINNED,
    declares: true,
  },
  {
    name: "a removed test",
    code: 3,
    options: ["--tests-may-change"],
    change: { "test/cases": "keeps kept\n" },
    declares: true,
  },
  {
    name: "a rewritten test beside a failing check",
    code: 1,
    options: ["--check", "false"],
    change: REPINNED,
    declares: true,
  },
  { name: "a protected file", code: 1, options: ["--protect", "notes"], change: { notes: "edited\n" } },
];

function pickFindings({ status, awaitingApproval, tests, checks, changes, protected: files }) {
  const changed = tests.changed.map(({ name, kind, approved }) => ({ name, kind, approved }));
  return { isComplete: status === "complete", awaitingApproval, tests: { ...tests, changed }, checks, changes, files };
}

describe("verify and a claim agree", () => {
  for (const { name, code, options = [], change, declares } of CASES)
    it(`on ${name}`, async () => {
      const changed_tests = declares ? [{ name: "pins", reason: "asked" }] : [];
      function changeAndClaim() {
        lab.write(change);
        return together(
          shell("true"),
          use("update_goal", { status: "complete", evidence: "I ran it.", changed_tests }),
        );
      }
      await using lab = await Lab.openRepository({
        files: FILES,
        worker: [runGates, changeAndClaim, block("refused")],
      });
      await lab.run(`/goal --tests-command 'sh test/run.sh' ${options.join(" ")} Ship`);

      const outcome = await goalpost(
        lab,
        "verify",
        "--base",
        "HEAD",
        "--json",
        "--tests-command",
        "sh test/run.sh",
        ...options,
      );
      assertExit(outcome, code);
      assert.deepEqual(pickFindings(JSON.parse(outcome.stdout)), pickFindings(lab.receipt));
    });
});
