// Running git. It never blocks the event loop, and a failure is an error: only "there is no repository" is an answer.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type ExecResult, exec } from "../util/exec.ts";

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
  /** Fail if git prints anything to stderr. */
  failsOnWarning?: boolean;
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
}

export class GitError extends Error {
  /** Null if git was killed. */
  readonly exitCode: number | null;
  readonly timedOut: boolean;

  constructor(message: string, { exitCode, timedOut }: ExecResult) {
    super(message);
    this.exitCode = exitCode;
    this.timedOut = timedOut;
  }
}

function buildEnvironment(options: GitOptions): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = { ...process.env, GIT_NO_LAZY_FETCH: "1", ...options.env };
  // The user may have settings of their own in these variables, such as safe.directory in CI. Ours come after them.
  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of Object.entries({ ...SAFE_SETTINGS, ...options.settings })) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count}`] = value;
    count++;
  }
  return { ...env, GIT_CONFIG_COUNT: String(count), LC_ALL: "C", GPG_TTY: undefined };
}

/** An `env` that removes git's inherited variables, such as the GIT_DIR of a hook, except those that `keep` matches. */
export function withoutGitVariables(keep: RegExp): Record<string, undefined> {
  const names = Object.keys(process.env).filter((name) => name.startsWith("GIT_") && !keep.test(name));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** With this `env` the folder alone says which repository is meant. The user's settings still apply. */
export const withoutRepositoryVariables = (): Record<string, undefined> =>
  withoutGitVariables(/^GIT_(CONFIG_|EXEC_PATH|DISCOVERY_)/);

/** The commands of ours that write no index, ref or commit, and so can start no hook. */
const READING_COMMAND =
  /^(config|version|var|rev-\w+|ls-\w+|check-[\w-]+|for-each-ref|log|remote|cat-file|hash-object|merge-base|status)$/;

/** From git 2.54 a hook can be a setting, for which core.hooksPath does not count. Each is turned off by its name. */
async function disableConfiguredHooks(folder: string, { env }: GitOptions): Promise<Record<string, string>> {
  // A snapshot store reads no config but its own.
  if (env?.GIT_CONFIG_GLOBAL === NO_FILE) return {};
  const args = ["config", "-z", "--name-only", "--get-regexp", "^hook\\..+\\.event$"];
  const keys = splitFields(await runGit(folder, args, { env, alsoOk: [1] }));
  // An empty value clears the hook's list of events.
  return Object.fromEntries(keys.map((key) => [key, ""]));
}

export async function runGit(folder: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { input, signal, alsoOk = [], timeoutMs = TIMEOUT_MS } = options;
  const command = args.find((arg) => !arg.startsWith("-")) ?? "version";
  const failed = `git ${command} failed`;
  const disabledHooks = READING_COMMAND.test(command) ? {} : await disableConfiguredHooks(folder, options);
  const result = await exec("git", ["-C", folder, "--no-optional-locks", ...args], {
    // Windows looks for a program in the working directory first.
    cwd: dirname(process.execPath),
    env: buildEnvironment({ ...options, settings: { ...options.settings, ...disabledHooks } }),
    input,
    signal,
    timeoutMs,
  }).catch((error: Error) => {
    throw new Error(`${failed}: ${error.message}`, { cause: error });
  });
  const { exitCode, timedOut, stdout, stderr } = result;
  if (timedOut) {
    const likelyCause = args[0]?.startsWith("commit") ? ", as when a signer waits for a passphrase" : "";
    throw new GitError(`${failed}: it had no answer in ${timeoutMs / 1000} s${likelyCause}`, result);
  }
  const isAnswer = exitCode !== null && [0, ...alsoOk].includes(exitCode);
  const hasFatalWarning = options.failsOnWarning && stderr.length > 0;
  if (isAnswer && !hasFatalWarning) return stdout;
  const cause = String(stderr).trim() || `it ended with ${exitCode ?? "a signal"}`;
  throw new GitError(`${failed}: ${cause}`, result);
}

/** Git's answer as text, which is empty if it found nothing. */
export async function askGit(folder: string, ...args: string[]): Promise<string> {
  return String(await runGit(folder, args, { alsoOk: [1] })).replace(/\n$/, "");
}

/** The settings whose names match the regular expression. */
export async function readSettings(folder: string, pattern: string): Promise<Record<string, string>> {
  const entries = splitFields(await runGit(folder, ["config", "-z", "--get-regexp", pattern], { alsoOk: [1] }));
  // The first line of each is its name.
  return Object.fromEntries(entries.map((entry) => entry.split(/\n(.*)/s, 2)));
}

/** The submodules in the index of the checkout with this root, whether or not they are checked out. */
export async function listSubmodules(repoRoot: string): Promise<{ path: string; commit: string }[]> {
  return splitFields(await runGit(repoRoot, ["ls-files", "-z", "--stage"])).flatMap((line) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.*)$/s.exec(line) ?? [];
    return commit && path ? [{ path, commit }] : [];
  });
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
  /** The folder that is this checkout's own, with its HEAD and its index. */
  gitDir: string;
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
  const questions = ["--show-toplevel", "--git-common-dir", "--git-dir", "--show-object-format"];
  const answers = await runGit(folder, ["rev-parse", "--path-format=absolute", ...questions], options);
  const [repoRoot = "", commonDir = "", gitDir = "", format] = String(answers).split("\n");
  const hash = format === "sha256" ? "sha256" : "sha1";
  return { repoRoot: resolve(repoRoot), commonDir: resolve(commonDir), gitDir: resolve(gitDir), hash };
}

export interface Head {
  /** Undefined before the first commit. */
  commit: string | undefined;
  /** Such as "refs/heads/main". Undefined when HEAD is detached. */
  branch: string | undefined;
}

export async function readHead(folder: string, options: GitOptions = {}): Promise<Head> {
  const askForLines = async (...args: string[]): Promise<string[]> =>
    String(await runGit(folder, args, { ...options, alsoOk: [1] })).split("\n");
  const [commit, ref] = await askForLines("rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD");
  // Before the first commit, rev-parse does not name the branch either.
  const [branch] = commit && ref ? [ref] : await askForLines("symbolic-ref", "-q", "HEAD");
  return { commit: commit || undefined, branch: branch?.startsWith("refs/") ? branch : undefined };
}

/** Undefined outside a repository, and in one with no commit. */
export async function findHeadCommit(folder: string): Promise<string | undefined> {
  if (!(await findRepository(folder))) return undefined;
  return (await readHead(folder)).commit;
}
