import assert from "node:assert/strict";
import { it } from "node:test";
import { buildReceipt } from "../../src/report/receipt.ts";
import { formatRows, listClosingRows, suggestNextStep } from "../../src/report/status.ts";
import { repository, startGoal } from "../harness/engine.ts";

const expecting = (answer: string) =>
  `echo 1..1; grep -q ${answer} src/answer && echo 'ok 1 - answers' || echo 'not ok 1 - answers'\n`;
const FILES = { "src/answer": "old\n", "test/run.sh": expecting("old") };

/** The agent has changed the code and the test that pinned it, and has declared that. */
async function claimed(project, options = {}) {
  const goal = await startGoal(project, { "tests-command": "sh test/run.sh", ...options });
  await goal.runGates();
  goal.work({ "src/answer": "new\n", "test/run.sh": expecting("new") });
  await goal.agent({ type: "declare", tests: [{ name: "answers", reason: "The answer is another now." }] });
  await goal.claim();
  const resume = () => goal.user({ type: "resume", changes: { gates: {}, amounts: {} } });
  return {
    ...goal,
    resume,
    approve: () => goal.user({ type: "approve" }),
    receipt: () => buildReceipt(goal.journal.goal, 0),
  };
}

it("shows the test, its reason and its diff, and completes on approval though a check left a file", async () => {
  using project = repository(FILES);
  const { journal, approve, receipt } = await claimed(project, { check: "date +%N > log" });
  assert.deepEqual([receipt().status, receipt().awaitingApproval], ["blocked", true]);
  assert.match(formatRows(listClosingRows(journal.goal)), /answers[\s\S]*another now[\s\S]*\+.*grep -q new/);
  assert.match(suggestNextStep(journal.goal), /^\/goal approve/);
  await approve();
  const { status, awaitingApproval, tests } = receipt();
  assert.deepEqual([status, awaitingApproval, tests.changed[0].approved], ["complete", false, true]);
  await assert.rejects(approve(), /the goal is complete/);
});

it("asks for nothing while another gate fails", async () => {
  using project = repository(FILES);
  const { approve, receipt } = await claimed(project, { check: "false" });
  assert.deepEqual([receipt().status, receipt().awaitingApproval], ["active", false]);
  await assert.rejects(approve(), /Nothing is waiting/);
});

it("only records an approval of files that have changed, which holds while the test's file stays", async () => {
  using project = repository(FILES);
  const { approve, receipt, resume, claim } = await claimed(project);
  project.write({ "src/other": "mine" });
  await approve();
  assert.equal(receipt().status, "blocked");
  await resume();
  project.write({ "test/run.sh": expecting("ne") });
  assert.ok((await claim()).goal.pendingApproval);
  await resume();
  project.write({ "test/run.sh": expecting("new") });
  assert.equal((await claim()).goal.status, "complete");
});

it("does not complete under a gate that was added after the claim", async () => {
  using project = repository(FILES);
  const { user, approve, receipt } = await claimed(project);
  await user({ type: "configure", changes: { gates: { checks: ["false"] }, amounts: {} } });
  await approve();
  assert.equal(receipt().status, "blocked");
});
