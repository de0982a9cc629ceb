// One goal of 10,000 turns: whether a late turn costs more than an early one.
import { join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { DEFAULT_POLICY, IDLE_LOOP } from "../../src/goal/loop-state.ts";
import { step } from "../../src/goal/step.ts";
import { branchReader } from "../../src/pi/session/journal.ts";
import { eventually } from "../../test/harness/eventually.ts";
import { Lab } from "../../test/harness/lab.ts";
import { longGoalOptions, LONG_TURNS as TURNS } from "./long-goal.ts";
import { ratio } from "./measure.ts";

const WINDOW = 1000;

async function longGoal(extension: string): Promise<Lab> {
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

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

/** pi keeps every entry in memory, so the heap grows under the floor too. */
function heapGrowth(lab: Lab): number {
  const samples = lab.read("heap").trim().split("\n").map(Number);
  return samples.at(-1) - samples[0];
}

/** The time of each turn when the session's entries are fed to the journal and the core again, with pi doing no work. */
function replayed(lab: Lab): number[] {
  const session = SessionManager.inMemory();
  const read = branchReader(session);
  const times: number[] = [];
  for (const entry of lab.entries) {
    if (entry.type === "custom") session.appendCustomEntry(entry.customType, entry.data);
    if (entry.type === "message") session.appendMessage(entry.message);
    if (entry.message?.role !== "assistant") continue;
    const startedAt = performance.now();
    step(
      { branch: read(), loop: IDLE_LOOP, policy: DEFAULT_POLICY, now: 0 },
      { pi: { type: "turnEnded", progress: "new" } },
    );
    times.push(performance.now() - startedAt);
  }
  return times;
}

const lateOverEarly = (times: number[]): number =>
  ratio(median(times.slice(TURNS - WINDOW, TURNS)), median(times.slice(WINDOW, 2 * WINDOW)));

export async function growth() {
  await using floor = await longGoal("floor.ts");
  await using ours = await longGoal("stopwatch.ts");
  const { own, control, whole } = JSON.parse(ours.read("stopwatch"));
  // The first pass only warms the code up.
  replayed(ours);
  return {
    "late turn over early turn: all of pi": lateOverEarly(whole),
    "late turn over early turn: our handlers in pi": lateOverEarly(own),
    "late turn over early turn: a fixed job beside them": lateOverEarly(control),
    "late turn over early turn: journal and core alone": lateOverEarly(replayed(ours)),
    "heap growth over the floor": ratio(heapGrowth(ours), heapGrowth(floor)),
  };
}
