// The receipt with what only the files can tell, and the files of --goal-report.
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { type Goal, latestVerdict, type Snapshot } from "../../goal/state.ts";
import { type FileFacts, type Receipt, receiptOf } from "../../report/receipt.ts";
import { receiptMarkdown } from "../../report/receipt-markdown.ts";
import { gitState } from "../../workspace/status.ts";
import type { Driver } from "./driver.ts";
import { ownFilesOf } from "./own-files.ts";
import { lineCounts } from "./recorder.ts";

/** A reader sees the old receipt or the new one, never a part. */
function writeReceipt(path: string, goal: Goal | undefined, receipt: Receipt): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error("it is not a regular file");
    writeFileSync(
      draft,
      /\.md$/i.test(path) ? receiptMarkdown(goal, receipt) : `${JSON.stringify(receipt, null, 2)}\n`,
    );
  } catch (error) {
    throw new Error(`--goal-report ${path} cannot be written: ${(error as Error).message.replace(draft, path)}`);
  }
  try {
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** No session will start, and an earlier run's receipt must not be left to be read as this one's. */
export function voidReceipt(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile())
    writeReceipt(path, undefined, { ...receiptOf(undefined, 0), ...NO_SNAPSHOTS });
}

const NO_SNAPSHOTS: FileFacts = { changes: null, verdict: null, gateFilesChanged: null };

export class Receipts {
  /** Absolute. */
  paths: string[] = [];
  #driver: Driver;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  /** A repository that git cannot read costs the receipt those fields, and not its status. */
  async full(goal: Goal | undefined): Promise<Receipt> {
    const driver = this.#driver;
    const git = await driver.orWarn(async () => gitState(driver.cwd, await ownFilesOf(driver)));
    const ofFiles = goal?.snapshots.length ? await this.#ofSnapshots(goal) : NO_SNAPSHOTS;
    return { ...receiptOf(goal, Date.now()), ...ofFiles, git };
  }

  async #ofSnapshots(goal: Goal): Promise<FileFacts> {
    const driver = this.#driver;
    const [first, last] = [goal.snapshots[0], goal.snapshots.at(-1)] as [Snapshot, Snapshot];
    const snapshots = await driver.orWarn(() => driver.recorder.storeOf(goal));
    const changed = snapshots && (await driver.orWarn(() => snapshots.changes(first.tree, last.tree)));
    const { snapshot = -1, head = null } = latestVerdict(goal) ?? {};
    const tree = goal.snapshots[snapshot]?.tree;
    const since =
      tree && snapshots
        ? await driver.orWarn(async () => snapshots.changes(tree, (await snapshots.capture()).tree))
        : undefined;
    return {
      changes: changed ? { ...lineCounts(changed), paths: changed.map(({ path }) => path) } : null,
      verdict: tree ? { snapshot, tree, head, changedSince: since?.map(({ path }) => path) ?? null } : null,
      gateFilesChanged: changed ? await driver.recorder.gateFilesIn(goal, snapshots.top, changed) : null,
    };
  }

  /** Start writing to these files. One that cannot be written throws, after the others have been. */
  async open(paths: string[]): Promise<void> {
    this.paths = paths;
    const failures = await this.#writeAll();
    this.paths = paths.filter((path) => !failures.has(path));
    for (const error of failures.values()) throw error;
  }

  async update(): Promise<void> {
    for (const { message } of (await this.#writeAll()).values()) this.#driver.warnOnce(message);
  }

  async #writeAll(): Promise<Map<string, Error>> {
    const failures = new Map<string, Error>();
    const { goal } = this.#driver;
    const receipt = this.paths.length ? await this.full(goal) : undefined;
    for (const path of this.paths)
      try {
        writeReceipt(path, goal, receipt as Receipt);
      } catch (error) {
        failures.set(path, error as Error);
      }
    return failures;
  }
}
