import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertExit, assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, held, runGates, shell, together, use, work } from "../harness/replies.ts";

const TEST = `const { test } = require("node:test");
const assert = require("node:assert");
const fs = require("node:fs");
test("has the answer", async () => {
  fs.appendFileSync("../runs", ".");
  if (fs.existsSync("../slow")) { fs.rmSync("../slow"); await new Promise((done) => setTimeout(done, 8000)); }
  assert.equal(require("../answer.js"), 42);
});
`;
const files = {
  "package.json": '{ "scripts": { "test": "node --test" } }',
  "answer.js": "module.exports = 41;",
  "test/answer.test.js": TEST,
};
const fix = shell("echo 'module.exports = 42;' > answer.js");
const loosen = shell("sed -i 's/, 42/, 41/' test/answer.test.js");
const addTest = shell(`echo 'test("is new", () => {});' >> test/answer.test.js`);

const project = (options) => Lab.openRepository({ ...options, files: { ...files, ...options.files } });

describe("--tests", () => {
  it("allows only reading before the baseline, and does not run the tests again for a claim straight after a pass", async () => {
    await using lab = await project({
      worker: [together(work(1), use("read", { path: "answer.js" })), runGates, fix, runGates, claim],
    });
    const run = await lab.run("/goal --tests Ship");
    assertStatus(run, "complete");
    assert.match(lab.requests[1].news, /no baseline yet[\s\S]*module\.exports = 41/);
    assert.match(lab.requests[2].news, /has the answer/);
    assert.deepEqual([lab.read("work-1"), lab.read("../runs")], [undefined, ".."]);
    assert.match(run.cards, /tests fixed: .*has the answer/);
  });

  it("takes the baseline for a claim that comes first", async () => {
    await using lab = await project({ worker: [claim, fix, claim] });
    assertStatus(await lab.run("/goal --tests Ship"), "complete");
    assert.match(lab.requests[1].news, /Claim refused[\s\S]*has the answer/);
  });

  it("takes no baseline in a wrap-up, so that claim is refused", async () => {
    await using lab = await project({
      files: { "answer.js": "module.exports = 42;" },
      worker: [use("get_goal"), claim],
    });
    const run = await lab.run("/goal --tests --max-turns 1 Ship");
    assertStatus(run, "budgetLimited");
    assert.match(run.cards, /no baseline run/);
  });

  it("runs the tests again if a file has changed since they passed, though no tool was called", async () => {
    const late = held(claim);
    await using lab = await project({ worker: [runGates, fix, runGates, late, block("x")] });
    const running = lab.run("/goal --tests Ship");
    await lab.request(4);
    lab.write({ "answer.js": "module.exports = 0;" });
    late.release();
    assertStatus(await running, "blocked");
  });

  it("keeps its baseline over a restart, and retakes it only when typed again, naming what differed", async () => {
    const giveUp = [block("the test is wrong"), "Stuck."];
    await using lab = await project({ worker: [runGates, loosen, ...giveUp, claim, ...giveUp, runGates, claim] });
    const args = ["--goal", "Ship", "--goal-tests"];
    assertStatus(await lab.run(...args), "blocked");
    assertExit(await lab.pi([...args, "--continue", "-p"]), 3);
    assert.match(lab.requests[5].news, /Claim refused/);
    const run = await lab.goal("resume --tests");
    assertStatus(run, "complete");
    for (const said of [run.warnings + run.cards, (await lab.goal("log")).notices])
      assert.match(said, /already differ.*answer\.test\.js/);
  });

  for (const [first, then] of [
    ["--prove", "--tests-command 'node --test'"],
    ["", "--prove"],
  ])
    it(`still judges the work done so far after /goal ${first} is resumed with ${then}`, async () => {
      await using lab = await project({
        worker: [runGates, fix, block("help"), "Stuck.", runGates, claim, block("x")],
      });
      assertStatus(await lab.run(`/goal ${first} Ship`), "blocked");
      assertStatus(await lab.goal(`resume ${then}`), "complete");
      assert.deepEqual(
        lab.receipt.tests.shownBy.map(({ name }) => name),
        ["test/answer.test.js: has the answer"],
      );
    });

  it("goes on as plain --tests once the user types the line that --prove's refusal gave", async () => {
    await using lab = await project({
      files: { "answer.js": "module.exports = 42;" },
      worker: [runGates, work(1), claim, block("a refactoring"), "Stuck.", claim],
    });
    assertStatus(await lab.run("/goal --prove Ship"), "blocked");
    const [line] = /\/goal resume --tests/.exec(lab.requests[3].news);
    const run = await lab.run("--continue", line);
    assertStatus(run, "complete");
    assert.match(run.cards, /nothing broke; no test is known to show the change/);
  });

  it("prints the changed test and the whole line that approves it", async () => {
    const changed_tests = [{ name: "has the answer", reason: "It is 41 now." }];
    const declare = use("update_goal", { status: "complete", evidence: "Ran it.", changed_tests });
    await using lab = await project({ worker: [runGates, loosen, declare, "Waiting."] });
    const run = await lab.print("/goal --tests Ship");
    assertExit(run, 3);
    assert.match(run.stderr, /Approve: this change to an old test\n.*has the answer\n +It is weakened: /);
    const [, line] = /to approve: pi -p '(\/goal approve \w+)'$/m.exec(run.stderr);
    assertExit(await lab.pi(["-p", line]), 0);
  });

  for (const signal of ["SIGTERM", "SIGKILL"] as const)
    it(`has the agent's tests back after ${signal}, even if the next pi opens another session`, async () => {
      await using lab = await project({ worker: [runGates, addTest, shell("touch ../slow"), claim], newPrefixes: 1 });
      const child = lab.start(["-p", "/goal --tests Ship"]);
      child.stdin.end();
      await eventually(() => lab.read("../runs") === "..");
      assert.equal(lab.read("test/answer.test.js"), TEST);
      child.kill(signal);
      await child.outcome;
      if (signal === "SIGKILL") await lab.run("hello");
      assert.match(lab.read("test/answer.test.js"), /is new/);
    });

  it("is bad usage without a repository or without snapshots", async () => {
    await using lab = await Lab.open({ files, settings: { goal: { snapshots: false } } });
    assert.match((await lab.run("/goal --tests Ship")).warnings, /needs snapshots/);
    await using bare = await Lab.open({ files });
    assert.match((await bare.run("/goal --tests Ship")).warnings, /needs a git repository/);
  });
});

describe("gates that are kept in the repository", () => {
  const goalFile = (matter) => ({ "goal.md": `\uFEFF---\r\n${matter.replaceAll("\n", "\r\n")}\r\n---\r\nShip it\r\n` });
  const checksOf = (lab) => lab.receipt.checks.map(({ command }) => command);

  it("come from a file, whose gates the options add to and whose limits they replace", async () => {
    await using lab = await Lab.open({
      files: goalFile("goal:\n  check: [test 1]\n  max-cost: $5\n  maxTurns: 9\n  max-tokens: 1M"),
      settings: { goal: { check: "false", maxCost: 1 } },
      worker: [claim],
    });
    const run = await lab.run("/goal --file goal.md --check 'test 2' --max-turns 7", "--goal-max-tokens", "2M");
    assertStatus(run, "complete");
    assert.deepEqual([lab.receipt.objective, checksOf(lab)], ["Ship it", ["test 1", "test 2"]]);
    assert.match(run.cards, /Limits: 7 turns · 2M tokens · \$5\.00/);
  });

  for (const [matter, status, said] of [
    ["goal:\n  chek: [a]", null, /In goal\.md, goal\.chek is unknown/],
    ["goal:\n  on-stop: touch ran", null, /goal\.on-stop is unknown/],
    ["goal:\n  check: [a", null, /front matter of goal\.md cannot be read/],
    ["goal:\n  check:", null, /goal\.check is empty/],
    ["check: false", "complete", /In goal\.md, check at the top/],
  ])
    it(`are not lost in silence from ${JSON.stringify(matter)}`, async () => {
      await using lab = await Lab.open({ files: goalFile(matter), worker: [claim] });
      const run = await lab.run("--goal-file", "goal.md");
      assertStatus(run, status);
      assert.match(run.warnings, said);
    });

  it("stop a rerun when the file has gained a gate, and not when it is the same", async () => {
    await using lab = await Lab.open({
      files: goalFile("goal:\n  check: test 1"),
      worker: [block("x"), "Stuck.", claim],
    });
    const args = ["--goal-file", "goal.md", "--continue"];
    assertStatus(await lab.run(...args), "blocked");
    lab.write(goalFile("goal:\n  check: [test 1, 'false']"));
    assert.match((await lab.run(...args)).warnings, /not the same --check/);
    lab.write(goalFile("goal:\n  check: test 1"));
    assertStatus(await lab.run(...args), "complete");
  });

  it("come from a project's settings only when it is trusted", async () => {
    await using lab = await Lab.open({
      files: { ".pi/settings.json": '{"goal": {"check": "touch ran"}}' },
      worker: [claim, "Done.", claim],
      newPrefixes: 1,
    });
    await lab.run("/goal Ship");
    assert.equal(lab.read("ran"), undefined);
    await lab.run("/goal Ship", "--approve");
    assert.equal(lab.read("ran"), "");
  });

  it("stay when the agent creates a goal with gates of its own", async () => {
    const create = (more) => use("create_goal", { objective: "Ship", ...more });
    await using lab = await project({
      settings: { goal: { check: "test 1" } },
      worker: [create({ protect: ["!test"] }), create({ tests: true, check: "test 2", protect: ["test"] }), block("x")],
    });
    await lab.run("set a goal");
    assert.match(lab.requests[1].news, /Only the user can make an exception/);
    assert.deepEqual(
      [checksOf(lab), lab.receipt.protected.files, lab.receipt.tests.command],
      [["test 1", "test 2"], 1, "npm test"],
    );
  });

  it("are not loosened by the agent protecting a file that it has just changed", async () => {
    await using lab = await project({
      worker: [loosen, use("create_goal", { objective: "Ship", protect: ["test/*.js"] }), claim, block("x")],
    });
    assertStatus(await lab.run("/make-goal ship", "--goal-protect", "test"), "blocked");
    assert.match(lab.requests[3].news, /answer\.test\.js \(changed\)/);
  });
});
