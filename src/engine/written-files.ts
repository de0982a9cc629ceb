// The files that the agent's tools wrote. Tests can pass on one that git ignores, and no commit would hold it.
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { importsOf } from "../suites/imports.ts";
import { Project } from "../suites/project.ts";
import { checkoutOf } from "../workspace/git.ts";
import { isWithin, relativeTo } from "../workspace/paths.ts";
import type { Snapshots } from "../workspace/snapshots.ts";
import { saveWorktree, worktreeAt } from "../workspace/worktrees.ts";

export class WrittenFiles {
  readonly #paths = new Set<string>();

  /** A worktree's record keeps it too, for a later process and for `goalpost remove`. */
  note(cwd: string, file: string): void {
    const [top, absolute] = [checkoutOf(cwd), resolve(realpathSync(cwd), relativeTo(cwd, file))];
    if (!top || !isWithin(top, absolute)) return;
    const path = relativeTo(top, absolute);
    const worktree = this.#paths.has(path) ? undefined : worktreeAt(top);
    this.#paths.add(path);
    if (worktree) saveWorktree({ ...worktree, written: [...new Set([...(worktree.written ?? []), path])] });
  }

  /** Those that `tree` lacks, though a file that has changed since `firstTree` imports them. */
  async missedIn(snapshots: Snapshots, firstTree: string, tree: string): Promise<string[]> {
    const { top } = snapshots;
    const { written = [], copies } = worktreeAt(top) ?? {};
    const paths = new Set([...this.#paths, ...written]);
    if (!paths.size) return [];
    const held = await snapshots.list(tree);
    const ignored = [...paths].filter(
      (path) => !held.has(path) && !copies?.included[path] && existsSync(join(top, path)),
    );
    if (!ignored.length) return [];
    const project = new Project(top, top, [...held.keys(), ...ignored]);
    const imported = (await snapshots.changes(firstTree, tree)).flatMap(({ path }) => importsOf(path, project));
    return ignored.filter((path) => imported.includes(path));
  }
}
