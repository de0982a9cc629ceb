// Files that git does not bring to a new worktree, and that go there as copies. Paths are from the repository's root.
import { constants, existsSync, realpathSync, statSync } from "node:fs";
import { copyFile, lstat, mkdir, readdir, readFile, readlink, realpath, rm, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { ABSENT, statIfExists, unless } from "../util/files.ts";
import { isWithin } from "../util/paths.ts";
import { runGit, splitFields } from "./git.ts";

const INCLUDE_FILE = ".worktreeinclude";

/** By path, how each copy was when it was made. */
export type Copies = Record<string, string>;

export interface Folders {
  /** The root of the user's checkout, and of the worktree. */
  checkout: string;
  path: string;
}

/** Those of the paths that git ignores. */
export async function ignoredAmong(repoRoot: string, paths: string[]): Promise<string[]> {
  if (!paths.length) return [];
  // "./" keeps a name that starts with a colon from reading as a pattern.
  const input = paths.map((path) => `./${path}\0`).join("");
  const ignored = splitFields(await runGit(repoRoot, ["check-ignore", "-z", "--stdin"], { input, alsoOk: [1] }));
  return ignored.map((path) => path.slice(2));
}

/** The ignored files that .worktreeinclude names. */
export async function includedFiles(checkout: string): Promise<string[]> {
  if (!existsSync(join(checkout, INCLUDE_FILE))) return [];
  const listed = await runGit(checkout, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`]);
  const named = splitFields(listed).map((path) => path.replace(/\/$/, ""));
  return ignoredAmong(checkout, named);
}

function stampOf(file: string): string | undefined {
  const stats = statIfExists(file);
  return stats && `${stats.size} ${stats.mtimeMs}`;
}

/** A link that led into the checkout leads to the same place in the worktree, so nothing there loads or writes the user's files. */
async function retargeted(link: string, { checkout }: Folders): Promise<string> {
  const text = await readlink(link);
  const target = resolve(dirname(link), text);
  const real = isAbsolute(text) ? (unless(ABSENT, () => realpathSync.native(target)) ?? target) : target;
  const inside = [target, real].find((path) => isWithin(checkout, path));
  return inside ? relative(dirname(link), inside) || "." : target;
}

/** `paths` are files, links or folders of the checkout. */
export async function copyInto(folders: Folders, paths: string[]): Promise<Copies> {
  const copies: Copies = {};
  const links: string[] = [];
  const ends = (path: string): [string, string] => [join(folders.checkout, path), join(folders.path, path)];
  async function copy(path: string): Promise<void> {
    const [from, to] = ends(path);
    const stats = await lstat(from);
    await mkdir(dirname(to), { recursive: true });
    if (!isWithin(folders.path, await realpath(dirname(to))))
      throw new Error(`${path} would be copied through a link.`);
    if (stats.isDirectory()) for (const name of await readdir(from)) await copy(`${path}/${name}`);
    if (!stats.isFile() && !stats.isSymbolicLink()) return;
    await rm(to, { force: true });
    if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
    else {
      await symlink(await retargeted(from, folders), to);
      links.push(path);
    }
    copies[path] = stampOf(to) ?? "";
  }
  for (const path of paths) await copy(path);
  // Such as .env as a link to an ignored file that nothing names.
  for (const path of links) {
    const [from, to] = ends(path);
    if (existsSync(to) || !unless(ABSENT, () => statSync(from))?.isFile()) continue;
    await rm(to);
    await copyFile(from, to);
    copies[path] = stampOf(to) ?? "";
  }
  return copies;
}

/** Whether both exist and hold the same bytes. */
export async function haveSameBytes(one: string, other: string): Promise<boolean> {
  const [these, those] = await Promise.all([one, other].map((file) => readFile(file).catch(() => undefined)));
  return these !== undefined && those !== undefined && these.equals(those);
}

/** The copies that were written to since, and now hold something that the checkout does not. */
export async function changedCopies({ checkout, path: repoRoot }: Folders, copies: Copies): Promise<string[]> {
  const changed: string[] = [];
  for (const [path, stamp] of Object.entries(copies)) {
    const now = stampOf(join(repoRoot, path));
    if (now && now !== stamp && !(await haveSameBytes(join(repoRoot, path), join(checkout, path)))) changed.push(path);
  }
  return changed;
}
