// The receipt with what only the files can tell, and the files that it is written to.
import { statSync } from "node:fs";
import { readGitState } from "../git/status.ts";
import { findStartTree, type Goal, latestVerdict, type Snapshot } from "../goal/state.ts";
import { buildReceipt, type FileFacts, type Receipt } from "../report/receipt.ts";
import { replaceFile } from "../util/write.ts";
import type { Checkout } from "./checkout.ts";
import { formatPullRequest } from "./commits/pull-request.ts";
import type { EngineOptions } from "./options.ts";
import { countLines, type Recorder } from "./recorder.ts";

export const NO_FILE_FACTS: FileFacts = { changes: null, verdict: null, gateFilesChanged: null };

export class Receipts {
  readonly #options: EngineOptions;
  readonly #recorder: Recorder;
  readonly #checkout: Checkout;

  constructor(options: EngineOptions, recorder: Recorder, checkout: Checkout) {
    this.#options = options;
    this.#recorder = recorder;
    this.#checkout = checkout;
  }

  /** Call this from a job in the engine's queue. */
  async build(goal: Goal | undefined): Promise<Receipt> {
    const readFacts = () => this.#checkout.lock(() => readFileFacts(this.#options, this.#recorder, goal));
    const facts = (await this.#options.warnings.ifFails(readFacts)) ?? NO_FILE_FACTS;
    return { ...buildReceipt(goal, Date.now()), ...facts };
  }

  /** Write the receipt to each file of --goal-report. A failure is only a warning. */
  async update(): Promise<void> {
    const { journal, warnings, listReceiptPaths } = this.#options;
    const write = async (): Promise<void> => {
      const paths = listReceiptPaths?.() ?? [];
      if (!paths.length) return;
      const { goal } = journal;
      for (const { message } of writeReceipts(paths, goal, await this.build(goal)).values()) warnings.once(message);
    };
    await warnings.ifFails(() => this.#checkout.queue(write));
  }
}

/** It tries every path, and returns the errors by path. */
export function writeReceipts(paths: string[], goal: Goal | undefined, receipt: Receipt): Map<string, Error> {
  const failures = new Map<string, Error>();
  for (const path of paths) {
    try {
      writeReceipt(path, goal, receipt);
    } catch (error) {
      failures.set(path, error as Error);
    }
  }
  return failures;
}

function writeReceipt(path: string, goal: Goal | undefined, receipt: Receipt): void {
  try {
    replaceFile(path, /\.md$/i.test(path) ? formatPullRequest(goal, receipt) : `${JSON.stringify(receipt, null, 2)}\n`);
  } catch (error) {
    throw new Error(`--goal-report ${path} cannot be written: ${(error as Error).message}`);
  }
}

/** No session will start, and an earlier run's receipt must not be left to be read as this one's. */
export function voidReceipt(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile())
    writeReceipt(path, undefined, { ...buildReceipt(undefined, 0), ...NO_FILE_FACTS });
}

/** A repository that git cannot read costs the receipt those fields, and not its status. */
export async function readFileFacts(
  options: EngineOptions,
  recorder: Recorder,
  goal: Goal | undefined,
): Promise<FileFacts> {
  const git = await options.warnings.ifFails(async () => readGitState(options.cwd, await options.ownFiles()));
  if (!goal?.snapshots.length) return { ...NO_FILE_FACTS, git };
  return { ...(await readSnapshotFacts(options, recorder, goal, { seesPresentFiles: true })), git };
}

/** Without the present files, what has changed since the verdict is not known. */
export async function readSnapshotFacts(
  { warnings }: EngineOptions,
  recorder: Recorder,
  goal: Goal,
  { seesPresentFiles }: { seesPresentFiles: boolean },
): Promise<FileFacts> {
  const facts = { ...NO_FILE_FACTS };
  const { snapshot = -1, head = null } = latestVerdict(goal) ?? {};
  const judgedTree = goal.snapshots[snapshot]?.tree;
  if (judgedTree) facts.verdict = { snapshot, tree: judgedTree, head, changedSince: null };
  const snapshots = await warnings.ifFails(() => recorder.openStore(goal));
  if (!snapshots) return facts;

  const last = goal.snapshots.at(-1) as Snapshot;
  const changes = await warnings.ifFails(() => snapshots.changes(findStartTree(goal) ?? last.tree, last.tree));
  if (changes) {
    facts.changes = { ...countLines(changes), paths: changes.map(({ path }) => path) };
    facts.gateFilesChanged = await recorder.findGateFiles(goal, snapshots.repoRoot, changes);
  }
  const { verdict } = facts;
  if (verdict && seesPresentFiles) {
    const since = await warnings.ifFails(async () => snapshots.changes(verdict.tree, (await snapshots.capture()).tree));
    verdict.changedSince = since?.map(({ path }) => path) ?? null;
  }
  return facts;
}
