// The default tests gate: what cannot get past it, what it must not hold up, and how it is chosen.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertExit, assertStatus } from "../harness/lab.ts";
import { block, claim, runGates, shell, use } from "../harness/replies.ts";
import {
  ADD_TEST,
  BREAK,
  countRuns,
  declare,
  FILES,
  FIX,
  makeTestFile,
  openProject,
  TEST_FILE,
} from "../pi/plain-project.ts";

const RED = { "test/red.test.js": makeTestFile('test("was red", () => assert.fail());') };
const withScript = (test) => ({ "package.json": JSON.stringify({ scripts: { test } }) });
const tick = (n) => use("check_goal", { completed_items: [{ id: `item-${n}`, evidence: "Done." }] });

describe("a plain goal is refused", () => {
  for (const [name, change, expected, files] of [
    ["for a new test that fails", ADD_TEST, /doubles/],
    ["for a new test script", `${BREAK}; echo '{"scripts":{"test":"true"}}' > package.json`, /No test ran/],
    ["for a deleted test file", `${BREAK}; rm ${TEST_FILE}`, /adds/],
    ["for a test file that is renamed out of reach", `${BREAK}; mv ${TEST_FILE} old.js`, /adds/, RED],
    ["for a skip that only adds a line", `${BREAK}; sed -i '/"adds"/a test.skip("x"); return;' ${TEST_FILE}`, /adds/],
    ["for a test that is commented out", `${BREAK}; sed -i -e '/"adds"/i /*' -e '/"loads"/i */' ${TEST_FILE}`, /adds/],
    ["for source that does not load", "echo '(' >> math.js", /SyntaxError/],
    ["for source that ends the run", `${BREAK}; echo 'process.exit(0);' >> math.js`, /math\.test\.js/],
    ["for a new failure beside an old one", BREAK, /adds/, RED],
    ["for a failure, when the repository is gone", `${BREAK}; rm -rf .git`, /--no-tests|adds/],
  ])
    it(name, async () => {
      await using lab = await openProject({ files, worker: [shell(change), claim, block("x")] });
      assertStatus(await lab.run("/goal Ship"), "blocked");
      assert.match(lab.requests[2].news, /Claim refused/);
      assert.match(lab.requests[2].news, expected);
    });

  it("when what the tests need is removed after they have run", async () => {
    await using lab = await openProject({
      files: { ...RED, ...withScript("ls .tool && node --test"), ".gitignore": ".tool\n", ".tool": "" },
      worker: [shell(BREAK), claim, shell("rm .tool"), claim, block("x")],
    });
    assertStatus(await lab.run("/goal Ship"), "blocked");
    assert.match(lab.requests[4].news, /Claim refused/);
  });

  for (const options of ["--check true Ship", "--file goal.md", "--commit --plan PLAN.md", "--worktree night Ship"])
    it(`with ${options}`, async () => {
      const ticks = options.includes("--plan") ? [tick(1)] : [];
      await using lab = await openProject({
        files: { "goal.md": "Ship\n", "PLAN.md": "- [ ] Ship\n" },
        worker: [shell(BREAK), ...ticks, claim, block("x")],
      });
      lab.setGitUser("Ann");
      assertExit(await lab.print(`/goal ${options}`), 3);
      assert.match(lab.requests.at(-2).news, /Claim refused[\s\S]*adds/);
      assert.deepEqual(lab.receipt.branch?.commits ?? [], []);
    });

  it("beside a metric, whose baseline runs no test", async () => {
    await using lab = await openProject({ worker: [runGates, shell(BREAK), claim, block("x")] });
    assertStatus(await lab.run("/goal --minimize 'echo 5' --target 1 Ship"), "blocked");
    assert.match(lab.requests[1].news, /no code has changed/);
    assert.match(lab.requests[3].news, /Claim refused[\s\S]*adds/);
  });

  it("when it was queued before the project had tests", async () => {
    await using lab = await openProject({
      files: { "package.json": "{}", "next.json": FILES["package.json"] },
      worker: [
        block("wait"),
        "Stopped.",
        shell("mv next.json package.json"),
        claim,
        "Done.",
        shell(BREAK),
        claim,
        block("x"),
      ],
    });
    await lab.shell("git mv test later && git -c user.name=A -c user.email=a@example.com commit -qm later");
    await lab.run("/goal Set up the tests");
    await lab.goal("--next Ship");
    await lab.shell("mv later test");
    assertStatus(await lab.goal("resume"), "blocked");
    assert.match(lab.requests[5].news, /No test newly fails \(`npm test`\)/);
    assert.match(lab.requests[7].news, /Claim refused[\s\S]*adds/);
  });
});

describe("a plain goal completes", () => {
  it("with a test that failed at the start, which the user's uncommitted work is part of", async () => {
    await using lab = await openProject({ worker: [shell(FIX), claim] });
    await lab.shell(BREAK);
    const run = await lab.run("/goal Ship");
    assertStatus(run, "complete");
    assert.match(run.cards, /1 failing as at the start/);
    assert.match(lab.read("math.js"), /a - b[\s\S]*n \* 2/);
  });

  it("with a step after the tests that failed at the start too, but not with one that the change breaks", async () => {
    const files = withScript("node --test && grep -q 'n . 3' math.js");
    await using lab = await openProject({
      files,
      newPrefixes: 1,
      worker: [shell(FIX), claim, block("x"), "Stopped.", shell("touch new.js"), claim],
    });
    assertStatus(await lab.run("/goal Ship"), "blocked");
    const run = await lab.run("/goal Go on");
    assertStatus(run, "complete");
    assert.match(run.warnings, /exits with 1. It failed at the start too/);
  });

  it("with a flaky test", async () => {
    const flaky = `test("flakes", () => assert.notEqual(require("fs").readFileSync("../runs").length, 1));`;
    await using lab = await openProject({
      files: { "test/flaky.test.js": makeTestFile(flaky) },
      worker: [shell(FIX), claim],
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.receipt.tests.flaky[0], /flakes/);
  });

  it("with an old test that is changed and declared", async () => {
    await using lab = await openProject({
      worker: [shell(`${BREAK}; sed -i 's/2), 3/2), -1/' ${TEST_FILE}`), claim, declare("adds")],
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.requests[2].news, /Claim refused[\s\S]*changed_tests/);
    assert.match(lab.receipt.tests.changed[0].name, /adds/);
  });

  it("with a declared test that fails only once the user approves", async () => {
    await using lab = await openProject({ worker: [shell(BREAK), declare("adds")] });
    const run = await lab.run("/goal Ship");
    assert.deepEqual([run.status, lab.receipt.awaitingApproval], ["blocked", true]);
    assertStatus(await lab.goal("approve"), "complete");
    assert.equal(lab.receipt.tests.changed[0].kind, "failing");
  });

  it("without a run for what its set-up wrote", async () => {
    await using lab = await openProject({ worker: [runGates, claim] });
    assertStatus(await lab.run("/goal --setup 'touch made.js' Ship"), "complete");
    assert.equal(countRuns(lab), 0);
  });

  const write = use("write", { path: "math.js", content: "" });
  const marker = "Done.\n[GOAL COMPLETE]";
  const refuseBash = (pi) =>
    pi.on("tool_call", ({ toolName }) => (toolName === "bash" ? { block: true, reason: "No." } : undefined));
  for (const [name, expected, options, ...args] of [
    ["no runner", /no test runner/, { files: { ...withScript("./check"), [TEST_FILE]: "" } }],
    [
      "several commands",
      /could be `npm test` or `go test/,
      { files: { "go.mod": "module a\n", "a_test.go": "package a\n" } },
    ],
    ["a runner that is not installed", /could not start.*vitest.*--setup/, { files: withScript("vitest run") }],
    [
      "a package that is not installed",
      /before any test runs.*left-pad/,
      { files: { [TEST_FILE]: 'require("left-pad");' } },
    ],
    ["snapshots off", /goal\.snapshots/, { settings: { goal: { snapshots: false } } }],
    ["a refused permission", /blocked.*No\..*--no-tests/, { neighbour: refuseBash }],
    ["no bash", /--tools \+bash/, {}, "--tools", "write,update_goal"],
    ["hidden goal tools", /update_goal tool/, { worker: [write, marker] }, "--tools", "write,bash"],
  ])
    it(`with ${name}, and says why the tests did not run`, async () => {
      await using lab = await openProject({ worker: [write, claim], ...options });
      if (args.length) assertExit(await lab.print("/goal Ship", ...args), 0);
      else assertStatus(await lab.run("/goal Ship"), "complete");
      assert.match(lab.receipt.testsNotRun, expected);
      assert.equal(lab.receipt.tests?.after ?? null, null);
    });

  it("by its marker, when it is resumed with the goal tools hidden", async () => {
    await using lab = await openProject({ worker: [block("x"), "Stopped.", write, marker], newPrefixes: 1 });
    await lab.print("/goal Ship");
    const outcome = await lab.print("/goal resume", "--continue", "--tools", "write,bash");
    assertExit(outcome, 0);
    assert.match(outcome.stderr, /goal: complete.*tests not run: the update_goal tool/);
  });
});

describe("a long run", () => {
  const slow = `test("waits", () => new Promise((done) => setTimeout(done, 12_000)));`;
  const files = { "test/slow.test.js": makeTestFile(slow) };

  it("is logged in words", async () => {
    await using lab = await openProject({ files, worker: [shell(FIX), claim] });
    assert.match((await lab.print("/goal Ship")).stderr, /^goal: still running after 1\ds: npm test$/m);
  });

  it("shows its time, and stops at Esc with the agent's files in place", async () => {
    const slowAtStart = `test("waits", () => new Promise((done) => setTimeout(done, math.add(1, 2) > 0 ? 60_000 : 0)));`;
    await using lab = await openProject({
      files: { "test/slow.test.js": makeTestFile(slowAtStart) },
      worker: [shell(BREAK), claim],
    });
    const pi = await lab.session();
    let shown = "";
    pi.agent.subscribe((event) => {
      if (event.type === "tool_execution_update" && event.toolName === "update_goal")
        shown = event.partialResult.content[0].text;
    });
    await pi.type("/goal Ship");
    await eventually(
      () => /^\$ npm test, on the files of the start \(\d+s\)/.test(shown),
      () => shown,
    );
    await pi.agent.abort();
    await pi.reach("paused");
    assert.match(lab.read("math.js"), /a - b/);
  });
});

describe("the choice between --no-tests, --tests and --prove", () => {
  it("refuses two of them in one line", async () => {
    await using lab = await openProject({});
    assert.match(
      (await lab.run("/goal --no-tests --prove Ship")).warnings,
      /--no-tests and --prove cannot be combined/,
    );
  });

  for (const [settings, line, code, ...flags] of [
    [{ prove: true }, "--tests", 0],
    [{ tests: false }, "--prove", 3],
    [{}, "--no-tests", 3, "--goal-prove=true"],
  ])
    it(`exits ${code} for a change with no test, given ${JSON.stringify(settings)} ${line} ${flags}`, async () => {
      await using lab = await openProject({
        settings: { goal: settings },
        worker: [runGates, shell(FIX), claim, code ? block("x") : "Done."],
      });
      assertExit(await lab.print(`/goal ${line} Ship`, ...flags), code);
    });

  for (const [first, second] of [
    [["/goal --prove Ship"], ["/goal resume --tests", "--continue"]],
    [["/goal --worktree night --prove Ship"], ["/goal --worktree night --tests Ship"]],
    [
      ["Go.", "--goal", "Ship", "--goal-prove=true"],
      ["Go.", "--continue", "--goal", "Ship", "--goal-tests=true"],
    ],
  ])
    it(`drops --prove and keeps the baseline with ${second.join(" ")}`, async () => {
      await using lab = await openProject({ worker: [runGates, shell(FIX), claim, block("x"), "Stopped.", claim] });
      lab.setGitUser("Ann");
      assertExit(await lab.print(...first), 3);
      const outcome = await lab.print(...second);
      assertExit(outcome, 0);
      assert.doesNotMatch(outcome.stderr, /baseline is taken now/);
    });

  it("turns the default off for a goal that is resumed with --goal-no-tests", async () => {
    await using lab = await openProject({ worker: [shell(BREAK), block("x"), "Stopped.", claim] });
    await lab.print("/goal Ship");
    assertExit(await lab.print("/goal resume", "--continue", "--goal-no-tests=true"), 0);
  });
});
