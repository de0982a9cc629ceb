// The git config and the hooks that all checkouts of a repository share. A command in a linked worktree writes to them,
// as `lefthook install` or husky's `prepare` does. This file moves such changes to that worktree, and puts the rest back.
import { existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { cp } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { listNames, statIfExists } from "../util/files.ts";
import { isWithin } from "../util/paths.ts";
import { setAccess, writePrivately } from "../util/write.ts";
import { runGit, splitFields } from "./git.ts";

/** A linked worktree: its root, its own git folder, and the git folder that it shares. */
export interface LinkedWorktree {
  repoRoot: string;
  gitDir: string;
  commonDir: string;
}

/** Each key's values, in order. */
type ConfigValues = Record<string, string[]>;
/** `contents` has one character for each byte. */
type HookFile = { contents: string; mode: number } | { link: string };

export interface SharedSetup {
  config: ConfigValues;
  /** By absolute path. */
  hooks: Record<string, HookFile>;
  hookFolders: string[];
}

const HOOKS_PATH = "core.hookspath";
const WORKTREE_CONFIG = "extensions.worktreeconfig";
/** These describe the repository itself, or are written by a `git switch` or `git push` that the user runs meanwhile. */
const ALWAYS_SHARED = /^(branch|extensions)\.|\.repositoryformatversion$/;

const locateSharedConfig = ({ commonDir }: LinkedWorktree): string => join(commonDir, "config");
const locateOwnConfig = ({ gitDir }: LinkedWorktree): string => join(gitDir, "config.worktree");
const locateOwnHooks = ({ gitDir }: LinkedWorktree): string => join(gitDir, "hooks");

/** Undefined in a repository's main checkout. */
export async function findLinkedWorktree(cwd: string): Promise<LinkedWorktree | undefined> {
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
  const [repoRoot = "", gitDir = "", commonDir = ""] = String(await runGit(cwd, args)).split("\n");
  if (gitDir === commonDir) return undefined;
  return { repoRoot: resolve(repoRoot), gitDir: resolve(gitDir), commonDir: resolve(commonDir) };
}

async function readConfig(folder: string, file: string): Promise<ConfigValues> {
  const config: ConfigValues = {};
  if (!existsSync(file)) return config;
  for (const entry of splitFields(await runGit(folder, ["config", "--file", file, "-z", "--list"]))) {
    const [key = "", value = "true"] = entry.split(/\n(.*)/s, 2);
    config[key] = [...(config[key] ?? []), value];
  }
  return config;
}

async function writeConfig(folder: string, file: string, key: string, values: string[] = []): Promise<void> {
  const [first, ...others] = values;
  const config = ["config", "--file", file];
  // git exits 5 if there was nothing to unset.
  if (first === undefined) await runGit(folder, [...config, "--unset-all", "--", key], { alsoOk: [5] });
  else await runGit(folder, [...config, "--replace-all", "--", key, first]);
  for (const value of others) await runGit(folder, [...config, "--add", "--", key, value]);
}

/** The folder whose hooks run when the user commits in the worktree. */
async function findHooksFolder({ repoRoot, commonDir }: LinkedWorktree): Promise<string> {
  const values = splitFields(await runGit(repoRoot, ["config", "-z", "--path", "--get-all", HOOKS_PATH]));
  // The last value is the one with which our own git calls turn the hooks off.
  return resolve(repoRoot, values.at(-2) ?? join(commonDir, "hooks"));
}

function readHooks(folders: string[]): SharedSetup["hooks"] {
  const hooks: SharedSetup["hooks"] = {};
  for (const path of folders.flatMap((folder) => listNames(folder).map((name) => join(folder, name)))) {
    const stats = statIfExists(path);
    if (stats?.isSymbolicLink()) hooks[path] = { link: readlinkSync(path) };
    else if (stats?.isFile()) hooks[path] = { contents: readFileSync(path, "latin1"), mode: stats.mode & 0o777 };
  }
  return hooks;
}

function writeHook(path: string, hook: HookFile | undefined): void {
  if (hook && "contents" in hook) {
    writePrivately(path, Buffer.from(hook.contents, "latin1"));
    setAccess(path, { mode: hook.mode });
    return;
  }
  rmSync(path, { force: true });
  if (hook) symlinkSync(hook.link, path);
}

export async function readSharedSetup(worktree: LinkedWorktree): Promise<SharedSetup> {
  const { repoRoot, gitDir, commonDir } = worktree;
  const folders = new Set([join(commonDir, "hooks"), await findHooksFolder(worktree)]);
  const hookFolders = [...folders].filter((folder) => !isWithin(repoRoot, folder) && !isWithin(gitDir, folder));
  const config = await readConfig(commonDir, locateSharedConfig(worktree));
  return { config, hooks: readHooks(hookFolders), hookFolders };
}

/** pre-commit and lefthook refuse to install while core.hooksPath is set, so a second set-up starts as the first did. */
export async function stopUsingOwnHooks(worktree: LinkedWorktree): Promise<void> {
  if ((await findHooksFolder(worktree)) === locateOwnHooks(worktree))
    await writeConfig(worktree.commonDir, locateOwnConfig(worktree), HOOKS_PATH);
}

/** As git-worktree(1) requires, the keys that are about the main checkout alone go to its own config first. */
async function allowOwnConfig(worktree: LinkedWorktree): Promise<void> {
  const { commonDir } = worktree;
  const file = locateSharedConfig(worktree);
  const shared = await readConfig(commonDir, file);
  if (shared[WORKTREE_CONFIG]?.at(-1) === "true") return;
  const mainKeys = ["core.worktree", "core.bare"].filter((key) => shared[key] && shared[key].at(-1) !== "false");
  for (const key of mainKeys) await writeConfig(commonDir, join(commonDir, "config.worktree"), key, shared[key]);
  await writeConfig(commonDir, file, "extensions.worktreeConfig", ["true"]);
  for (const key of mainKeys) await writeConfig(commonDir, file, key);
}

function listChangedKeys(before: object, after: object): string[] {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].filter((key) => !isDeepStrictEqual(Reflect.get(before, key), Reflect.get(after, key)));
}

async function giveToWorktree(worktree: LinkedWorktree, config: ConfigValues, changedHooks: string[]): Promise<void> {
  const own = { ...config };
  const hooksFolder = await findHooksFolder(worktree);
  if (changedHooks.some((path) => isWithin(hooksFolder, path))) {
    const ownHooks = locateOwnHooks(worktree);
    rmSync(ownHooks, { recursive: true, force: true });
    mkdirSync(ownHooks);
    if (existsSync(hooksFolder)) await cp(`${hooksFolder}/.`, ownHooks, { recursive: true });
    own[HOOKS_PATH] = [ownHooks];
  }
  if (!Object.keys(own).length) return;
  await allowOwnConfig(worktree);
  for (const [key, values] of Object.entries(own))
    await writeConfig(worktree.commonDir, locateOwnConfig(worktree), key, values);
}

/** How things are now, and the config keys and hook files that differ from before. */
interface SharedChanges extends Pick<SharedSetup, "config" | "hooks"> {
  keys: string[];
  hookFiles: string[];
}

async function findChanges(worktree: LinkedWorktree, before: SharedSetup): Promise<SharedChanges> {
  const config = await readConfig(worktree.commonDir, locateSharedConfig(worktree));
  const hooks = readHooks(before.hookFolders);
  // A remote that was added takes nothing away from the checkout.
  const isNewRemote = (key: string): boolean => /^remote\..+\./.test(key) && !before.config[key];
  const keys = listChangedKeys(before.config, config).filter((key) => !ALWAYS_SHARED.test(key) && !isNewRemote(key));
  return { config, hooks, keys, hookFiles: listChangedKeys(before.hooks, hooks) };
}

async function putBack(
  worktree: LinkedWorktree,
  before: SharedSetup,
  keys: string[],
  hookFiles: string[],
): Promise<void> {
  for (const key of keys) await writeConfig(worktree.commonDir, locateSharedConfig(worktree), key, before.config[key]);
  for (const path of hookFiles) writeHook(path, before.hooks[path]);
}

/**
 * Make what has changed since `before` apply to the worktree alone, in the files that `isFromWorktree` accepts. Returns
 * the keys and hook files that were put back.
 */
export async function moveChangesToWorktree(
  worktree: LinkedWorktree,
  before: SharedSetup,
  isFromWorktree: (file: string) => boolean = () => true,
): Promise<string[]> {
  const changes = await findChanges(worktree, before);
  const keys = isFromWorktree(locateSharedConfig(worktree)) ? changes.keys : [];
  const hookFiles = changes.hookFiles.filter(isFromWorktree);
  try {
    const changed = Object.entries(changes.config).filter(([key]) => keys.includes(key));
    if (existsSync(worktree.gitDir) && existsSync(worktree.repoRoot))
      await giveToWorktree(worktree, Object.fromEntries(changed), hookFiles);
  } finally {
    await putBack(worktree, before, keys, hookFiles);
  }
  return [...keys, ...hookFiles];
}

function namesWorktree({ repoRoot }: LinkedWorktree, value: string[] | HookFile = []): boolean {
  const [, ...endings] = Object.values(value).join("\n").split(repoRoot);
  // The path of another worktree may start with this one's.
  return endings.some((ending) => !/^[\p{L}\p{N}_.-]/u.test(ending));
}

/**
 * Put back the changes since `before` that make the checkout depend on the worktree, and return their names. Any other
 * change may be the user's own, and stays.
 */
export async function undoReferencesToWorktree(worktree: LinkedWorktree, before: SharedSetup): Promise<string[]> {
  const changes = await findChanges(worktree, before);
  const { config, hooks } = changes;
  // Husky sets a relative path, and makes that folder only where it is installed.
  const isOnlyInWorktree = (folder = ""): boolean =>
    existsSync(resolve(worktree.repoRoot, folder)) && !existsSync(resolve(dirname(worktree.commonDir), folder));
  const keys = changes.keys.filter(
    (key) => namesWorktree(worktree, config[key]) || (key === HOOKS_PATH && isOnlyInWorktree(config[key]?.at(-1))),
  );
  // An installer also renames the hooks that it replaces, so the files go back together.
  const hookFiles = changes.hookFiles.some((path) => namesWorktree(worktree, hooks[path])) ? changes.hookFiles : [];
  await putBack(worktree, before, keys, hookFiles);
  return [...keys, ...hookFiles];
}

/** The shared config keys and hook files that name the worktree, and would break without it. */
export async function listSharedReferences(worktree: LinkedWorktree): Promise<string[]> {
  const { config, hooks } = await readSharedSetup(worktree);
  const values = [...Object.entries(config), ...Object.entries(hooks)];
  return values.filter(([, value]) => namesWorktree(worktree, value)).map(([name]) => name);
}
