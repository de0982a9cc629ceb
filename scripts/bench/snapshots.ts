// Snapshots of 5,000 and 50,000 files of 4 kB, beside `git status`.
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { runGit } from "../../src/workspace/git.ts";
import { openSnapshots } from "../../src/workspace/store/open.ts";
import { TICK_MS } from "../../src/workspace/store/stat-cache.ts";
import { interleaved, ratio } from "./measure.ts";

const FILE_BYTES = 4096;
const FILES_PER_FOLDER = 100;

const timed = (action: () => unknown) => async () => {
  const startedAt = performance.now();
  await action();
  return { ms: performance.now() - startedAt };
};

function diskBytes(folder: string): number {
  const names = readdirSync(folder, { recursive: true }) as string[];
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0);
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
  const [status, largeLater, smallLater] = await interleaved(
    runs,
    large.status,
    large.editAndCapture,
    small.editAndCapture,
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
    "a later snapshot over git status, 50,000 files": ratio(largeLater.ms, status.ms),
    "the first store over the files, 50,000 files": ratio(largeStore, 50_000 * FILE_BYTES),
    "the first snapshot, 50,000 over 5,000 files": ratio(largeFirst.ms, smallFirst.ms),
    "a later snapshot, 50,000 over 5,000 files": ratio(largeLater.ms, smallLater.ms),
    "the first store, 50,000 over 5,000 files": ratio(largeStore, smallStore),
    "a snapshot's time after 1,000 over after 10": ratio(late.time, early.time),
    "a snapshot's bytes after 1,000 over after 10": ratio(late.bytesEach, early.bytesEach),
    "longest block of the event loop, ms": Math.round(delays.max / 1e6),
  };
}
