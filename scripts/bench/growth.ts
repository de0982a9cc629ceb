// One goal of 10,000 turns: whether a late turn costs more than an early one.
import { join } from "node:path";
import { eventually } from "../../test/harness/eventually.ts";
import { Lab } from "../../test/harness/lab.ts";
import { longGoalOptions, LONG_TURNS as TURNS } from "./long-goal.ts";
import { median, ratio } from "./measure.ts";

const WINDOW = 1000;

async function runLongGoal(extension: string): Promise<Lab> {
  const { promise: isOver, resolve } = Promise.withResolvers<void>();
  const lab = await Lab.open({
    ...longGoalOptions(TURNS, resolve),
    extensions: [],
    env: { NODE_OPTIONS: "--expose-gc", STOPWATCH: "stopwatch", HEAP: "heap" },
  });
  const pi = lab.rpc(...[extension, "heap.ts"].flatMap((name) => ["-e", join(import.meta.dirname, name)]));
  await pi.type("/goal Keep going");
  await isOver;
  await pi.idle();
  pi.child.stdin.end();
  await eventually(() => pi.child.exitCode !== null);
  return lab;
}

/** pi keeps every entry in memory, so the heap grows under the floor too. */
function heapGrowth(lab: Lab): number {
  const samples = lab.read("heap").trim().split("\n").map(Number);
  return samples.at(-1) - samples[0];
}

const lateOverEarly = (times: number[]): number =>
  ratio(median(times.slice(TURNS - WINDOW, TURNS)), median(times.slice(WINDOW, 2 * WINDOW)));

export async function measureGrowth() {
  await using floor = await runLongGoal("floor.ts");
  await using ours = await runLongGoal("stopwatch.ts");
  const { own, control, whole } = JSON.parse(ours.read("stopwatch"));
  return {
    "late turn over early turn: all of pi": lateOverEarly(whole),
    "late turn over early turn: our handlers in pi": lateOverEarly(own),
    "late turn over early turn: a fixed job beside them": lateOverEarly(control),
    "heap growth over the floor": ratio(heapGrowth(ours), heapGrowth(floor)),
  };
}
