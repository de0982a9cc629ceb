// What the extension adds to a goal, beside the floor; and to a session without one, beside bare pi.
import { statSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../test/harness/eventually.ts";
import { assertExit, Lab, REPO } from "../../test/harness/lab.ts";
import type { ModelRequest } from "../../test/harness/model.ts";
import { claim, use, work } from "../../test/harness/replies.ts";
import { interleaved, overFirst, ratio } from "./measure.ts";

const FLOOR = join(import.meta.dirname, "floor.ts");
const OBJECTIVE =
  "Move the billing module from callbacks to promises, keep its public functions as they are, and make every test under test/billing pass unchanged";
/** The price of a character that is written to the prompt cache, and of one that is read from it. */
const PRICE = { written: 1.25, read: 0.1 };

const size = (request: ModelRequest): number => request.pieces.join("").length;

/** What the requests would cost under an ideal prefix cache, and how many of them broke it. */
function billFor(requests: ModelRequest[]) {
  const cached = requests.map((request, index) =>
    index && request.extends(requests[index - 1]) ? size(requests[index - 1]) : 0,
  );
  const costs = requests.map(
    (request, index) => cached[index] * PRICE.read + (size(request) - cached[index]) * PRICE.written,
  );
  return { breaks: cached.slice(1).filter((chars) => !chars).length, cost: costs.reduce((sum, cost) => sum + cost) };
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
    ...billFor(requests),
    continuation: requests[turns].news.length,
    file: statSync(lab.sessionFile).size,
    ms: requests.at(-1).arrivedAt - requests[0].arrivedAt,
  };
}

export async function goalCost(workload: Workload, runs: number) {
  const [floor, ours] = await interleaved(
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
async function planBill(options: string) {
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
  return billFor(lab.requests);
}

export async function freshCost() {
  const [without, fresh] = [await planBill(""), await planBill("--fresh-after 60k")];
  return { "fresh contexts": fresh.breaks, "cost over the same plan without": ratio(fresh.cost, without.cost) };
}

export async function firstRequest(lab: Lab, args: string[]) {
  const startedAt = performance.now();
  await lab.pi([...args, "-p", "hello"]);
  return { ms: lab.requests.at(-1).arrivedAt - startedAt, characters: size(lab.requests.at(-1)) };
}

export async function idleCost(runs: number) {
  await using lab = await Lab.open({ extensions: [], keepsRequests: false });
  const [bare, ours] = [() => firstRequest(lab, []), () => firstRequest(lab, ["-e", REPO])];
  const added = (await ours()).characters - (await bare()).characters;
  const [startUp] = await overFirst(12 * runs, bare, ours);
  lab.commitAll();
  lab.env.GIT_TRACE = join(lab.project, "git-trace");
  await firstRequest(lab, ["-e", REPO]);
  return {
    "characters added": added,
    "start-up over bare pi": startUp,
    "git processes, in a repository": lab.read("git-trace")?.match(/built-in: git/g)?.length ?? 0,
  };
}
