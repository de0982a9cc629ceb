// The ways in which a headless pi process can end. headless.test.ts tries a few, and test/matrix tries the rest.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { eventually } from "../harness/eventually.ts";
import { assertExit, assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, shell, use, wait, work } from "../harness/replies.ts";

export const ENDINGS = [
  { status: "complete", code: 0, worker: [claim] },
  { status: "paused", code: 1, worker: [{ fail: [401, "bad key"] }] },
  { status: "blocked", code: 3, worker: [block("no access")] },
  { status: "budgetLimited", code: 4, worker: (_, nth) => work(nth) },
  { status: "stalled", code: 5, worker: () => "Hmm." },
  { status: "paused", code: 6, worker: [use("update_goal", { status: "paused" })] },
];

export async function assertJsonEnding({ status, code, worker }): Promise<void> {
  await using lab = await Lab.open({ worker });
  const run = await lab.print("/goal --max-turns 9 Ship", "--mode", "json");
  assertExit(run, code);
  assert.match(run.stderr, new RegExp(`^goal: ${status}`, "m"));
  const lines = run.stdout.trim().split("\n");
  const statuses = lines.flatMap((line) => JSON.parse(line).entry?.data?.status ?? []);
  assert.deepEqual([statuses, lab.receipt.status], [["active", status], status]);
}

const SLOW_COMMAND = "test -f pid || { echo $$ > pid; exec sleep 600; }";

export const SIGNAL_CODES = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 };
export const ACTIVITIES = { "a tool call": shell(SLOW_COMMAND), "a check": claim, "a wait": wait(600) };
/** Each signal and each activity once. */
export const QUICK_SIGNALS = new Map([
  ["SIGINT", "a check"],
  ["SIGTERM", "a tool call"],
  ["SIGHUP", "a wait"],
]);

function isRunning(pid: string): boolean {
  const state = spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

export async function assertStopsCleanly(signal: string, during: string): Promise<void> {
  await using lab = await Lab.open({ worker: [ACTIVITIES[during], claim] });
  const check = during === "a check" ? ["--goal-check", SLOW_COMMAND] : [];
  const child = lab.start(["--goal-report", "../receipt.json", ...check, "--goal", "Ship", "-p"]);
  child.stdin.end();
  await lab.request(1);
  await eventually(() => lab.read("pid") || lab.receipt.status === "waiting");
  child.kill(signal);
  assertExit(await child.outcome, SIGNAL_CODES[signal]);
  assert.deepEqual([lab.receipt.status, lab.receipt.turns], ["paused", 1]);
  const pid = lab.read("pid")?.trim();
  if (pid) await eventually(() => !isRunning(pid));
  assertStatus(await lab.goal("resume"), "complete");
}
