// What is asked of the user's repository. None of these commands writes to it, reads a file's contents or runs a filter.
import { realpathSync } from "node:fs";
import { type GitOptions, type Repository, repositoryAt, runGit, withoutGitVariables } from "../git.ts";
import { recordsOf } from "../paths.ts";

export interface Project extends Repository {
  cwd: string;
  hash: "sha1" | "sha256";
}

/** The working directory alone says which repository is meant. The user's settings still say what is ignored. */
const located = (): GitOptions => ({ env: withoutGitVariables(/^GIT_(CONFIG_|EXEC_PATH|DISCOVERY_)/) });

export async function projectAt(folder: string): Promise<Project | undefined> {
  const cwd = realpathSync.native(folder);
  const repository = await repositoryAt(cwd, located());
  if (!repository) return undefined;
  const format = String(await runGit(cwd, ["rev-parse", "--show-object-format"], located())).trim();
  return { ...repository, cwd, hash: format === "sha256" ? "sha256" : "sha1" };
}

export async function headOf({ top }: Project): Promise<string | undefined> {
  const answer = await runGit(top, ["rev-parse", "--verify", "-q", "HEAD"], { ...located(), alsoOk: [1] });
  return String(answer).trim() || undefined;
}

export async function branchOf({ top }: Project): Promise<string | undefined> {
  return String(await runGit(top, ["symbolic-ref", "-q", "HEAD"], { ...located(), alsoOk: [1] })).trim() || undefined;
}

async function listFiles({ top }: Project, which: string[], signal?: AbortSignal): Promise<string[]> {
  return recordsOf(await runGit(top, ["ls-files", "-z", "--exclude-standard", ...which], { ...located(), signal }));
}

const withoutSlash = (path: string): string => (path.endsWith("/") ? path.slice(0, -1) : path);

/** What git tracks or does not ignore, whether or not it exists, and then `alsoPaths`. A nested repository is one path. */
export async function visiblePaths(project: Project, alsoPaths: string[], signal?: AbortSignal): Promise<string[]> {
  const paths = (await listFiles(project, ["--cached", "--others", "--deduplicate"], signal)).map(withoutSlash);
  return alsoPaths.length ? [...new Set(paths.concat(alsoPaths))] : paths;
}

/** The ignored files that exist. An ignored folder is one path. */
export async function ignoredPaths(project: Project, signal?: AbortSignal): Promise<string[]> {
  const paths = await listFiles(project, ["--others", "--ignored", "--directory"], signal);
  // Git also names a folder that is not ignored itself but holds only ignored files. Those files follow it.
  return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path))).map(withoutSlash);
}
