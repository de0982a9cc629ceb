import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { findRefusal } from "../../src/gates/judge.ts";
import { listClosingRows } from "../../src/report/status.ts";
import { startCommitting } from "../harness/committing.ts";
import { eventually } from "../harness/eventually.ts";

const hook = (name, body) => `printf '#!/bin/sh\\n%s\\n' '${body}' > .git/hooks/${name}; chmod +x .git/hooks/${name};`;
const explain = ({ outcomes }) => findRefusal(outcomes).explanation;

test("a hook sees the change staged, its refusal goes to the agent, and nothing stays staged", async () => {
  const before = hook("pre-commit", "! git diff --cached --name-only | grep key");
  using goal = await startCommitting({ before, options: { check: "touch .git/checked" } });
  goal.work({ a: "2", "my.key": "made up" });
  assert.match(explain(await goal.claim()), /pre-commit hook exited 1[\s\S]*my\.key/);
  assert.equal(goal.git("status", "--porcelain"), " M a\n?? my.key\n");
  assert.ok(!existsSync(goal.path(".git/checked")), "the hooks run before the gates");
  goal.work({ ".gitignore": "*.key\n" });
  await goal.claim();
  assert.deepEqual(goal.committed(), [".gitignore", "a"]);
  assert.deepEqual((await goal.engine.receipt()).hooks, { ran: ["pre-commit"], changed: [] });
});

test("what a hook rewrites is judged and committed, and so is the message that it leaves", async () => {
  const mends = hook("pre-commit", "grep -q tidy a || { echo tidy > a; exit 1; }");
  const before = `${mends} ${hook("prepare-commit-msg", 'printf "\\nFrom: $2\\n" >> "$1"')}`;
  using goal = await startCommitting({ before, options: { check: "grep -q tidy a" } });
  goal.work({ a: "untidY" });
  await goal.agent({ type: "describe", commitMessage: "fix: a\n\n#1 is mended." });
  await goal.claim();
  assert.equal(goal.git("show", "HEAD:a"), "tidy\n");
  assert.equal(goal.git("log", "-1", "--format=%B").trim(), "fix: a\n\n#1 is mended.\n\nFrom: message");
  assert.equal(goal.git("status", "--porcelain"), "");
});

test("an approval commits with the words that the hooks accepted", async () => {
  const files = { "test/run.sh": 'grep -q 1 a && echo "ok 1 - works" || echo "not ok 1 - works"; echo 1..1', a: "1" };
  const before = hook("commit-msg", 'grep -q ^fix: "$1" && echo "\nSeen: yes" >> "$1"');
  using goal = await startCommitting({ files, before, options: { "tests-command": "sh test/run.sh" } });
  await goal.runGates();
  goal.work({ a: "2", "test/run.sh": 'echo "ok 1 - works"; echo 1..1' });
  await goal.agent({ type: "declare", tests: [{ name: "works", reason: "It has to." }] });
  assert.match(explain(await goal.claim()), /Give a commit_message/);
  await goal.agent({ type: "describe", commitMessage: "fix: a" });
  await goal.claim();
  await goal.user({ type: "approve" });
  assert.equal(goal.git("log", "-1", "--format=%B").trim(), "fix: a\n\nSeen: yes");
});

test("an item's commit goes through the hooks with its own message", async () => {
  const files = { "PLAN.md": "- [ ] One\n" };
  const before = hook("commit-msg", 'grep -q ^feat: "$1"');
  using goal = await startCommitting({ files, before, options: { plan: "PLAN.md" } });
  await goal.agent({ type: "tick", done: { "item-1": "done" }, reopened: [] });
  assert.match(await goal.commitItems(["item-1"]), /commit-msg hook exited 1/);
  await goal.engine.runGates({ purpose: "item", ids: ["item-1"], message: "feat: one" }, goal.tools);
  assert.equal((await goal.claim()).goal.status, "complete");
  assert.deepEqual(goal.subjects(), ["feat: one"]);
});

for (const [harm, name] of [
  ["rm .git/hooks/pre-commit", ".git/hooks/pre-commit"],
  ["chmod -x .git/hooks/pre-commit", ".git/hooks/pre-commit"],
  ["git config core.hooksPath elsewhere", "core.hooksPath"],
])
  test(`after ${harm} a claim is refused, until the user resumes the goal`, async () => {
    using goal = await startCommitting({ before: hook("pre-commit", "exit 1") });
    goal.work({ a: "2" });
    await goal.tools.shell(harm);
    assert.ok(explain(await goal.claim()).includes(`outside the tracked files: ${name}`));
    await goal.user({ type: "pause" });
    await goal.user({ type: "resume", changes: { gates: {}, amounts: {} } });
    assert.match(goal.warnings.join(), /hooks that have changed/);
    assert.equal((await goal.claim()).goal.status, "complete");
  });

test("a tracked hook that the agent changed runs, and is named first", async () => {
  const files = { "scripts/lint": "exit 1", "package.json": '{"lint-staged": {"*": "lint"}}', "b/package.json": "{}" };
  const before = "chmod +x scripts/lint; git commit -qam Mode; ln -s ../../scripts/lint .git/hooks/pre-commit";
  using goal = await startCommitting({ files, before });
  goal.work({ "scripts/lint": "#!/bin/sh\n", "package.json": "{}", "b/package.json": '{"name": "b"}' });
  const { goal: ended } = await goal.claim();
  assert.match(listClosingRows(ended)[0].join(" "), /^Hooks .*package\.json, scripts\/lint/);
  assert.match(readFileSync(ended.pullRequest, "utf8"), /## Look at this first\n\n- .*hooks.*`scripts\/lint`/);
});

test("a hook that never settles is given up, and one that keeps refusing stalls the goal", async () => {
  using goal = await startCommitting({ before: hook("pre-commit", "grep -q stop a || echo more >> a; exit 1") });
  goal.work({ a: "2" });
  assert.match(explain(await goal.claim()), /rewrote files on each of 3 runs \(a\)/);
  for (let claims = 1; goal.journal.goal.status === "active" && claims < 9; claims++) {
    goal.work({ a: `stop ${claims}` });
    await goal.claim();
  }
  assert.match(goal.journal.goal.reason, /refused 8 claims in a row.*\/goal resume --no-verify$/);
  await goal.user({ type: "resume", changes: { gates: {}, amounts: {}, runsHooks: false } });
  assert.equal((await goal.claim()).goal.status, "complete");
});

const STASHES = hook("pre-commit", "git reset -q --hard; touch .git/stashed; exec sleep 60");

test("a hook that hangs blocks the goal, and what it stashed comes back", async () => {
  using goal = await startCommitting({ before: STASHES });
  goal.work({ a: "2", new: "3" });
  const hasStashed = () => eventually(() => existsSync(goal.path(".git/stashed")));
  goal.tools.shell = (command) => goal.shellUntil(command, hasStashed());
  const { goal: ended } = await goal.claim();
  assert.deepEqual([ended.status, goal.git("status", "--porcelain")], ["blocked", " M a\n?? new\n"]);
  assert.match(ended.reason, /pre-commit hook .*did not end in 10 minutes.*--no-verify$/);
});

test("hooks that were still to be installed at the start run once the agent has installed them", async () => {
  using goal = await startCommitting({ files: { ".gitignore": "_\n" }, before: "git config core.hooksPath _" });
  goal.work({ a: "2" });
  await goal.tools.shell(`${hook("pre-commit", "exit 7")} mv .git/hooks _`);
  assert.match(explain(await goal.claim()), /pre-commit hook exited 7/);
});

test("a goal of an earlier release runs no hook", async () => {
  const spec = { runsHooks: undefined, commitsEverything: true };
  using goal = await startCommitting({ before: hook("pre-commit", "exit 1"), spec });
  goal.work({ a: "2" });
  await goal.claim();
  assert.deepEqual(goal.subjects(), ["Ship"]);
});

test("a marker cannot complete a goal whose hooks have to run", async () => {
  using goal = await startCommitting({ before: hook("pre-commit", "exit 1") });
  goal.work({ a: "2" });
  await goal.send({ pi: { type: "turnEnded", progress: "none", reply: "Done it.\n[GOAL COMPLETE]" } });
  assert.deepEqual([goal.journal.goal.status, goal.subjects()], ["active", []]);
});

test("a check sees the change staged", async () => {
  using goal = await startCommitting({ options: { check: "git diff --cached --name-only | grep -x new" } });
  goal.work({ new: "2" });
  assert.equal((await goal.claim()).goal.status, "complete");
});
