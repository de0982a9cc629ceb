// Running git. It never blocks the event loop, and a failure is an error: only "there is no repository" is an answer.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { exec } from "../util/exec.ts";

/** Git for Windows understands this name too, and fails on the one that Node gives there. */
export const NO_FILE = "/dev/null";
const TIMEOUT_MS = 10 * 60_000;
/** The agent can write .git/config, and git runs here outside the agent's sandbox, so it may start no program. */
const SAFE_SETTINGS = { "core.fsmonitor": "false", "core.hooksPath": NO_FILE, "core.quotePath": "false" };

export interface GitOptions {
  settings?: Record<string, string>;
  /** Added to the environment. Undefined removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string | Uint8Array;
  /** Exit codes that are answers, as 1 is from a search that finds nothing. */
  alsoOk?: number[];
  failsOnWarning?: boolean;
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
}

function environment({ settings, env }: GitOptions): NodeJS.ProcessEnv {
  const base = { ...process.env, GIT_NO_LAZY_FETCH: "1", ...env } as NodeJS.ProcessEnv;
  // The user may have settings of their own there, such as safe.directory in CI.
  const first = Number(base.GIT_CONFIG_COUNT) || 0;
  const pairs = Object.entries({ ...SAFE_SETTINGS, ...settings });
  const config = pairs.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  const count = String(first + pairs.length);
  return { ...base, ...Object.fromEntries(config), GIT_CONFIG_COUNT: count, LC_ALL: "C", GPG_TTY: undefined };
}

/** An `env` that removes git's inherited variables, such as the GIT_DIR of a hook, except those that `keep` matches. */
export function withoutGitVariables(keep: RegExp): Record<string, undefined> {
  const names = Object.keys(process.env).filter((name) => name.startsWith("GIT_") && !keep.test(name));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** With this `env` the folder alone says which repository is meant. The user's settings still apply. */
export const withoutRepositoryVariables = (): Record<string, undefined> =>
  withoutGitVariables(/^GIT_(CONFIG_|EXEC_PATH|DISCOVERY_)/);

export async function runGit(folder: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { input, signal, alsoOk = [], timeoutMs = TIMEOUT_MS } = options;
  const fail = (cause: string): never => {
    throw new Error(`git ${args.find((arg) => !arg.startsWith("-"))} failed: ${cause}`);
  };
  const { exitCode, timedOut, stdout, stderr } = await exec("git", ["-C", folder, "--no-optional-locks", ...args], {
    // Windows looks for a program in the working directory first.
    cwd: dirname(process.execPath),
    env: environment(options),
    input,
    signal,
    timeoutMs,
  }).catch((error: Error) => fail(error.message));
  if (timedOut) fail(`it had no answer in ${timeoutMs / 1000} s, as when a signer waits for a passphrase`);
  if (exitCode === 0 && !(options.failsOnWarning && stderr.length)) return stdout;
  if (exitCode !== null && alsoOk.includes(exitCode)) return stdout;
  return fail(String(stderr).trim() || `it ended with ${exitCode ?? "a signal"}`);
}

/** The fields of git's `-z` output. */
export const splitFields = (output: Buffer): string[] => String(output).split("\0").filter(Boolean);

/** The root of the checkout that holds the folder. */
export function findRepoRoot(cwd: string): string | undefined {
  if (!existsSync(cwd)) return undefined;
  for (let folder = realpathSync.native(cwd); ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

export interface Repository {
  /** The root of the working tree. */
  repoRoot: string;
  /** The folder that all of the repository's worktrees share, with its objects and info/exclude. */
  commonDir: string;
  hash: "sha1" | "sha256";
}

let isGitRecent = false;

/** Git 2.30 overlooks our safe settings. 2.31 fails to list some ignored files, which a restore could then delete. */
async function requireRecentGit(folder: string): Promise<void> {
  if (isGitRecent) return;
  const version = String(await runGit(folder, ["version"])).trim();
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  isGitRecent = major > 2 || (major === 2 && minor >= 32);
  if (!isGitRecent) throw new Error(`pi-goalpost needs git 2.32 or newer, and this is ${version}.`);
}

/** The repository that holds the folder. One that git cannot read is an error, and so is a git that is too old. */
export async function findRepository(folder: string, options: GitOptions = {}): Promise<Repository | undefined> {
  const { GIT_DIR } = { ...process.env, ...options.env };
  if (!GIT_DIR && !findRepoRoot(folder)) return undefined;
  await requireRecentGit(folder);
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-object-format"];
  const [repoRoot = "", commonDir = "", format] = String(await runGit(folder, args, options)).split("\n");
  return { repoRoot: resolve(repoRoot), commonDir: resolve(commonDir), hash: format === "sha256" ? "sha256" : "sha1" };
}

/** There is no commit before the first, and no branch when HEAD is detached. */
export async function readHead(
  folder: string,
  options: GitOptions = {},
): Promise<{ commit?: string; branch?: string }> {
  const ask = async (...args: string[]): Promise<string[]> =>
    String(await runGit(folder, args, { ...options, alsoOk: [1] })).split("\n");
  const [commit, ref] = await ask("rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD");
  const [branch] = commit && ref ? [ref] : await ask("symbolic-ref", "-q", "HEAD");
  return { commit: commit || undefined, branch: branch?.startsWith("refs/") ? branch : undefined };
}

/** Undefined outside a repository, and in one with no commit. */
export const headCommit = async (folder: string): Promise<string | undefined> =>
  (await findRepository(folder)) && (await readHead(folder)).commit;
