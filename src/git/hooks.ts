// The repository's commit hooks: which there are, what they are made of, and the command that runs one.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ABSENT, ignoreErrors, listNames, realPathIfExists } from "../util/files.ts";
import { isWithin, relativeTo } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { askGit, readSettings, runGit, splitFields } from "./git.ts";

/** In the order in which `git commit` runs them. */
export const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
export type HookName = (typeof COMMIT_HOOKS)[number];

/** These play no part in a commit's verdict, and Git LFS installs some of them whenever it runs. */
const UNRELATED_FILE = /^(post-|pre-push)|\.sample$/;

/** The files from which the usual hook managers take their commands. */
const MANAGER_CONFIG =
  /(^|\/)(\.husky\/|\.?lefthook[./-]|\.pre-commit-config\.|\.(lintstaged|commitlint)rc|(lint-staged|commitlint)\.config\.)/;

export interface InstalledHooks {
  /** Those that a commit would run. */
  names: HookName[];
  folder: string;
  /** core.hooksPath names a folder of this checkout that is not there, as before husky's `prepare` has run. */
  awaitsInstall: boolean;
  /** The files of the hooks that git tracks or would track, from the repository's root. */
  projectFiles: string[];
  /** All else that the hooks are made of, which no diff shows: a digest for each file or setting, by its name. */
  digests: Record<string, string>;
}

const digest = (data: string | Buffer): string => createHash("sha256").update(data).digest("hex");

/** Every git call of ours sets core.hooksPath in its environment, so that last value is passed over. */
async function findHooksFolder(repoRoot: string): Promise<string> {
  const values = String(await runGit(repoRoot, ["config", "-z", "--type=path", "--get-all", "core.hooksPath"]));
  const configured = values.split("\0").at(-3);
  if (configured) return resolve(repoRoot, configured);
  return join(await askGit(repoRoot, "rev-parse", "--path-format=absolute", "--git-common-dir"), "hooks");
}

async function listProjectFiles(repoRoot: string, files: string[]): Promise<string[]> {
  const paths = files.filter((file) => isWithin(repoRoot, file)).map((file) => relativeTo(repoRoot, file));
  if (!paths.length) return [];
  const args = ["--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
  return splitFields(await runGit(repoRoot, [...args, ...paths]));
}

export async function readInstalledHooks(repoRoot: string): Promise<InstalledHooks> {
  const [folder, settings] = await Promise.all([findHooksFolder(repoRoot), readSettings(repoRoot, "^hook\\.")]);
  const files = listNames(folder).flatMap((name) => {
    const stats = ignoreErrors(ABSENT, () => statSync(join(folder, name)));
    if (!stats?.isFile() || UNRELATED_FILE.test(name)) return [];
    const isExecutable = process.platform === "win32" || (stats.mode & 0o111) !== 0;
    return [{ name, isExecutable, target: realPathIfExists(join(folder, name)) }];
  });
  const projectFiles = await listProjectFiles(
    repoRoot,
    files.map(({ target }) => target),
  );

  const digests: Record<string, string> = { "core.hooksPath": digest(folder) };
  for (const [key, value] of Object.entries(settings)) digests[key] = digest(value ?? "");
  for (const { name, isExecutable, target } of files) {
    const file = join(folder, name);
    const shownAs = isWithin(repoRoot, file) ? relativeTo(repoRoot, file) : file;
    if (projectFiles.includes(shownAs)) continue;
    const isLinkToProjectFile = projectFiles.includes(relativeTo(repoRoot, target));
    digests[shownAs] = isLinkToProjectFile ? digest(target) : `${digest(readFileSync(target))} ${isExecutable}`;
  }

  // A setting can name several events, of which `settings` has only the last.
  const events = (await askGit(repoRoot, "config", "--get-regexp", "^hook\\..*\\.event$")).split(/\s/);
  const hasFile = (hook: HookName): boolean => files.some(({ name, isExecutable }) => name === hook && isExecutable);
  const names = COMMIT_HOOKS.filter((hook) => hasFile(hook) || events.includes(hook));
  const awaitsInstall = isWithin(repoRoot, folder) && !isWithin(join(repoRoot, ".git"), folder) && !existsSync(folder);
  return { names, folder, awaitsInstall, projectFiles, digests };
}

/** The names that were added, removed or changed. */
export function compareDigests(before: InstalledHooks["digests"], after: InstalledHooks["digests"]): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
}

/** The name under which lint-staged and lefthook keep their own copy of the changes while they run. */
const MANAGER_BACKUP = /lint-staged automatic backup|lefthook auto backup/;

/** The commits of the stash's entries, newest first. */
export async function listStashes(repoRoot: string): Promise<{ commit: string; parent: string; subject: string }[]> {
  const lines = splitFields(await runGit(repoRoot, ["stash", "list", "-z", "--format=%H%n%P%n%gs"]));
  return lines.map((line) => {
    const [commit = "", parents = "", subject = ""] = line.split("\n");
    return { commit, parent: parents.split(" ")[0] ?? "", subject };
  });
}

/** Drop the backup that a manager made on `head` and could not drop itself. `known` are the entries from before it ran. */
export async function dropManagerBackup(repoRoot: string, head: string | undefined, known: string[]): Promise<void> {
  const [newest] = await listStashes(repoRoot);
  if (!newest || known.includes(newest.commit) || newest.parent !== head) return;
  if (MANAGER_BACKUP.test(newest.subject)) await runGit(repoRoot, ["stash", "drop", "-q"]);
}

export const isManagerConfig = (path: string): boolean => MANAGER_CONFIG.test(path);

/** The keys of package.json from which those managers take their commands. */
export const MANAGER_PACKAGE_KEYS = ["lint-staged", "commitlint", "simple-git-hooks", "husky"];

/** The file in which git hands a message to the hooks. Some of them look for it there by themselves. */
export async function findMessageFile(repoRoot: string): Promise<string> {
  return askGit(repoRoot, "rev-parse", "--path-format=absolute", "--git-path", "COMMIT_EDITMSG");
}

/** The shell command that runs a hook as `git commit -F` would, with no input for it to read. */
export async function formatHookCommand(
  repoRoot: string,
  { folder }: InstalledHooks,
  name: HookName,
  messageFile: string,
): Promise<string> {
  const args = { "pre-commit": [], "prepare-commit-msg": [messageFile, "message"], "commit-msg": [messageFile] }[name];
  // Git before 2.36 has no such command, and there a hook is only a file.
  const hasHookCommand = (await askGit(repoRoot, "--list-cmds=builtins")).split("\n").includes("hook");
  const program = hasHookCommand ? ["git", "hook", "run", "--ignore-missing", name, "--"] : [join(folder, name)];
  const hook = [...program, ...args].map(shellQuote).join(" ");
  // If pi is killed, the second cat goes on reading, so the hook can finish and put back what it has stashed.
  return `cd ${shellQuote(repoRoot)} && GIT_EDITOR=: ${hook} </dev/null > >(cat || cat >/dev/null) 2>&1`;
}
