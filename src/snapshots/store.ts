// A goal's store: a private, bare git repository with no refs, which shares nothing with the store of another goal.
// It borrows the contents of the commit that the goal began at from the user's repository, and copies only the rest.
import { createHash } from "node:crypto";
import { chmodSync, closeSync, fsyncSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { inflateSync } from "node:zlib";
import { GitError, type GitOptions, NO_FILE, runGit, withoutGitVariables } from "../git/git.ts";
import { ABSENT, ignoreErrors, listNames, readTextIfExists, realPathIfExists, statIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { isAtOrBelow, isProjectPath, relativeTo } from "../util/paths.ts";
import { isDraft, writePrivately } from "../util/write.ts";
import { readCheckoutHead, type SnapshotProject } from "./project.ts";

export interface Store {
  folder: string;
  project: SnapshotProject;
  /** Returns a test for pi's own files as they are at this moment. No snapshot holds them and no restore touches them. */
  makeOwnFileTest(): (path: string) => boolean;
  /** Tells the user of files that could not be restored after a swap. */
  warn?: ((text: string) => void) | undefined;
  /** Submodules cannot be swapped. While a commit's files are in place, a capture records these commits for them. */
  swappedSubmodules?: Map<string, string | undefined> | undefined;
}

/** Holds the number of bytes copied so far. Every capture writes it, so its mtime is the time of the last one. */
export const USAGE_FILE = "stored-bytes";
/** The git index of the last capture. It only saves time, and may be deleted at any moment. */
export const INDEX_FILE = "capture-index";
/**
 * New objects are written to this folder, which has no alternates. If git could see the user's objects while it writes,
 * it would not copy one that is there, though the user may prune it later, and it would touch that file.
 */
const OWN_OBJECTS = "own-objects";
/** Up to release 1.2, the objects were written to git's usual folder. */
const OBJECT_FOLDERS = [OWN_OBJECTS, "objects"];

const CONFIG = {
  sha1: "[core]\nbare = true\nrepositoryFormatVersion = 0\n",
  sha256: "[core]\nbare = true\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n",
};
/** These override the project's .gitattributes, so that the bytes of a file are stored as they are. */
const NO_CONVERSION = "* -text !eol -ident -filter !working-tree-encoding\n";

/** Make whatever is missing of the store. Returns the commit that it borrows from, or "" if there was none. */
export async function ensureStore({ folder, project }: Store): Promise<string> {
  const base = readTextIfExists(join(folder, "base")) ?? (await readCheckoutHead(project)).commit ?? "";
  const files = {
    base,
    config: CONFIG[project.hash],
    HEAD: "ref: refs/heads/none\n",
    "info/attributes": NO_CONVERSION,
    "objects/info/alternates": `../${OWN_OBJECTS}\n${join(project.commonDir, "objects")}\n`,
  };
  for (const name of ["refs", OWN_OBJECTS]) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(files)) {
    if (readTextIfExists(join(folder, name)) !== text) writePrivately(join(folder, name), text);
  }
  return base;
}

/** A test for the given files, for all that is in the given folders, and for our drafts. A link counts with its target. */
export function makeOwnFileTest(repoRoot: string, absolutePaths: string[]): (path: string) => boolean {
  const spellings = absolutePaths
    .map((path) => resolve(path))
    .flatMap((path) => [realPathIfExists(path), join(realPathIfExists(dirname(path)), basename(path))]);
  const own = [...new Set(spellings.map((path) => relativeTo(repoRoot, path)).filter(isProjectPath))];
  return (path) => isDraft(path) || own.some((folder) => isAtOrBelow(folder, path));
}

/** Ids come from the session's file, and git would take other text as an option or an expression. */
export function requireObjectId(id: string): string {
  if (/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id)) return id;
  throw new Error(`${JSON.stringify(id)} is not an id in a snapshot store.`);
}

/** Run git on the store, free of the user's settings, attributes and filters. */
function runInStore(store: Store, cwd: string, args: string[], options: GitOptions): Promise<Buffer> {
  const env = {
    ...withoutGitVariables(/^GIT_EXEC_PATH$/),
    GIT_DIR: store.folder,
    GIT_CONFIG_GLOBAL: NO_FILE,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    ...options.env,
  };
  return runGit(cwd, args, { ...options, env, settings: { "core.attributesFile": NO_FILE, ...options.settings } });
}

/** Run a git command that reads the store. It sees the user's objects too. */
export async function readStore(store: Store, args: string[], options: GitOptions = {}): Promise<Buffer> {
  try {
    return await runInStore(store, store.folder, args, options);
  } catch (error) {
    // Only a git that ran and gave up says anything about the store.
    if (error instanceof GitError && error.exitCode !== null) return reportDamage(store, error.message);
    throw error;
  }
}

/** Run a git command that writes to the store. It sees the project's files, and none of the user's objects. */
export function writeStore(store: Store, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { repoRoot } = store.project;
  const env = { GIT_WORK_TREE: repoRoot, GIT_OBJECT_DIRECTORY: join(store.folder, OWN_OBJECTS), ...options.env };
  const settings = {
    // Git would put a large file in a pack, and the functions below expect each object in a file of its own.
    "core.bigFileThreshold": "2g",
    // Git would refuse names that are only dangerous on another file system.
    "core.protectNTFS": "false",
    "core.protectHFS": "false",
  };
  return runInStore(store, repoRoot, args, { ...options, env, settings });
}

/** Store the data, and return its id. */
export async function writeBlob(store: Store, data: string | Uint8Array): Promise<string> {
  const id = hashBlob(store, Buffer.from(data));
  if (!hasOwnCopy(store, id)) await writeStore(store, ["hash-object", "-w", "--stdin"], { input: data });
  return id;
}

/** The id that git gives these contents. It is synchronous, so that nothing comes between a file's check and its write. */
export function hashBlob(store: Store, data: Uint8Array): string {
  return createHash(store.project.hash).update(`blob ${data.length}\0`).update(data).digest("hex");
}

/** The store's own files for the object. There are none if it is borrowed or lost. */
function findObjectFiles(store: Store, id: string): string[] {
  const files = OBJECT_FOLDERS.map((folder) => join(store.folder, folder, id.slice(0, 2), id.slice(2)));
  return files.filter((file) => statIfExists(file));
}

export const hasOwnCopy = (store: Store, id: string): boolean => findObjectFiles(store, id).length > 0;

/** Make the store's copy of an object, if it has one, outlast a power cut. */
export function flushObject(store: Store, id: string): void {
  for (const file of findObjectFiles(store, id)) {
    // Git makes its objects read-only, and Windows flushes only a file that is open for writing.
    chmodSync(file, 0o600);
    const descriptor = openSync(file, "r+");
    try {
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }
}

/** Git never writes an object again while there is a file with its name, so a corrupt one has to go first. */
async function deleteCorruptObjects(folder: string): Promise<void> {
  const prefixes = listNames(folder).filter((name) => /^[0-9a-f]{2}$/.test(name));
  const ids = prefixes.flatMap((prefix) => listNames(join(folder, prefix)).map((rest) => prefix + rest));
  await paced(ids, (id) => {
    // Any other name is a file that git is still writing.
    if (!/^[0-9a-f]+$/.test(id)) return;
    const file = join(folder, id.slice(0, 2), id.slice(2));
    const object = ignoreErrors([...ABSENT, "Z_BUF_ERROR", "Z_DATA_ERROR"], () => inflateSync(readFileSync(file)));
    const algorithm = id.length === 64 ? "sha256" : "sha1";
    const isIntact = object !== undefined && createHash(algorithm).update(object).digest("hex") === id;
    if (!isIntact) rmSync(file, { force: true });
  });
}

/** Throw an error that names the store, after clearing the way for the next capture to store every file again. */
export async function reportDamage(store: Store, detail: string): Promise<never> {
  try {
    rmSync(join(store.folder, INDEX_FILE), { force: true });
    for (const name of OBJECT_FOLDERS) await deleteCorruptObjects(join(store.folder, name));
  } catch {
    // The damage matters more to the user than why it could not be repaired.
  }
  throw new Error(`The snapshot store at ${store.folder} is lost or damaged (${detail}).`);
}
