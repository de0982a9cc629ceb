import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { test } from "node:test";
import { awaitsBaseline } from "../../src/goal/tool-use.ts";
import { toExitCode } from "../../src/report/exit-code.ts";
import { formatReceiptMarkdown } from "../../src/report/receipt-markdown.ts";
import { listClosingRows } from "../../src/report/status.ts";
import { repository, startGoal } from "../harness/engine.ts";

const branch = { name: "main", remote: "origin" };
/** A suite that prints TAP starts no runner. */
const SUITE = {
  "test/run.sh": 'grep -q broken code && echo "not ok 1 - works" || echo "ok 1 - works"; echo 1..1',
  code: "",
};
const TESTS = { "tests-command": "sh test/run.sh" };

async function committing(files, options = {}, more = {}) {
  const project = repository(files);
  project.git("config", "user.name", "Dev");
  project.git("config", "user.email", "dev@example.com");
  const goal = await startGoal(project, options, { branch, ...more });
  return {
    ...project,
    ...goal,
    subjects: () => project.git("log", "--reverse", "--format=%s").trim().split("\n").slice(1),
    async check(id: string) {
      await goal.agent({ type: "tick", done: { [id]: "done" }, reopened: [] });
      return goal.commitItems([id]);
    },
  };
}

test("a claim that passes commits the files that were judged, and not what the check then wrote", async () => {
  using goal = await committing(
    { a: "1" },
    { check: "grep -q 2 a && echo 3 > report" },
    { objective: "Fix `a`\n\nWhy it matters." },
  );
  await goal.claim();
  assert.deepEqual(goal.subjects(), []);
  goal.work({ a: "2" });
  await goal.claim();
  const { branch } = await goal.engine.receipt();
  assert.equal(goal.git("show", "HEAD:a"), "2");
  assert.equal(goal.git("log", "-1", "--format=%B").trim(), "Fix `a`\n\nWhy it matters.");
  const [base, sha] = goal.git("rev-parse", "HEAD~", "HEAD").trim().split("\n");
  assert.deepEqual(branch, { name: "main", base, worktree: null, commits: [{ sha, subject: "Fix `a`" }] });
  assert.match(readFileSync(goal.journal.goal.pullRequest, "utf8"), /^# Fix `a`\n[\s\S]*not committed:\*\* `report`/);
});

test("if a gate rewrites a file, the verdict and the commit are about the file as rewritten", async () => {
  using goal = await committing(SUITE, { ...TESTS, check: "sed -i s/untidy/broken/ code; sed -i s/long/short/ code" });
  await goal.runGates();
  goal.work({ code: "untidy" });
  assert.equal((await goal.claim()).goal.status, "active");
  goal.work({ code: "long" });
  await goal.claim();
  assert.equal(goal.git("show", "HEAD:code"), "short");
});

test("a gate that writes its own output again runs once for a claim", async () => {
  using goal = await committing({ log: "" }, { check: "echo ran >> log" });
  await goal.runGates();
  goal.work({ a: "2" });
  await goal.claim();
  assert.equal(readFileSync(goal.path("log"), "utf8"), "ran\nran\n");
});

test("each item has a commit, unless it made the tests worse or its commit failed", async () => {
  const plan = "# The plan\n\n- [ ] One\n- [ ] Two\n- [ ] Three\n- [ ] Four\n";
  using goal = await committing({ ...SUITE, "PLAN.md": plan }, { ...TESTS, plan: "PLAN.md" });
  await goal.runGates();
  goal.work({ code: "one" });
  assert.equal(await goal.check("item-1"), undefined);
  goal.work({ code: "broken" });
  assert.match(await goal.check("item-2"), /works/);
  goal.work({ code: "three", ".git/refs/heads/main.lock": "" });
  assert.match(await goal.check("item-3"), /main\.lock/);
  assert.match(goal.warnings.join(), /item-3 is not committed/);
  rmSync(goal.path(".git/refs/heads/main.lock"));
  await goal.check("item-4");
  assert.match(goal.git("log", "-1", "--format=%b"), /- Two\n- Three\n- Four/);
  const { goal: ended } = await goal.claim();
  assert.deepEqual([goal.subjects(), ended.commits.length, toExitCode(ended)], [["One", "Four"], 2, 0]);
  assert.equal(goal.git("status", "--porcelain"), "");
});

test("a long task is cut for its subject, and stands in the pull request as plain words, with its hash folded away", async () => {
  const long = `Read ISO dates, e.g. Monday's. ${"They come in many forms. ".repeat(4).trim()}`;
  using goal = await committing({ "PLAN.md": `- [ ] ${long}\n- [ ] Ask @dev\n` }, { plan: "PLAN.md" });
  await goal.check("item-1");
  assert.equal(goal.git("log", "-1", "--format=%B").trim(), `Read ISO dates, e.g. Monday's\n\n${long}`);
  await goal.check("item-2");
  const { commits, pullRequest } = (await goal.claim()).goal;
  const [text, [one, two]] = [readFileSync(pullRequest, "utf8"), commits.map(({ sha }) => sha.slice(0, 10))];
  assert.equal(text.split("\n")[2], "**Goal complete** · 2/2 tasks · 1 file +2 -2 · 2 commits on `main`");
  assert.deepEqual(text.match(/.*(Read ISO|Ask ).*/g), [
    "- [x] Read ISO dates, e.g. Monday's",
    "- [x] Ask `@dev`",
    `- ${one} Read ISO dates, e.g. Monday's`,
    `- ${two} Ask \`@dev\``,
  ]);
  assert.doesNotMatch(text, /What was shown/);
  assert.equal(listClosingRows(goal.journal.goal).at(-1)[0], "Push", "main has no pull request to open");
});

test("a marker commits too, and a restore leaves the branch where it is", async () => {
  using goal = await committing({ a: "1" });
  goal.work({ a: "2" });
  await goal.send({
    pi: { type: "turnEnded", progress: "none", reply: "Done it.\n[GOAL COMPLETE]" },
  });
  assert.deepEqual([goal.journal.goal.status, goal.subjects()], ["complete", ["Ship"]]);
  await goal.engine.restore(0, "user");
  assert.deepEqual([goal.subjects(), goal.git("status", "--porcelain").trim()], [["Ship"], "M a"]);
});

test("nothing is committed while approval is awaited, and the approval commits", async () => {
  using goal = await committing(SUITE, TESTS);
  await goal.runGates();
  goal.work({ code: "broken", "test/run.sh": 'echo "ok 1 - works"; echo 1..1' });
  await goal.agent({ type: "declare", tests: [{ name: "works", reason: "It has to." }] });
  assert.deepEqual([(await goal.claim()).goal.status, goal.subjects()], ["blocked", []]);
  await goal.user({ type: "approve" });
  assert.deepEqual([goal.journal.goal.status, goal.subjects()], ["complete", ["Ship"]]);
  assert.match(readFileSync(goal.journal.goal.pullRequest, "utf8"), /## Look at this first\n\n- .*works.*It has to/);
});

for (const [harm, cause, subjects] of [
  ["git checkout -qb other", /commit failed: HEAD is on other/, []],
  ["truncate -s 11M big", /leaves out big \(over 10 MB\)/, ["Ship"]],
] as const)
  test(`after ${harm} the goal is complete, names the cause, exits 1 and holds the queue`, async () => {
    using goal = await committing({ a: "1" });
    await goal.send({
      user: { type: "enqueue", spec: { objective: "Next", checklist: [], gates: {}, limits: {} } },
    });
    goal.work({ a: "2" });
    await goal.tools.shell(harm);
    await goal.claim();
    await goal.send({ pi: { type: "runEnding" } });
    const ended = goal.journal.goal;
    assert.deepEqual([ended.status, toExitCode(ended), goal.subjects()], ["complete", 1, subjects]);
    assert.match(ended.reason, cause);
    assert.ok(!listClosingRows(ended).some(([label]) => label === "Push"));
  });

test("a queued goal keeps the worktree's branch, and the pull request holds both goals", async () => {
  using goal = await committing({ a: "1" }, {}, { branch: { ...branch, worktree: { path: "/w", checkout: "/c" } } });
  await goal.send({
    user: { type: "enqueue", spec: { objective: "Next", checklist: [], gates: {}, limits: {} } },
  });
  for (const text of ["2", "3"]) {
    goal.work({ a: text });
    await goal.claim();
    await goal.send({ pi: { type: "runEnding", head: goal.git("rev-parse", "HEAD").trim() } });
    await goal.engine.idle();
  }
  assert.deepEqual([goal.subjects(), goal.journal.goal.commits.length], [["Ship", "Next"], 1]);
  assert.match(readFileSync(goal.journal.goal.pullRequest, "utf8"), /^# Ship\n[\s\S]*\n---\n\n# Follow-up: Next\n/);
});

test("names stay text in the lines to paste, and in the pull request", async () => {
  const [name, objective] = ["+a'$(id)", "Don't <b>run</b> $(id) or [x](y) in my_file!"];
  using goal = await committing({ a: "1" }, {}, { objective, branch: { name, remote: "origin", from: "main" } });
  goal.git("checkout", "-qb", name);
  goal.work({ a: "2" });
  const { goal: ended } = await goal.claim();
  const rows = Object.fromEntries(listClosingRows(ended));
  const { output } = await goal.tools.shell(
    `git() { printf '%s|' "$@"; }; gh() { git "$@"; }; ${rows.Push}; ${rows["Open PR"]}`,
  );
  assert.equal(
    output,
    `push|-u|origin|refs/heads/${name}|pr|create|--head|${name}|--base|main|--title|${objective}|--body-file|${ended.pullRequest}|`,
  );
  const text = formatReceiptMarkdown(ended, await goal.engine.receipt());
  assert.equal(text.split("\n")[0], "# Don't \\<b\\>run\\</b\\> \\$(id) or \\[x\\](y) in my_file!");
  assert.deepEqual(text.match(/(?<=^## ).*/gm), ["Look at this first", "What the agent says", "Commits"]);
  assert.match(text, /Nobody verified this/);
});

test("the set-up runs once, before the gates, and one that fails blocks the goal until it is changed", async () => {
  using project = repository({ ".gitignore": "deps\n" });
  const { journal, send, runGates } = await startGoal(
    project,
    { check: "test -f deps" },
    { setup: "echo no registry; exit 7" },
  );
  assert.ok(awaitsBaseline(journal.context));
  const { goal } = await runGates();
  assert.deepEqual(
    [goal.status, goal.reason],
    ["blocked", "the set-up `echo no registry; exit 7` exited 7: no registry"],
  );
  await send({ user: { type: "resume", changes: { gates: {}, amounts: {}, setup: "echo ran >> deps" } } });
  assert.ok(awaitsBaseline(journal.context));
  for (const _ of [1, 2]) assert.ok((await runGates()).goal.runs.at(-1).results.checks.passed);
  assert.deepEqual([readFileSync(project.path("deps"), "utf8"), awaitsBaseline(journal.context)], ["ran\n", false]);
});
