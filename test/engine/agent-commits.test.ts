// Whatever reaches the branch has been through the hooks, whoever committed or rewrote it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { findRefusal } from "../../src/gates/judge.ts";
import { startCommitting } from "../harness/committing.ts";

const hook = (name, body) => `printf '#!/bin/sh\\n%s\\n' '${body}' > .git/hooks/${name}; chmod +x .git/hooks/${name};`;
const NO_KEYS = hook("pre-commit", "! git diff --cached --name-only --diff-filter=A | grep key");
const TIDIES = hook("pre-commit", "sed -i s/untidy/tidy/ a; git add a");
const commit = (subject) => `git add -A; git commit -q --no-verify -m '${subject}';`;
const explain = ({ outcomes }) => findRefusal(outcomes)?.explanation ?? "";

test("a commit that skipped the hooks is refused, even if a later one deletes the file, and the advice works", async () => {
  using goal = await startCommitting({ before: NO_KEYS });
  await goal.tools.shell(`echo 2 > a; ${commit("Good")} touch my.key; ${commit("Bad")} rm my.key; ${commit("Undo")}`);
  goal.work({ b: "1" });
  const explanation = explain(await goal.claim());
  assert.match(explanation, /refuse your own commit[\s\S]*my\.key/);
  assert.equal(goal.git("status", "--porcelain", "--branch"), "## main\n?? b\n");
  await goal.tools.shell(/`(git reset \w+)`/.exec(explanation)[1]);
  await goal.claim();
  assert.deepEqual(
    [goal.subjects(), goal.committed()],
    [
      ["Good", "Ship"],
      ["a", "b"],
    ],
  );
});

for (const [before, cause] of [
  [hook("commit-msg", 'grep -q ^fix: "$1"'), /commit-msg hook exited 1/],
  [TIDIES, /hook rewrites files/],
] as const)
  test(`the agent's own commit is refused if the ${cause.source}`, async () => {
    using goal = await startCommitting({ before });
    await goal.tools.shell(`echo untidy > a; ${commit("Stuff")}`);
    assert.match(explain(await goal.claim()), cause);
    assert.equal(readFileSync(goal.path("a"), "utf8"), "untidy\n");
  });

test("a hook that stages whole files does not refuse a commit for the edits that came after it", async () => {
  using goal = await startCommitting({ before: TIDIES });
  await goal.tools.shell(`echo 2 > a; ${commit("Good")} echo untidy >> a`);
  assert.equal(explain(await goal.claim()), "");
  assert.deepEqual([goal.subjects(), goal.git("show", "HEAD:a")], [["Good", "Ship"], "2\ntidy\n"]);
});

test("a hook whose stash conflicts with later edits loses none, and the advice works", async () => {
  const before = hook("pre-commit", "git stash -q --keep-index; git stash pop -q; exit 0");
  using goal = await startCommitting({ before });
  await goal.tools.shell(`echo 2 > a; ${commit("Good")} echo 3 > a`);
  const explanation = explain(await goal.claim());
  assert.match(explanation, /refuse your own commit/);
  await goal.tools.shell(/`(git reset \w+)`/.exec(explanation)[1]);
  await goal.claim();
  assert.equal(goal.git("show", "HEAD:a"), "3\n");
});

test("undoing a refused commit keeps what was merged after it as other people's work", async () => {
  const theirs = `git checkout -qb up; echo 1 > theirs; ${commit("Theirs")} git checkout -q main;`;
  using goal = await startCommitting({ before: `${theirs} ${TIDIES}` });
  await goal.tools.shell(`echo untidy > a; ${commit("Bad")} git merge -q --no-edit up`);
  await goal.tools.shell(/`(git reset \w+)`/.exec(explain(await goal.claim()))[1]);
  await goal.claim();
  assert.deepEqual(goal.subjects(), ["Theirs", "Ship"]);
});

test("a tagged commit is the agent's own even if its subject reads like a move of HEAD", async () => {
  using goal = await startCommitting({ before: NO_KEYS });
  await goal.tools.shell(`touch my.key; ${commit("Fast-forward")} git tag v1`);
  assert.match(explain(await goal.claim()), /refuse your own commit/);
});

test("what a check rewrites goes through the hooks again", async () => {
  const check = "grep -q done a || { echo done > a; touch my.key; }";
  using goal = await startCommitting({ before: NO_KEYS, options: { check } });
  goal.work({ a: "2" });
  assert.match(explain(await goal.claim()), /pre-commit hook exited 1[\s\S]*my\.key/);
});

test("what a hook makes of a check's rewrite is judged and committed", async () => {
  using goal = await startCommitting({ before: TIDIES, options: { check: "grep -q tidy a || echo untidy > a" } });
  goal.work({ a: "2" });
  await goal.claim();
  assert.equal(goal.git("show", "HEAD:a"), "tidy\n");
});

test("a hook and a check that undo each other refuse the claim", async () => {
  const before = hook("pre-commit", "echo more >> a; git add a");
  const check = "test $(wc -l < a) = 1 || { wc -c < .git/runs > a; echo >> .git/runs; }";
  using goal = await startCommitting({ before: `${before} touch .git/runs`, options: { check } });
  goal.work({ a: "2\n" });
  assert.match(explain(await goal.claim()), /keep rewriting each other's files/);
});

test("a script that a hook calls is named when the agent changes it", async () => {
  const files = { "scripts/lint.sh": "exit 1", a: "1" };
  using goal = await startCommitting({ files, before: hook("pre-commit", "sh ./scripts/lint.sh a") });
  goal.work({ "scripts/lint.sh": "", a: "2" });
  await goal.claim();
  assert.deepEqual((await goal.engine.receipt()).hooks.changed, ["scripts/lint.sh"]);
});
