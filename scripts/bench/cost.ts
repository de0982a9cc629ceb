// What the extension adds to a goal, beside the floor; and to a session without one, beside bare pi.
import { statSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../test/harness/eventually.ts";
import { Lab, REPO } from "../../test/harness/lab.ts";
import type { ModelRequest } from "../../test/harness/model.ts";
import { claim, work } from "../../test/harness/replies.ts";
import { interleaved, ratio } from "./measure.ts";

const FLOOR = join(import.meta.dirname, "floor.ts");
const OBJECTIVE =
  "Move the billing module from callbacks to promises, keep its public functions as they are, and make every test under test/billing pass unchanged";
/** The price of a character that is written to the prompt cache, and of one that is read from it. */
const PRICE = { written: 1.25, read: 0.1 };

const size = (request: ModelRequest): number => request.pieces.join("").length;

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
  const cached = requests.map((request, index) =>
    index && request.extends(requests[index - 1]) ? size(requests[index - 1]) : 0,
  );
  return {
    breaks: cached.slice(1).filter((chars) => !chars).length,
    continuation: requests[turns].news.length,
    cost: requests.reduce(
      (sum, request, index) => sum + cached[index] * PRICE.read + (size(request) - cached[index]) * PRICE.written,
      0,
    ),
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

export async function firstRequest(lab: Lab, args: string[]) {
  const startedAt = performance.now();
  await lab.pi([...args, "-p", "hello"]);
  return { ms: lab.requests.at(-1).arrivedAt - startedAt, characters: size(lab.requests.at(-1)) };
}

export async function idleCost(runs: number) {
  await using lab = await Lab.open({ extensions: [], keepsRequests: false });
  const [bare, ours] = await interleaved(
    4 * runs,
    () => firstRequest(lab, []),
    () => firstRequest(lab, ["-e", REPO]),
  );
  lab.commitAll();
  lab.env.GIT_TRACE = join(lab.project, "git-trace");
  await firstRequest(lab, ["-e", REPO]);
  return {
    "characters added": ours.characters - bare.characters,
    "start-up over bare pi": ratio(ours.ms, bare.ms),
    "git processes, in a repository": lab.read("git-trace")?.match(/built-in: git/g)?.length ?? 0,
  };
}
