// Putting files back as they were at the start for the length of one run. A journal is written before the first file
// is touched, so that the agent's files come back even if this process is killed.
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { someOf } from "../../text/format.ts";
import { isAnotherLiveProcess, type Owner, thisProcess } from "../../workspace/owner.ts";
import type { Snapshots, TreeEntry } from "../../workspace/snapshots.ts";

export interface Swap {
  /** The trees of the agent's files and of the start. */
  agent: string;
  start: string;
  paths: string[];
  /** For a file that is put back only in part, the store's id of what it holds during the run. */
  blends?: Record<string, string>;
}

/** Files that were edited during the run. The edits stay, and the agent's versions are in `folder`. */
export interface Conflict {
  paths: string[];
  folder: string;
}

/** The journals of the runs under way in this process, which may hold more than one session. */
const inUse = new Set<string>();

const journalOf = (snapshots: Snapshots): string => join(snapshots.folder, "recovery-tests.json");

export const isSameEntry = (a: TreeEntry | undefined, b: TreeEntry | undefined): boolean =>
  a?.id === b?.id && a?.mode === b?.mode;

export const describeConflict = ({ paths, folder }: Conflict): string =>
  `${someOf(paths, 5)} changed while the original tests were in place. That change is kept, and the agent's version is in ${folder}.`;

async function bringBack(snapshots: Snapshots, swap: Swap): Promise<Conflict | undefined> {
  const { tree } = await snapshots.capture({ alsoPaths: swap.paths });
  const [now, start, agent] = await Promise.all([
    snapshots.list(tree),
    snapshots.list(swap.start),
    snapshots.list(swap.agent),
  ]);
  const pending = swap.paths.filter((path) => !isSameEntry(now.get(path), agent.get(path)));
  const isUntouched = (path: string): boolean =>
    [undefined, start.get(path)?.id, swap.blends?.[path]].includes(now.get(path)?.id);
  const { kept } = await snapshots.restore(tree, swap.agent, pending.filter(isUntouched));

  const paths = [...pending.filter((path) => !isUntouched(path)), ...kept.map(({ path }) => path)];
  const folder = join(snapshots.folder, "agent-versions", swap.agent.slice(0, 12));
  for (const path of paths) {
    const entry = agent.get(path);
    if (!entry) continue;
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), await snapshots.get(entry.id));
  }
  await rm(journalOf(snapshots), { force: true });
  return paths.length ? { paths, folder } : undefined;
}

export async function withOriginals<Result>(
  snapshots: Snapshots,
  swap: Swap,
  run: () => Promise<Result>,
): Promise<{ result: Result; conflict: Conflict | undefined }> {
  const journal = journalOf(snapshots);
  await writeFile(`${journal}.tmp`, JSON.stringify({ ...swap, owner: thisProcess() }), { flush: true });
  await rename(`${journal}.tmp`, journal);
  inUse.add(journal);
  const attempt = async (): Promise<Result> => {
    const [stuck] = (await snapshots.restore(swap.agent, swap.start, swap.paths)).kept;
    if (stuck) throw new Error(`${stuck.path} cannot be put back as it was at the start: ${stuck.why}.`);
    for (const path of swap.paths) {
      const blend = swap.blends?.[path];
      if (blend) await writeFile(join(snapshots.top, path), await snapshots.get(blend));
    }
    return run();
  };
  const [outcome] = await Promise.allSettled([attempt()]);
  const conflict = await bringBack(snapshots, swap).finally(() => inUse.delete(journal));
  if (outcome.status === "fulfilled") return { result: outcome.value, conflict };
  throw conflict
    ? new Error(`${outcome.reason.message} ${describeConflict(conflict)}`, { cause: outcome.reason })
    : outcome.reason;
}

export const isSwapped = (snapshots: Snapshots): boolean => existsSync(journalOf(snapshots));

/** Bring back the agent's files after a run that was killed, and say so. */
export async function recover(snapshots: Snapshots): Promise<string | undefined> {
  const journal = journalOf(snapshots);
  if (!isSwapped(snapshots) || inUse.has(journal)) return undefined;
  const swap: Swap & { owner: Owner } = JSON.parse(await readFile(journal, "utf8"));
  if (isAnotherLiveProcess(swap.owner)) return undefined;
  const conflict = await bringBack(snapshots, swap);
  const back = swap.paths.filter((path) => !conflict?.paths.includes(path));
  return [
    "A run of the original tests was cut short.",
    back.length && `The agent's files are back: ${someOf(back, 5)}.`,
    conflict && describeConflict(conflict),
  ]
    .filter(Boolean)
    .join(" ");
}
