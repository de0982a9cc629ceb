// Files that git does not bring to a new worktree, and that go there as copies. Paths are from the repository's root.
import { constants, existsSync, realpathSync, statSync } from "node:fs";
import { copyFile, lstat, mkdir, readdir, readFile, readlink, realpath, rm, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { ABSENT, ignoreErrors, statIfExists } from "../util/files.ts";
import { isWithin } from "../util/paths.ts";
import { runGit, splitFields } from "./git.ts";

const INCLUDE_FILE = ".worktreeinclude";

/** By path, how each copy was when it was made. */
export type Copies = Record<string, string>;

export interface WorktreeRoots {
  /** The root of the user's checkout, and of the worktree. */
  checkout: string;
  path: string;
}

/** Those of the paths that git ignores. */
export async function filterIgnored(repoRoot: string, paths: string[]): Promise<string[]> {
  if (!paths.length) return [];
  // "./" keeps a name that starts with a colon from reading as a pattern.
  const input = paths.map((path) => `./${path}\0`).join("");
  const ignored = splitFields(await runGit(repoRoot, ["check-ignore", "-z", "--stdin"], { input, alsoOk: [1] }));
  return ignored.map((path) => path.slice(2));
}

/** The ignored files that .worktreeinclude names. */
export async function listIncludedFiles(checkout: string): Promise<string[]> {
  if (!existsSync(join(checkout, INCLUDE_FILE))) return [];
  const listed = await runGit(checkout, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`]);
  const named = splitFields(listed).map((path) => path.replace(/\/$/, ""));
  return filterIgnored(checkout, named);
}

function stampFile(file: string): string | undefined {
  const stats = statIfExists(file);
  return stats && `${stats.size} ${stats.mtimeMs}`;
}

/** A link that led into the checkout leads to the same place in the worktree, so nothing there loads or writes the user's files. */
async function retargetLink(link: string, { checkout }: WorktreeRoots): Promise<string> {
  const text = await readlink(link);
  const target = resolve(dirname(link), text);
  const real = isAbsolute(text) ? (ignoreErrors(ABSENT, () => realpathSync.native(target)) ?? target) : target;
  const inside = [target, real].find((path) => isWithin(checkout, path));
  return inside ? relative(dirname(link), inside) || "." : target;
}

/** `paths` are files, links or folders of the checkout. */
export async function copyIntoWorktree(folders: WorktreeRoots, paths: string[]): Promise<Copies> {
  const copies: Copies = {};
  const links: string[] = [];
  const resolveBothEnds = (path: string): [string, string] => [join(folders.checkout, path), join(folders.path, path)];
  async function copy(path: string): Promise<void> {
    const [from, to] = resolveBothEnds(path);
    const stats = await lstat(from);
    await mkdir(dirname(to), { recursive: true });
    if (!isWithin(folders.path, await realpath(dirname(to))))
      throw new Error(`${path} would be copied through a link.`);
    if (stats.isDirectory()) for (const name of await readdir(from)) await copy(`${path}/${name}`);
    if (!stats.isFile() && !stats.isSymbolicLink()) return;
    await rm(to, { force: true });
    if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
    else {
      await symlink(await retargetLink(from, folders), to);
      links.push(path);
    }
    copies[path] = stampFile(to) ?? "";
  }
  for (const path of paths) await copy(path);
  // A link whose target did not come along becomes a copy of it, as when .env leads to another ignored file.
  for (const path of links) {
    const [from, to] = resolveBothEnds(path);
    if (existsSync(to) || !ignoreErrors(ABSENT, () => statSync(from))?.isFile()) continue;
    await rm(to);
    await copyFile(from, to);
    copies[path] = stampFile(to) ?? "";
  }
  return copies;
}

/** Whether both exist and hold the same bytes. */
export async function haveSameBytes(one: string, other: string): Promise<boolean> {
  const [these, those] = await Promise.all([one, other].map((file) => readFile(file).catch(() => undefined)));
  return these !== undefined && those !== undefined && these.equals(those);
}

/** The copies that were written to since, and now hold something that the checkout does not. */
export async function listChangedCopies(
  { checkout, path: repoRoot }: WorktreeRoots,
  copies: Copies,
): Promise<string[]> {
  const changed: string[] = [];
  for (const [path, stamp] of Object.entries(copies)) {
    const now = stampFile(join(repoRoot, path));
    if (now && now !== stamp && !(await haveSameBytes(join(repoRoot, path), join(checkout, path)))) changed.push(path);
  }
  return changed;
}
