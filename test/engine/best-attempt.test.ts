// A metric's goal goes back to its best attempt only if that takes nothing of the user's with it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { locateRepository, recordFile } from "../../src/engine/goal-index.ts";
import { findBestAttempt } from "../../src/engine/restore.ts";
import { thisProcess } from "../../src/util/processes.ts";
import { writePrivately } from "../../src/util/write.ts";
import { repository, startGoal } from "../harness/engine.ts";

/** The best attempt is snapshot 1, and the files are at a worse one. */
async function pastItsBest(project) {
  const goal = await startGoal(project, { minimize: "cat score", target: "10", samples: "1" });
  await goal.runGates();
  goal.work({ score: "150\n" });
  await goal.runGates();
  goal.work({ score: "300\n" });
  const { user } = goal;
  /** The time limit stops the goal, and the model's last word ends the run. */
  async function stopAtLimit() {
    for (const type of ["runStarted", "turnStarted", "runEnded"]) void goal.engine.dispatch({ pi: { type } });
    await goal.engine.idle();
  }
  return {
    ...goal,
    stopAtLimit,
    pause: () => user({ type: "pause" }),
    resume: () => user({ type: "resume", changes: { gates: {}, amounts: {} } }),
    wait: () => goal.agent({ type: "wait", reason: "a build", ms: 60_000 }),
    wake: () => goal.send({ pi: { type: "message", from: "extension" } }),
    async end() {
      goal.work({ score: "400\n" });
      await goal.engine.dispatch({ user: { type: "configure", changes: { gates: {}, amounts: { time: 1 } } } });
      await stopAtLimit();
    },
  };
}

/** Put a goal in the index, as another session does. By default it ended long ago. */
function otherGoal({ home, cwd }, { id = "other", ...fields }) {
  const none = { session: null, branch: null, worktree: null, store: null, owner: null, updatedAt: 0, costUsd: 0 };
  const record = {
    id,
    status: "complete",
    objective: "",
    entry: "",
    cwd,
    ...locateRepository(cwd),
    ...none,
    ...fields,
  };
  writePrivately(recordFile(home, id), JSON.stringify(record));
}

it("ends on the best attempt after a wait and a pause in which nothing changed", async () => {
  using project = repository({ score: "200\n" });
  const goal = await pastItsBest(project);
  otherGoal(project, {});
  otherGoal(project, { id: "elsewhere", checkout: "/elsewhere", updatedAt: Date.now() });
  otherGoal(project, { id: "itself", store: goal.journal.goal.store.id, updatedAt: Date.now() });
  for (const step of [goal.wait, goal.wake, goal.pause]) await step();
  await goal.resume();
  await goal.user({ type: "configure", changes: { gates: {}, amounts: { time: 1 } } });
  const stopping = goal.stopAtLimit();
  await goal.user({ type: "resume", changes: { gates: {}, amounts: { time: null } } });
  await stopping;
  assert.equal(project.read("score"), "300\n", "the user resumed before its turn came");
  await goal.end();
  assert.equal(project.read("score"), "150\n");
});

const MEANWHILE = {
  "a file that was written during a wait": async (goal, project) => {
    await goal.wait();
    project.write({ mine: "essay" });
    await goal.wake();
  },
  "a file that was written before a restore that the user undid": async (goal, project) => {
    await goal.pause();
    project.write({ mine: "essay" });
    await goal.engine.restore(await goal.engine.restore(0, "user"), "user");
    await goal.resume();
  },
  "a file that was written during a wait whose last snapshot failed": async (goal, project) => {
    await goal.wait();
    project.write({ mine: "essay" });
    const index = readFileSync(project.path(".git/index"));
    project.write({ ".git/index": "damaged" });
    await goal.wake();
    project.write({ ".git/index": index });
    goal.work({ score: "350\n" });
  },
  "the work of a goal that has ended since": async (_goal, project) => otherGoal(project, { updatedAt: Date.now() }),
  "the work of a goal that is still active": async (_goal, project) =>
    otherGoal(project, { status: "active", owner: thisProcess() }),
  "the branch of the start, when the best attempt was on another": async (goal, project) => {
    project.git("checkout", "-qb", "feature");
    goal.work({ score: "100\n" });
    await goal.runGates();
    project.git("checkout", "-q", "main");
    goal.work({ score: "300\n" });
  },
  "another branch": async (_goal, project) => project.git("checkout", "-qb", "feature"),
};

for (const [what, happen] of Object.entries(MEANWHILE))
  it(`restores nothing unasked over ${what}`, async () => {
    using project = repository({ score: "200\n" });
    const goal = await pastItsBest(project);
    await happen(goal, project);
    const best = findBestAttempt(goal.journal.goal);
    await assert.rejects(goal.engine.restore(best, "agent"), /not working|another (branch|goal)/);
    await goal.end();
    assert.equal(project.read("score"), "400\n");
    assert.match(project.warnings.at(-1), /left as they are\. \/goal restore best/);
    await goal.engine.restore(1, "user");
    assert.equal(project.read("score"), "150\n");
  });
