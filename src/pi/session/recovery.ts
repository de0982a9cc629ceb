// Mending the files after a run of the gates that was killed.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { GATES } from "../../gates/list.ts";
import type { StoreRef } from "../../goal/state.ts";
import { isAnotherLiveProcess, thisProcess } from "../../workspace/owner.ts";
import type { Snapshots } from "../../workspace/snapshots.ts";
import type { Driver } from "./driver.ts";
import { type GateMark, marksFolder, marksFor } from "./gate-marks.ts";
import { openStore } from "./recorder.ts";

/** The mark is also left when a gate could not put the files back, so that the next start tries again. */
export async function whileMarked<Result>(
  store: StoreRef,
  snapshots: Snapshots,
  work: () => Promise<Result>,
  warn: (text: string) => void,
): Promise<Result> {
  const path = join(marksFolder(), `${store.id}-${process.pid}`);
  await mkdir(marksFolder(), { recursive: true });
  await writeFile(path, JSON.stringify({ store, owner: thisProcess() } satisfies GateMark));
  try {
    return await work();
  } finally {
    await recover(snapshots, path, warn).catch((error: Error) => warn(error.message));
  }
}

async function recover(snapshots: Snapshots, mark: string, warn: (text: string) => void): Promise<void> {
  for (const { hooks } of GATES) {
    const done = await hooks.recover?.(snapshots);
    if (done) warn(done);
  }
  await rm(mark, { force: true });
}

export async function recoverInterrupted(driver: Driver): Promise<void> {
  // Another session of this process may be at its gates now.
  const isOver = ({ owner }: GateMark): boolean =>
    !isDeepStrictEqual(owner, thisProcess()) && !isAnotherLiveProcess(owner);
  for (const { store, path } of marksFor(driver.cwd).filter(isOver))
    await driver.orWarn(async () => {
      const snapshots = await openStore(store.id, store.top, () => store.ownFiles);
      if (snapshots) await recover(snapshots, path, (text) => driver.frontend.warn(text));
    });
}
