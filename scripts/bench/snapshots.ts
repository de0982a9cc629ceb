// What a snapshot adds to a continuation in real pi, beside `git status`, on 50,000 committed files of 4 kB.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../test/harness/eventually.ts";
import { Lab } from "../../test/harness/lab.ts";
import { claim, work } from "../../test/harness/replies.ts";
import { keepFastest, median, ratio, time, withLimit } from "./measure.ts";

const FILES = 50_000;
const FILE_BYTES = 4096;
const FILES_PER_FOLDER = 100;
const CONTINUATIONS = 15;
/** Neither git nor the store trusts the times of a file that is younger than this. */
const SETTLE_MS = 3000;

function countDiskBytes(folder: string): number {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0);
}

async function openLargeRepository(): Promise<Lab> {
  const lab = await Lab.open({ files: { ".gitignore": "*.log\n" } });
  for (let index = 0; index < FILES; index++) {
    const folder = Math.floor(index / FILES_PER_FOLDER);
    lab.write({ [`src/${folder}/${index}.ts`]: randomBytes(FILE_BYTES / 2).toString("hex") });
  }
  await sleep(SETTLE_MS);
  lab.git("init", "-q");
  // The low threshold sends the objects straight to a pack, as they are in a clone.
  lab.git("-c", "core.bigFileThreshold=1", "add", ".");
  lab.git("commit", "-qm", "Start");
  return lab;
}

/** The median time from one continuation to the next, where the model writes one file in each. */
async function timeContinuation(project: string, snapshots: boolean) {
  const turns = 2 * CONTINUATIONS;
  function worker(_request: unknown, nth: number) {
    if (nth > turns + 1) return "Finished.";
    if (nth > turns) return claim;
    return nth % 2 ? work(nth, randomBytes(8).toString("hex")) : `Turn ${nth} is done.`;
  }
  await using lab = await Lab.open({ worker, settings: { goal: { snapshots } } });
  rmSync(lab.project, { recursive: true });
  symlinkSync(project, lab.project);
  const pi = lab.rpc("--goal", "Keep going");
  await eventually(() => lab.requests.length > turns + 1, undefined, 300_000);
  await pi.idle();

  const taken = lab.entries.filter(({ data }) => data?.type === "snapshot").length;
  assert.equal(taken > CONTINUATIONS, snapshots, `${taken} snapshots were taken`);
  const starts = lab.requests.filter((_, index) => index % 2 === 0).map(({ arrivedAt }) => arrivedAt);
  const gaps = starts.slice(1).map((start, index) => start - starts[index]);
  return { ms: median(gaps), storeBytes: snapshots ? countDiskBytes(join(lab.home, "goalpost")) : 0 };
}

async function timeGitStatus(lab: Lab) {
  const times: number[] = [];
  while (times.length < CONTINUATIONS) {
    const { ms } = await time(() => lab.git("status", "--porcelain"));
    times.push(ms);
  }
  return { ms: median(times), storeBytes: 0 };
}

export async function measureSnapshots(runs: number) {
  await using large = await openLargeRepository();
  const [status, withSnapshots, without] = await keepFastest(
    runs,
    () => timeGitStatus(large),
    () => timeContinuation(large.project, true),
    () => timeContinuation(large.project, false),
  );
  return {
    "a snapshot over git status, 50,000 files": withLimit(ratio(withSnapshots.ms - without.ms, status.ms), 6),
    "the store over the files": ratio(withSnapshots.storeBytes, FILES * FILE_BYTES),
  };
}
