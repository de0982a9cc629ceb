// Snapshots of 5,000 and 50,000 files of 4 kB, beside `git status`.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { runGit } from "../../src/git/git.ts";
import { openSnapshots } from "../../src/snapshots/open.ts";
import { TICK_MS } from "../../src/snapshots/stat-cache.ts";
import { eventually } from "../../test/harness/eventually.ts";
import { Lab } from "../../test/harness/lab.ts";
import { claim, work } from "../../test/harness/replies.ts";
import { interleaved, ratio } from "./measure.ts";

const FILE_BYTES = 4096;
const FILES_PER_FOLDER = 100;
const CONTINUATIONS = 15;

const timed = (action: () => unknown) => async () => {
  const startedAt = performance.now();
  await action();
  return { ms: performance.now() - startedAt };
};

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

function diskBytes(folder: string): number {
  const names = readdirSync(folder, { recursive: true }) as string[];
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0);
}

/** The median time from one continuation to the next in real pi, where the model writes one file in each. */
async function continuationIn(cwd: string, snapshots: boolean) {
  const turns = 2 * CONTINUATIONS;
  const worker = (_: unknown, nth: number) => {
    if (nth > turns) return nth === turns + 1 ? claim : "Finished.";
    return nth % 2 ? work(nth, randomBytes(8).toString("hex")) : `Turn ${nth} is done.`;
  };
  await using lab = await Lab.open({ worker, settings: { goal: { snapshots } } });
  rmSync(lab.project, { recursive: true });
  symlinkSync(cwd, lab.project);
  const pi = lab.rpc();
  await pi.type("/goal Keep going");
  await eventually(() => lab.requests.length > turns + 1, undefined, 300_000);
  await pi.idle();
  const taken = lab.entries.filter(({ data }) => data?.type === "snapshot").length;
  assert.equal(taken > CONTINUATIONS, snapshots, `${taken} snapshots were taken`);
  const starts = lab.requests.filter((_, index) => index % 2 === 0).map(({ arrivedAt }) => arrivedAt);
  return { ms: median(starts.slice(1).map((at, index) => at - starts[index])) };
}

async function medianOf(sample: () => Promise<{ ms: number }>) {
  const times: number[] = [];
  while (times.length < CONTINUATIONS) times.push((await sample()).ms);
  return { ms: median(times) };
}

async function committedProject(count: number) {
  const root = mkdtempSync(join(tmpdir(), "goalpost-bench-"));
  const cwd = join(root, "project");
  for (let index = 0; index < count; index++) {
    const folder = join(cwd, "src", String(Math.floor(index / FILES_PER_FOLDER)));
    if (index % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${index}.ts`), randomBytes(FILE_BYTES / 2).toString("hex"));
  }
  writeFileSync(join(cwd, ".gitignore"), "*.log\n");
  // Neither git nor the store trusts the times of a file that has only just been written.
  await setTimeout(TICK_MS);
  // The low threshold sends the objects straight to a pack, as they are in a clone.
  const settings = { "user.name": "Bench", "user.email": "bench@example.com", "core.bigFileThreshold": "1" };
  for (const args of ["init -q", "add .", "commit -qm start"]) await runGit(cwd, args.split(" "), { settings });
  const snapshots = await openSnapshots({ home: join(root, "stores"), id: "bench", cwd, ownFiles: () => [] });
  return {
    cwd,
    capture: timed(() => snapshots.capture()),
    editAndCapture: timed(() => {
      appendFileSync(join(cwd, "src/0/0.ts"), "x");
      return snapshots.capture();
    }),
    status: timed(() => runGit(cwd, ["status", "--porcelain"])),
    storeBytes: () => diskBytes(snapshots.folder),
    [Symbol.dispose]: () => rmSync(root, { recursive: true }),
  };
}

export async function snapshotCost(runs: number) {
  using small = await committedProject(5000);
  using large = await committedProject(50_000);
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const [smallFirst, largeFirst] = [await small.capture(), await large.capture()];
  delays.disable();
  const [smallStore, largeStore] = [small.storeBytes(), large.storeBytes()];
  const [largeLater, smallLater] = await interleaved(runs, large.editAndCapture, small.editAndCapture);
  const [status, on, off] = await interleaved(
    runs,
    () => medianOf(large.status),
    () => continuationIn(large.cwd, true),
    () => continuationIn(large.cwd, false),
  );

  // Each time is taken against `git status` at that moment, since the two are a minute apart.
  let taken = 1 + runs;
  const after = async (count: number) => {
    for (; taken < count; taken++) await small.editAndCapture();
    const bytesEach = (small.storeBytes() - smallStore) / (taken - 1);
    const [base, later] = await interleaved(runs, small.status, small.editAndCapture);
    taken += runs;
    return { bytesEach, time: later.ms / base.ms };
  };
  const [early, late] = [await after(10), await after(1000)];

  return {
    "added to a continuation over git status, 50,000 files": ratio(on.ms - off.ms, status.ms),
    "the first store over the files, 50,000 files": ratio(largeStore, 50_000 * FILE_BYTES),
    "the first snapshot, 50,000 over 5,000 files": ratio(largeFirst.ms, smallFirst.ms),
    "a later snapshot, 50,000 over 5,000 files": ratio(largeLater.ms, smallLater.ms),
    "the first store, 50,000 over 5,000 files": ratio(largeStore, smallStore),
    "a snapshot's time after 1,000 over after 10": ratio(late.time, early.time),
    "a snapshot's bytes after 1,000 over after 10": ratio(late.bytesEach, early.bytesEach),
    "longest block of the event loop, ms": Math.round(delays.max / 1e6),
  };
}
