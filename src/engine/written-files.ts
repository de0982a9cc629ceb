// The files that the agent's tools wrote. Tests can pass on one that git ignores, and no commit would hold it.
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { findRepoRoot } from "../git/git.ts";
import { readWorktree, saveWorktree } from "../git/worktrees.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { listImportedFiles } from "../testing/imports.ts";
import { Project } from "../testing/project.ts";
import { isWithin, relativeTo } from "../util/paths.ts";

export class WrittenFiles {
  readonly #paths = new Set<string>();

  /** A worktree's record keeps it too, for a later process and for `goalpost remove`. */
  note(cwd: string, file: string): void {
    const [repoRoot, absolute] = [findRepoRoot(cwd), resolve(realpathSync(cwd), relativeTo(cwd, file))];
    if (!repoRoot || !isWithin(repoRoot, absolute)) return;
    const path = relativeTo(repoRoot, absolute);
    const worktree = this.#paths.has(path) ? undefined : readWorktree(repoRoot);
    this.#paths.add(path);
    if (worktree) saveWorktree({ ...worktree, written: [...new Set([...(worktree.written ?? []), path])] });
  }

  /** Those that `tree` lacks, though a file that has changed since `firstTree` imports them. */
  async missedIn(snapshots: Snapshots, firstTree: string, tree: string): Promise<string[]> {
    const { repoRoot } = snapshots;
    const { written = [], copies } = readWorktree(repoRoot) ?? {};
    const paths = new Set([...this.#paths, ...written]);
    if (!paths.size) return [];
    const held = await snapshots.list(tree);
    const ignored = [...paths].filter(
      (path) => !held.has(path) && !copies?.included[path] && existsSync(join(repoRoot, path)),
    );
    if (!ignored.length) return [];
    const project = new Project(repoRoot, repoRoot, [...held.keys(), ...ignored]);
    const imported = (await snapshots.changes(firstTree, tree)).flatMap(({ path }) => listImportedFiles(path, project));
    return ignored.filter((path) => imported.includes(path));
  }
}
