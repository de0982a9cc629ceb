// The state of each submodule, as one id in a snapshot's tree. That shows when one has changed, and cannot restore it.
import { join } from "node:path";
import { listSubmodules, runGit, withoutRepositoryVariables } from "../git/git.ts";
import { disableAgentFilters } from "../git/status.ts";
import { statIfExists } from "../util/files.ts";
import { splitPaths } from "../util/paths.ts";
import { hashBlob, readStore, requireObjectId, type Store } from "./store.ts";
import { isNestedRepository } from "./survey.ts";

export const SUBMODULE_MODE = "160000";

/** The submodule's commit, or a digest if its tracked files differ from that. */
async function readState(store: Store, path: string, settings: Record<string, string>): Promise<string> {
  const folder = join(store.project.repoRoot, path);
  const options = { env: withoutRepositoryVariables(), settings };
  const commit = String(await runGit(folder, ["rev-parse", "HEAD"], options)).trim();
  const edits = await runGit(folder, ["diff-index", "--binary", "--ignore-submodules=untracked", commit], options);
  return edits.length === 0 ? commit : hashBlob(store, Buffer.concat([Buffer.from(commit), edits]));
}

async function readStates(store: Store): Promise<Map<string, string>> {
  const { repoRoot } = store.project;
  const states = new Map<string, string>();
  if (!statIfExists(join(repoRoot, ".gitmodules"))) return states;
  const settings = await disableAgentFilters(repoRoot);
  for (const { path, commit } of await listSubmodules(repoRoot)) {
    if (!statIfExists(join(repoRoot, path))?.isDirectory()) continue;
    const isCheckedOut = isNestedRepository(repoRoot, path);
    // A submodule that git cannot read must not keep the other files from being recorded.
    states.set(path, isCheckedOut ? await readState(store, path, settings).catch(() => commit) : commit);
  }
  return states;
}

/** The id of each submodule, by its path. */
export async function readSubmoduleStates(store: Store): Promise<Map<string, string>> {
  const states = await readStates(store);
  for (const [path, commit] of store.swappedSubmodules ?? []) {
    if (commit) states.set(path, commit);
    else states.delete(path);
  }
  return states;
}

/** The submodules that differ between two snapshots. */
export async function listChangedSubmodules(store: Store, from: string, to: string): Promise<string[]> {
  const args = ["diff-tree", "-r", "--no-renames", "--raw", "-z", requireObjectId(from), requireObjectId(to)];
  const fields = splitPaths(await readStore(store, args));
  // Up to release 1.2 a snapshot held no submodule, so one is new only if git was told of a new one.
  const mayHaveNew = fields.includes(".gitmodules");
  const changed: string[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode, newMode] = (fields[index] ?? "").slice(1).split(" ");
    if (oldMode === SUBMODULE_MODE || (newMode === SUBMODULE_MODE && mayHaveNew)) changed.push(fields[index + 1] ?? "");
  }
  return changed;
}
