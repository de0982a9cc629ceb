// What is asked of the user's repository. None of these commands writes to it, reads a file's contents or runs a filter.
import { realpathSync } from "node:fs";
import {
  findRepository,
  type GitOptions,
  type Repository,
  readHead,
  runGit,
  withoutRepositoryVariables,
} from "../git/git.ts";
import { isSpelledSo } from "../util/files.ts";
import { splitPaths } from "../util/paths.ts";

/** The repository, and the real path of the folder in it where pi works. */
export interface Checkout extends Repository {
  cwd: string;
}

const located = (): GitOptions => ({ env: withoutRepositoryVariables() });

export async function projectAt(folder: string): Promise<Checkout | undefined> {
  const cwd = realpathSync.native(folder);
  const repository = await findRepository(cwd, located());
  return repository && { ...repository, cwd };
}

export const headOf = ({ repoRoot }: Repository): ReturnType<typeof readHead> => readHead(repoRoot, located());

async function lsFiles({ repoRoot }: Repository, which: string[], signal?: AbortSignal): Promise<string[]> {
  return splitPaths(
    await runGit(repoRoot, ["ls-files", "-z", "--exclude-standard", ...which], { ...located(), signal }),
  );
}

const withoutSlash = (path: string): string => (path.endsWith("/") ? path.slice(0, -1) : path);

/** What git tracks or does not ignore, whether or not it exists, and then `alsoPaths`. A nested repository is one path. */
export async function visiblePaths(project: Repository, alsoPaths: string[], signal?: AbortSignal): Promise<string[]> {
  const paths = (await lsFiles(project, ["--cached", "--others", "--deduplicate"], signal)).map(withoutSlash);
  if (!alsoPaths.length) return paths;
  // After a rename that changed only case, one file may be here under both names.
  const spellings = Map.groupBy(new Set(paths.concat(alsoPaths)), (path) => path.toLowerCase());
  return [...spellings.values()].flatMap((twins) =>
    twins.length > 1 && twins[0]?.isWellFormed() ? twins.filter((path) => isSpelledSo(project.repoRoot, path)) : twins,
  );
}

/** The ignored files that exist. An ignored folder is one path. */
export async function ignoredPaths(project: Repository, signal?: AbortSignal): Promise<string[]> {
  const paths = await lsFiles(project, ["--others", "--ignored", "--directory"], signal);
  // Git also names a folder that is not ignored itself but holds only ignored files. Those files follow it.
  return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path))).map(withoutSlash);
}
