// Where git finds its ignore rules, and the files that it exempts from them.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readTextIfExists, statIfExists } from "../util/files.ts";
import { runGit, splitFields, withoutRepositoryVariables } from "./git.ts";

export interface RepositoryRules {
  /** The user's personal rules and then info/exclude, which is git's order from weak to strong. */
  texts: string[];
  /** Git never ignores what it tracks, whatever the rules say. These paths are relative to the repository's root. */
  trackedButIgnored: string[];
}

/** Comments and blank lines are left out, because the rules are stored in the session. */
function rulesIn(path: string): string {
  const lines = (readTextIfExists(path) ?? "").replace(/^\uFEFF/, "").split(/\r?\n/);
  return lines.filter((line) => line && !line.startsWith("#")).join("\n");
}

/** Git does not read a .gitignore that is a link. */
export function gitignoreIn(folder: string): string {
  const path = join(folder, ".gitignore");
  return statIfExists(path)?.isFile() ? rulesIn(path) : "";
}

/** A `.git` that is no repository, as in a fixture, makes its folder none to git either. */
async function isRepositoryRoot(folder: string): Promise<boolean> {
  const dotGit = join(folder, ".git");
  if (!statIfExists(dotGit)) return false;
  return (await runGit(folder, ["rev-parse", "--resolve-git-dir", dotGit], { alsoOk: [128] })).length > 0;
}

/** Undefined unless the folder is the root of a repository. `projectTop` is known to be one. */
export async function repositoryRules(folder: string, projectTop?: string): Promise<RepositoryRules | undefined> {
  if (folder !== projectTop && !(await isRepositoryRoot(folder))) return undefined;
  const env = folder === projectTop ? {} : withoutRepositoryVariables();
  const [personal, exclude, tracked] = await Promise.all([
    runGit(folder, ["config", "--path", "--get", "core.excludesFile"], { env, alsoOk: [1] }),
    runGit(folder, ["rev-parse", "--git-path", "info/exclude"], { env }),
    runGit(folder, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], { env }),
  ]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const files = [personal.length ? String(personal).trim() : usual, String(exclude).trim()].filter(Boolean);
  const texts = files.map((file) => rulesIn(resolve(folder, file)));
  return { texts, trackedButIgnored: splitFields(tracked) };
}
