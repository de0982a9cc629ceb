// A goal's store is a bare git repository with no refs. Git only reads it, and every file is written by a
// rename, so it needs no lock: two processes can share it, and a killed one leaves nothing in the way.
import { mkdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type GitOptions, NO_FILE, runGit, withoutGitVariables } from "../git/git.ts";
import { readTextIfExists, realPathIfExists } from "../util/files.ts";
import { isAtOrBelow, isProjectPath, relativeTo } from "../util/paths.ts";
import { isDraft, writePrivately } from "../util/write.ts";
import { type Checkout, headOf } from "./project.ts";

export interface Store {
  folder: string;
  project: Checkout;
  /** A test for the files that no capture holds and nothing here touches, as they are at this moment. */
  ownFileTest(): (path: string) => boolean;
  /** Tells the user of files that an overlay could not put back. */
  warn?: ((text: string) => void) | undefined;
}

/** A test for the given files, all in the given folders, and our drafts. A link counts, and so does what it leads to. */
export function ownFileTest(repoRoot: string, absolutePaths: string[]): (path: string) => boolean {
  const spellings = absolutePaths
    .map((path) => resolve(path))
    .flatMap((path) => [realPathIfExists(path), join(realPathIfExists(dirname(path)), basename(path))]);
  const own = [...new Set(spellings.map((path) => relativeTo(repoRoot, path)).filter(isProjectPath))];
  return (path) => isDraft(path) || own.some((folder) => isAtOrBelow(folder, path));
}

/** Holds the number of bytes stored. Every capture writes it, so its mtime is the time of the last. */
export const USAGE_FILE = "stored-bytes";

const CONFIG = {
  sha1: "[core]\nbare = true\nrepositoryFormatVersion = 0\n",
  sha256: "[core]\nbare = true\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n",
};

/** Make whatever is missing of the store. Returns the commit that HEAD was at when it was made, or "". */
export async function ensureStore({ folder, project }: Store): Promise<string> {
  const base = readTextIfExists(join(folder, "base")) ?? (await headOf(project)).commit ?? "";
  const files = {
    base,
    config: CONFIG[project.hash],
    HEAD: "ref: refs/heads/none\n",
    "objects/info/alternates": `${join(project.commonDir, "objects")}\n`,
  };
  mkdirSync(join(folder, "refs"), { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(files))
    if (readTextIfExists(join(folder, name)) !== text) writePrivately(join(folder, name), text);
  return base;
}

export function damaged({ folder }: Store, detail: string, cause?: unknown): Error {
  return new Error(`The snapshot store at ${folder} is lost or damaged (${detail}).`, { cause });
}

/** Ids come from the session's file, and git would take other text as an option or an expression. */
export function checkedId(id: string): string {
  if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id))
    throw new Error(`${JSON.stringify(id)} is not an id in a snapshot store.`);
  return id;
}

/** Run a git command that reads the store, free of the user's settings and attributes. */
export async function readStore(store: Store, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const env = {
    ...withoutGitVariables(/^GIT_EXEC_PATH$/),
    GIT_DIR: ".",
    GIT_CONFIG_GLOBAL: NO_FILE,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
  };
  try {
    return await runGit(store.folder, args, { ...options, env, settings: { "core.attributesFile": NO_FILE } });
  } catch (error) {
    // Only a git that ran and gave up says anything about the store.
    const { message, cause } = error as Error & { cause?: { code?: unknown } };
    throw typeof cause?.code === "number" ? damaged(store, message, error) : error;
  }
}
