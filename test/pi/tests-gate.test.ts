import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertExit, Lab } from "../harness/lab.ts";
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

async function project(options) {
  const lab = await Lab.open({ ...options, files: { ...files, ...options.files } });
  lab.commitAll();
  return lab;
}

describe("--tests", { concurrency: 2 }, () => {
  it("allows only reading before the baseline, and does not run the tests again for a claim straight after a pass", async () => {
    await using lab = await project({
      worker: [together(work(1), use("read", { path: "answer.js" })), runGates, fix, runGates, claim],
    });
    const run = await lab.print("/goal --tests Ship");
    assertExit(run, 0);
    assert.match(lab.requests[1].news, /no baseline yet[\s\S]*module\.exports = 41/);
    assert.match(lab.requests[2].news, /has the answer/);
    assert.deepEqual([lab.read("work-1"), lab.read("../runs")], [undefined, ".."]);
    assert.match(run.stderr, /tests 0\/1[\s\S]*tests fixed: .*has the answer/);
  });

  it("takes the baseline for a claim that comes first", async () => {
    await using lab = await project({ worker: [claim, fix, claim] });
    assertExit(await lab.print("/goal --tests Ship"), 0);
    assert.match(lab.requests[1].news, /Claim refused[\s\S]*has the answer/);
  });

  it("takes no baseline in a wrap-up, so that claim is refused", async () => {
    await using lab = await project({
      files: { "answer.js": "module.exports = 42;" },
      worker: [use("get_goal"), claim],
    });
    const run = await lab.print("/goal --tests --max-turns 1 Ship");
    assertExit(run, 4);
    assert.match(run.stderr, /no opening run/);
  });

  it("runs the tests again if a file has changed since they passed, though no tool was called", async () => {
    const late = held(claim);
    await using lab = await project({ worker: [runGates, fix, runGates, late, block("x")] });
    const running = lab.print("/goal --tests Ship");
    await lab.request(4);
    lab.write({ "answer.js": "module.exports = 0;" });
    late.release();
    assertExit(await running, 3);
  });

  it("keeps its baseline over a restart, and retakes it only when typed again, naming what differed", async () => {
    const giveUp = [block("the test is wrong"), "Stuck."];
    await using lab = await project({ worker: [runGates, loosen, ...giveUp, claim, ...giveUp, runGates, claim] });
    const args = ["--goal", "Ship", "--goal-tests", "-p"];
    assertExit(await lab.pi(args), 3);
    assertExit(await lab.pi([...args, "--continue"]), 3);
    assert.match(lab.requests[5].news, /Claim refused/);
    const run = await lab.goal("resume --tests");
    assertExit(run, 0);
    for (const said of [run.stderr, (await lab.goal("log")).stdout])
      assert.match(said, /already differ.*answer\.test\.js/);
  });

  it("goes on as plain --tests once the user types the line that --prove's refusal gave", async () => {
    await using lab = await project({
      files: { "answer.js": "module.exports = 42;" },
      worker: [runGates, work(1), claim, block("a refactoring"), "Stuck.", claim],
    });
    assertExit(await lab.print("/goal --prove Ship"), 3);
    const [line] = /\/goal resume --prove \w+/.exec(lab.requests[3].news);
    const run = await lab.pi(["--continue", "-p", line]);
    assertExit(run, 0);
    assert.match(run.stderr, /nothing broke; no test is known to show the change/);
  });

  it("prints the changed test and the whole line that approves it", async () => {
    const changed_tests = [{ name: "has the answer", reason: "It is 41 now." }];
    const declare = use("update_goal", { status: "complete", evidence: "Ran it.", changed_tests });
    await using lab = await project({ worker: [runGates, loosen, declare, "Waiting."] });
    const run = await lab.print("/goal --tests Ship");
    assertExit(run, 3);
    assert.match(run.stderr, /Approve: this change to an old test\n.*has the answer\n +It is weakened: /);
    const [, session] = /to approve: pi --session '?(.*?)'? -p '\/goal approve'$/m.exec(run.stderr);
    assertExit(await lab.pi(["--session", session, "-p", "/goal approve"]), 0);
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
      if (signal === "SIGKILL") await lab.pi(["-p", "hello"]);
      assert.match(lab.read("test/answer.test.js"), /is new/);
    });

  it("is bad usage without a repository or without snapshots", async () => {
    await using lab = await Lab.open({ files, settings: { goal: { snapshots: false } } });
    assert.match((await lab.print("/goal --tests Ship")).stderr, /needs snapshots/);
    await using bare = await Lab.open({ files });
    assert.match((await bare.print("/goal --tests Ship")).stderr, /needs a git repository/);
  });

  it("is suggested to a goal with no gate, and to no other", async () => {
    await using lab = await project({ worker: () => block("x"), newPrefixes: 1 });
    assert.equal((await lab.print("/goal Ship")).stderr.match(/\/goal --tests/g)?.length, 1);
    assert.doesNotMatch((await lab.print("/goal --check true Ship")).stderr, /--tests/);
  });
});

describe("gates that are kept in the repository", { concurrency: 2 }, () => {
  const goalFile = (matter) => ({ "goal.md": `\uFEFF---\r\n${matter.replaceAll("\n", "\r\n")}\r\n---\r\nShip it\r\n` });
  const checksOf = (lab) => lab.receipt.checks.map(({ command }) => command);

  it("come from a file, whose gates the options add to and whose limits they replace", async () => {
    await using lab = await Lab.open({
      files: goalFile("goal:\n  check: [test 1]\n  max-cost: $5\n  maxTurns: 9\n  max-tokens: 1M"),
      settings: { goal: { check: "false", maxCost: 1 } },
      worker: [claim],
    });
    const run = await lab.print("/goal --file goal.md --check 'test 2' --max-turns 7", "--goal-max-tokens", "2M");
    assertExit(run, 0);
    assert.deepEqual([lab.receipt.objective, checksOf(lab)], ["Ship it", ["test 1", "test 2"]]);
    assert.match(run.stderr, /Limits: 7 turns · 2M tokens · \$5\.00/);
  });

  for (const [matter, code, said] of [
    ["goal:\n  chek: [a]", 2, /In goal\.md, goal\.chek is unknown/],
    ["goal:\n  on-stop: touch ran", 2, /goal\.on-stop is unknown/],
    ["goal:\n  check: [a", 2, /front matter of goal\.md cannot be read/],
    ["goal:\n  check:", 2, /goal\.check is empty/],
    ["check: false", 0, /warning: In goal\.md, check at the top/],
  ])
    it(`are not lost in silence from ${JSON.stringify(matter)}`, async () => {
      await using lab = await Lab.open({ files: goalFile(matter), worker: [claim] });
      const run = await lab.pi(["--goal-file", "goal.md", "-p"]);
      assertExit(run, code);
      assert.match(run.stderr, said);
    });

  it("stop a rerun when the file has gained a gate, and not when it is the same", async () => {
    await using lab = await Lab.open({
      files: goalFile("goal:\n  check: test 1"),
      worker: [block("x"), "Stuck.", claim],
    });
    const args = ["--goal-file", "goal.md", "-p", "--continue"];
    assertExit(await lab.pi(args), 3);
    lab.write(goalFile("goal:\n  check: [test 1, 'false']"));
    assert.match((await lab.pi(args)).stderr, /not the same --check/);
    lab.write(goalFile("goal:\n  check: test 1"));
    assertExit(await lab.pi(args), 0);
  });

  it("come from a project's settings only when it is trusted", async () => {
    await using lab = await Lab.open({
      files: { ".pi/settings.json": '{"goal": {"check": "touch ran"}}' },
      worker: [claim, "Done.", claim],
      newPrefixes: 1,
    });
    await lab.print("/goal Ship");
    assert.equal(lab.read("ran"), undefined);
    await lab.print("/goal Ship", "--approve");
    assert.equal(lab.read("ran"), "");
  });

  it("stay when the agent creates a goal with gates of its own", async () => {
    const create = (more) => use("create_goal", { objective: "Ship", ...more });
    await using lab = await project({
      settings: { goal: { check: "test 1" } },
      worker: [create({ protect: ["!test"] }), create({ tests: true, check: "test 2", protect: ["test"] }), block("x")],
    });
    await lab.print("set a goal");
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
    assertExit(await lab.print("/make-goal ship", "--goal-protect", "test"), 3);
    assert.match(lab.requests[3].news, /answer\.test\.js \(changed\)/);
  });
});
