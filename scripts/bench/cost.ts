// What the extension adds to a goal, beside the floor.
import { statSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../test/harness/eventually.ts";
import { assertExit, Lab, REPO } from "../../test/harness/lab.ts";
import type { ModelRequest } from "../../test/harness/model.ts";
import { claim, use, work } from "../../test/harness/replies.ts";
import { keepFastest, ratio } from "./measure.ts";

const FLOOR = join(import.meta.dirname, "floor.ts");
const OBJECTIVE =
  "Move the billing module from callbacks to promises, keep its public functions as they are, and make every test under test/billing pass unchanged";
/** The price of a character that is written to the prompt cache, and of one that is read from it. */
const PRICE = { written: 1.25, read: 0.1 };

const size = (request: ModelRequest): number => request.pieces.join("").length;

/** What the requests would cost under an ideal prefix cache, and how many of them broke it. */
function computeBill(requests: ModelRequest[]) {
  const bill = { breaks: 0, cost: 0 };
  let previous: ModelRequest | undefined;
  for (const request of requests) {
    let cached = 0;
    if (previous && request.extends(previous)) cached = size(previous);
    else if (previous) bill.breaks++;
    bill.cost += cached * PRICE.read + (size(request) - cached) * PRICE.written;
    previous = request;
  }
  return bill;
}

interface Workload {
  continuations: number;
  callsEach: number;
  bytesEach: number;
}

async function runGoal(extension: string, { continuations, callsEach, bytesEach }: Workload) {
  const turns = continuations * (callsEach + 1);
  const worker = (_: unknown, nth: number) => {
    if (nth > turns) return nth === turns + 1 ? claim : "Finished.";
    return nth % (callsEach + 1) ? work(nth, "x".repeat(bytesEach)) : `Turn ${nth} is done.`;
  };
  await using lab = await Lab.open({ extensions: [extension], worker });
  const pi = lab.rpc();
  await pi.type(`/goal ${OBJECTIVE}`);
  await eventually(() => lab.requests.length > turns + 1);
  await pi.idle();
  const { requests } = lab;
  return {
    ...computeBill(requests),
    continuation: requests[turns].news.length,
    file: statSync(lab.sessionFile).size,
    ms: requests.at(-1).arrivedAt - requests[0].arrivedAt,
  };
}

export async function measureGoal(workload: Workload, runs: number) {
  const [floor, ours] = await keepFastest(
    runs,
    () => runGoal(FLOOR, workload),
    () => runGoal(REPO, workload),
  );
  return {
    "cache breaks": ours.breaks,
    "continuation, characters": ours.continuation,
    "cost over the floor": ratio(ours.cost, floor.cost),
    "session file over the floor": ratio(ours.file, floor.file),
    "run time over the floor": ratio(ours.ms, floor.ms),
  };
}

/** A plan of 40 tasks with 40 kB of output each. The model reports a token for every four characters. */
async function runPlan(options: string) {
  const tasks = 40;
  const step = (nth: number) => {
    if (nth > 2 * tasks) return nth === 2 * tasks + 1 ? claim : { say: "Finished." };
    const completed_items = [{ id: `item-${nth / 2}`, evidence: "I ported it, and its tests pass." }];
    return nth % 2 ? work(nth, "x".repeat(40_000)) : use("check_goal", { completed_items });
  };
  await using lab = await Lab.open({
    files: { "PLAN.md": Array.from({ length: tasks }, (_, index) => `- [ ] Port part ${index + 1}\n`).join("") },
    worker: (request, nth) => ({ ...step(nth), usage: { input: Math.round(size(request) / 4) } }),
    newPrefixes: tasks,
  });
  assertExit(await lab.print(`/goal --plan PLAN.md ${options}`), 0);
  return computeBill(lab.requests);
}

export async function measureFreshContexts() {
  const without = await runPlan("");
  const fresh = await runPlan("--fresh-after 60k");
  return { "fresh contexts": fresh.breaks, "cost over the same plan without": ratio(fresh.cost, without.cost) };
}
