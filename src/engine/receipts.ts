// The receipt with what only the files can tell, and the files of --goal-report.

import { statSync } from "node:fs";
import { gitState } from "../git/status.ts";
import { type Goal, latestVerdict, type Snapshot } from "../goal/state.ts";
import { buildReceipt, type FileFacts, type Receipt } from "../report/receipt.ts";
import { receiptMarkdown } from "../report/receipt-markdown.ts";
import { readTextIfExists } from "../util/files.ts";
import { replaceFile, writePrivately } from "../util/write.ts";
import { lineCounts, type Recorder } from "./recorder.ts";
import type { EngineOptions } from "./setup.ts";

function writeReceipt(path: string, goal: Goal | undefined, receipt: Receipt): void {
  try {
    replaceFile(path, /\.md$/i.test(path) ? receiptMarkdown(goal, receipt) : `${JSON.stringify(receipt, null, 2)}\n`);
  } catch (error) {
    throw new Error(`--goal-report ${path} cannot be written: ${(error as Error).message}`);
  }
}

/** The goals before it on the same branch are in the same pull request, so their text follows its own. */
export function writePullRequest(goal: Goal, receipt: Receipt): void {
  const earlier = goal.earlierPullRequest && readTextIfExists(goal.earlierPullRequest);
  const text = [receiptMarkdown(goal, receipt), earlier].filter(Boolean).join("\n---\n\n");
  if (goal.pullRequest) writePrivately(goal.pullRequest, text);
}

/** No session will start, and an earlier run's receipt must not be left to be read as this one's. */
export function voidReceipt(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile())
    writeReceipt(path, undefined, { ...buildReceipt(undefined, 0), ...NO_FILE_FACTS });
}

export const NO_FILE_FACTS: FileFacts = { changes: null, verdict: null, gateFilesChanged: null };

/** Without `seesPresent`, what has changed since the verdict is not known. */
export async function factsOfSnapshots(
  { warnings }: EngineOptions,
  recorder: Recorder,
  goal: Goal,
  seesPresent = true,
): Promise<FileFacts> {
  const [first, last] = [goal.snapshots[0], goal.snapshots.at(-1)] as [Snapshot, Snapshot];
  const snapshots = await warnings.ifFails(() => recorder.storeOf(goal));
  const changed = snapshots && (await warnings.ifFails(() => snapshots.changes(first.tree, last.tree)));
  const { snapshot = -1, head = null } = latestVerdict(goal) ?? {};
  const tree = goal.snapshots[snapshot]?.tree;
  const since =
    tree && snapshots && seesPresent
      ? await warnings.ifFails(async () => snapshots.changes(tree, (await snapshots.capture()).tree))
      : undefined;
  return {
    changes: changed ? { ...lineCounts(changed), paths: changed.map(({ path }) => path) } : null,
    verdict: tree ? { snapshot, tree, head, changedSince: since?.map(({ path }) => path) ?? null } : null,
    gateFilesChanged: changed ? await recorder.gateFilesIn(goal, snapshots.repoRoot, changed) : null,
  };
}

/** A repository that git cannot read costs the receipt those fields, and not its status. */
export async function fileFacts(setup: EngineOptions, recorder: Recorder, goal: Goal | undefined): Promise<FileFacts> {
  const git = await setup.warnings.ifFails(async () => gitState(setup.cwd, await setup.ownFiles()));
  return { ...(goal?.snapshots.length ? await factsOfSnapshots(setup, recorder, goal) : NO_FILE_FACTS), git };
}

/** One that cannot be written does not keep the others from it. Returns the errors by path. */
export function writeReceipts(paths: string[], goal: Goal | undefined, receipt: Receipt): Map<string, Error> {
  const failures = new Map<string, Error>();
  for (const path of paths)
    try {
      writeReceipt(path, goal, receipt);
    } catch (error) {
      failures.set(path, error as Error);
    }
  return failures;
}
