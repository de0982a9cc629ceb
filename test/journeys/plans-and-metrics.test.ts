import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertExit, assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, hang, held, runGates, shell, use, work } from "../harness/replies.ts";

const tick = (id) => use("check_goal", { completed_items: [{ id, evidence: "seen" }] });
const score = (value) => shell(`echo ${value} > score`);

describe("a plan", () => {
  const PLAN = "---\ngoal:\n  check: test 1\n---\n# Import\n- [ ] Read\n  - even with a BOM\n- [x] Pick\n- [ ] Write\n";

  it("is ticked in its file, under its own gates and over a restart, and the log has each task's snapshot", async () => {
    await using lab = await Lab.openRepository({
      files: { "docs/PLAN.md": PLAN },
      worker: [tick("item-1"), claim, block("later"), "Stuck.", tick("3"), claim],
    });
    const args = ["--goal-plan", "docs/PLAN.md", "--goal-protect", "docs"];
    assertStatus(await lab.run("", ...args), "blocked");
    assert.match(lab.requests[0].news, /1 of 3 items checked\. Next:\n- \[ \] item-1: Read\n.*even with a BOM/);
    assert.match(lab.requests[2].news, /Claim refused.*\n- \[ \] item-3: Write/);
    lab.write({ "docs/PLAN.md": `${lab.read("docs/PLAN.md")}- [ ] Added\n` });
    const resumed = await lab.print("", ...args, "--continue");
    assertExit(resumed, 0);
    assert.equal(lab.read("docs/PLAN.md"), `${PLAN.replaceAll("[ ]", "[x]")}- [ ] Added\n`);
    assert.match(resumed.stderr, /docs.PLAN.md has 1 open task .*line 10 "Added"/);
    assert.match(resumed.stderr, /goal: complete.*1 task still open in docs.PLAN.md/);
    assert.deepEqual(lab.receipt.plan.open, [{ line: 10, text: "Added" }]);
    assert.deepEqual(lab.receipt.checks, [{ command: "test 1", exitCode: 0 }]);
    assert.match((await lab.goal("log")).notices, /^1 .*✓ item-1 Read[\s\S]*^3 .*✓ item-3 Write/m);
  });

  it("that can no longer be ticked gets a warning, and its task still counts", async () => {
    await using lab = await Lab.open({
      files: { "PLAN.md": "- [ ] T001 Read\n" },
      worker: [shell("echo gone > PLAN.md"), claim, tick("item-9"), tick("T001"), claim],
    });
    const run = await lab.run("/goal --plan PLAN.md");
    assertStatus(run, "complete");
    assert.match(lab.requests[2].news, /Claim refused/);
    assert.match(lab.requests[3].news, /"item-9" is an unknown item id/);
    assert.match(run.warnings, /PLAN\.md/);
    assert.equal(lab.read("PLAN.md"), "gone\n");
  });

  it("has a task open again when its work is undone, and checked again when that is undone", async () => {
    await using lab = await Lab.openRepository({
      files: { "PLAN.md": "- [ ] Read\n" },
      worker: [work(1), tick("item-1"), block("x"), "Stuck.", claim, block("y"), "Stuck.", claim],
    });
    await lab.run("/goal --plan PLAN.md");
    await lab.goal("restore 0");
    assertStatus(await lab.goal("resume"), "blocked");
    assert.match(lab.requests[5].news, /Checklist items are open/);
    await lab.goal("restore 1");
    assertStatus(await lab.goal("resume"), "complete");
  });

  it("of 1,000 tasks is never sent whole", async () => {
    await using lab = await Lab.open({
      files: { "PLAN.md": Array.from({ length: 1000 }, (_, n) => `- [ ] Task ${n}\n`).join("") },
      worker: [tick("item-1"), use("get_goal"), use("check_goal"), claim, block("x")],
    });
    assertStatus(await lab.run("/goal --plan PLAN.md"), "blocked");
    assert.doesNotMatch(lab.requests.at(-1).transcript, /Task 99/);
  });
});

describe("a metric", () => {
  const files = { score: "200\n" };

  it("ends on its best attempt at a limit, and says how to undo that", async () => {
    await using lab = await Lab.openRepository({
      files,
      worker: [runGates, score(150), runGates, score(300), "Out of turns."],
    });
    const run = await lab.run("/goal --minimize 'cat score' --target 100 --max-turns 4 Ship");
    assertStatus(run, "budgetLimited");
    assert.deepEqual([lab.read("score"), lab.receipt.metric.best, run.reply], ["150\n", 150, "Out of turns."]);
    assert.match(run.cards, /snapshot 1, the best attempt\nUndo: \/goal restore 2/);
    assert.deepEqual([lab.receipt.verdict.changedSince, lab.receipt.gateFilesChanged], [[], ["score"]]);
    await lab.goal("restore 2");
    assert.equal(lab.read("score"), "300\n");
    await lab.goal("restore best");
    assert.equal(lab.read("score"), "150\n");
  });

  it("goes back to the baseline for the agent, but not for a 0 among other blanks", async () => {
    const blanks = use("check_goal", { completed_items: [], run: true, restore: 0 });
    await using lab = await Lab.openRepository({
      files,
      worker: [runGates, score(250), blanks, use("check_goal", { restore: 0 }), hang],
    });
    const pi = await lab.session();
    await pi.type("/goal --minimize 'cat score' --improve 50% Ship");
    await lab.request(5);
    assert.match(lab.requests[3].news, /250/);
    assert.equal(lab.read("score"), "200\n");
    assert.match(pi.shown("setWidget").at(-1).widgetLines.join("\n"), /baseline 200 · best 200 · target 100/);
  });

  it("has no best attempt that fails a check, or that passed only an earlier one", async () => {
    await using lab = await Lab.openRepository({
      files,
      worker: [runGates, score(150), runGates, shell("echo 90 > score; touch broken"), runGates, block("x")],
    });
    await lab.run("/goal --minimize 'cat score' --target 50 --check 'test ! -e broken' Ship");
    assert.equal(lab.receipt.metric.best, 150);
    await lab.goal("--check false");
    assert.match((await lab.goal("restore best")).warnings, /no best attempt/);
  });

  it("does not end on its best attempt over what the user did while it was stopped", async () => {
    await using lab = await Lab.openRepository({ files, worker: [runGates, block("x"), "Stuck.", score(300)] });
    await lab.run("/goal --minimize 'cat score' --max-turns 4 Ship");
    lab.write({ mine: "the user's" });
    const run = await lab.goal("resume");
    assert.deepEqual([run.status, lab.read("mine")], ["budgetLimited", "the user's"]);
    assert.match(run.warnings, /files have changed since/);
  });

  it("does not end on its best attempt over what the user asked for after the stop", async () => {
    const last = held({ say: "Out of turns." });
    await using lab = await Lab.openRepository({ files, worker: [runGates, last, work(1)] });
    const pi = await lab.session();
    await pi.type("/goal --minimize 'cat score' --max-turns 1 Ship");
    await lab.request(2);
    await pi.type("write the note", { streamingBehavior: "followUp" });
    last.release();
    await lab.request(4);
    await pi.type("/goal report");
    await pi.idle();
    assert.equal(lab.read("work-1"), "done\n");
  });

  it("lets the agent restore only by a number, and only while the goal is active", async () => {
    const restore = (value) => use("check_goal", { restore: value });
    await using lab = await Lab.openRepository({
      files,
      worker: [runGates, score(150), runGates, score(120), restore(false), restore(true), claim, restore(0)],
    });
    assertStatus(await lab.run("/goal --minimize 'cat score' Ship"), "complete");
    assert.equal(lab.read("score"), "120\n");
  });

  it("takes its target from a flag and its command from a file", async () => {
    await using lab = await Lab.openRepository({
      files: { ...files, "goal.md": "---\ngoal:\n  minimize: cat score\n---\nShip" },
      worker: [runGates, block("x")],
    });
    await lab.run("", "--goal-file", "goal.md", "--goal-target", "5");
    assert.equal(lab.receipt.metric.target, 5);
  });

  for (const [options, said] of [
    ["'cat score' --target 300", /200, already meets the target/],
    ["'echo >> ../runs; expr 200 + 50 \\* $(wc -l < ../runs)' --improve 5%", /noise is larger than the gain/],
  ])
    it(`tells the user at once: ${said.source}`, async () => {
      await using lab = await Lab.openRepository({ files, worker: [runGates, block("x")] });
      assert.match((await lab.run(`/goal --minimize ${options} Ship`)).warnings, said);
    });

  it("blocks the goal when its command prints no number", async () => {
    await using lab = await Lab.openRepository({ files, worker: [runGates] });
    assertStatus(await lab.run("/goal --maximize 'echo none at all' Ship"), "blocked");
    assert.match(lab.receipt.reason, /baseline could not be taken/);
  });
});
