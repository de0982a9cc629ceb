// Where git finds its ignore rules, and the files that it exempts from them.
import { lstat, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ifMissing } from "./folders.ts";
import { fieldsOf, runGit } from "./git.ts";
import { NO_REPOSITORY_ENV } from "./ignore-layout.ts";

export interface RepositoryRules {
  /** The user's personal rules and then info/exclude, which is git's order from weak to strong. */
  texts: string[];
  /** Git never ignores what it tracks, whatever the rules say. These paths are relative to the repository's root. */
  trackedButIgnored: string[];
}

/** Comments and blank lines are left out, because the rules are stored in the session. */
async function textOf(path: string): Promise<string> {
  const lines = new TextDecoder().decode(await readFile(path).catch(ifMissing)).split(/\r?\n/);
  return lines.filter((line) => line && !line.startsWith("#")).join("\n");
}

/** Git does not read a .gitignore that is a link. */
export async function gitignoreIn(folder: string): Promise<string> {
  const path = join(folder, ".gitignore");
  return (await lstat(path).catch(ifMissing))?.isFile() ? textOf(path) : "";
}

/** A `.git` that is no repository, as in a fixture, makes its folder none to git either. */
async function isRepositoryRoot(folder: string): Promise<boolean> {
  const dotGit = join(folder, ".git");
  if (!(await lstat(dotGit).catch(ifMissing))) return false;
  return (await runGit(folder, ["rev-parse", "--resolve-git-dir", dotGit], { alsoOk: [128] })).length > 0;
}

/** Undefined unless the folder is the root of a repository. `projectTop` is known to be one. */
export async function repositoryRules(folder: string, projectTop?: string): Promise<RepositoryRules | undefined> {
  if (folder !== projectTop && !(await isRepositoryRoot(folder))) return undefined;
  const env = folder === projectTop ? {} : NO_REPOSITORY_ENV;
  const [personal, exclude, tracked] = await Promise.all([
    runGit(folder, ["config", "--path", "--get", "core.excludesFile"], { env, alsoOk: [1] }),
    runGit(folder, ["rev-parse", "--git-path", "info/exclude"], { env }),
    runGit(folder, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], { env }),
  ]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const files = [personal.length ? String(personal).trim() : usual, String(exclude).trim()].filter(Boolean);
  const texts = await Promise.all(files.map((file) => textOf(resolve(folder, file))));
  return { texts, trackedButIgnored: fieldsOf(tracked) };
}
