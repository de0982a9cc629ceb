// The tests gate that a goal has by default. test/matrix/plain-goal.test.ts has the rarer cases.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, shell, use } from "../harness/replies.ts";
import { ADD_TEST, BREAK, countRuns, FILES, FIX, mend, openProject } from "./plain-project.ts";

describe("a goal with no option", () => {
  it("refuses a change that breaks a test, and passes it once it is mended", async () => {
    await using lab = await openProject({ worker: [shell(BREAK), claim, mend, claim] });
    const run = await lab.run("/goal Ship");
    assertStatus(run, "complete");
    assert.match(run.cards, /npm test.*--no-tests/);
    assert.match(lab.requests[0].news, /No test newly fails \(`npm test`\)/);
    assert.match(lab.requests[2].news, /Claim refused[\s\S]*adds[\s\S]*did not fail at the start/);
    assert.deepEqual([countRuns(lab), lab.receipt.testsNotRun, lab.receipt.tests.after.passed], [4, null, 2]);
  });

  it("runs the tests once for a green change with a new test", async () => {
    await using lab = await openProject({ worker: [shell(`${FIX}; ${ADD_TEST}`), claim] });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.deepEqual([countRuns(lab), lab.receipt.tests.after.passed], [1, 3]);
  });

  it("runs none for prose", async () => {
    await using lab = await openProject({ worker: [shell("echo Hello > README.md"), claim] });
    const run = await lab.run("/goal Ship");
    assertStatus(run, "complete");
    assert.match(run.cards, /not run, since no code changed/);
    assert.deepEqual([countRuns(lab), lab.receipt.tests.after, lab.receipt.testsNotRun], [0, null, null]);
  });

  it("has the gate when the agent creates it, and a marker does not get past", async () => {
    await using lab = await openProject({
      worker: [use("create_goal", { objective: "Ship" }), shell(BREAK), "Done.\n[GOAL COMPLETE]", claim, block("x")],
    });
    assertStatus(await lab.run("Set yourself a goal."), "blocked");
    assert.match(lab.requests[3].news, /only through update_goal/);
    assert.match(lab.requests[4].news, /Claim refused[\s\S]*adds/);
  });

  for (const [args, settings] of [
    [["/goal --no-tests Ship"]],
    [["/goal Ship", "--goal-no-tests=true"]],
    [["/goal Ship"], { tests: false }],
    [["/goal --no-tests Ship"], { prove: true }],
  ])
    it(`runs nothing with ${args.join(" ")} and the settings ${JSON.stringify(settings)}`, async () => {
      await using lab = await openProject({ settings: { goal: settings }, worker: [shell(BREAK), claim] });
      assertStatus(await lab.run(...args), "complete");
      assert.deepEqual([countRuns(lab), lab.receipt.tests, lab.receipt.testsNotRun], [0, null, null]);
    });

  it("completes outside a repository, and says why nothing ran", async () => {
    await using lab = await Lab.open({ files: FILES, worker: [shell(FIX), claim] });
    const run = await lab.run("/goal Ship");
    assertStatus(run, "complete");
    assert.match(lab.receipt.testsNotRun, /no git repository.*git init/);
    assert.match(run.cards, /tests not run: /);
  });
});
