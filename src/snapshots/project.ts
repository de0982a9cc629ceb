// What snapshots ask of the user's repository. No command here writes to it, reads a file's contents or runs a filter.
import { realpathSync } from "node:fs";
import {
  findRepository,
  type Head,
  type Repository,
  readHead,
  runGit,
  withoutRepositoryVariables,
} from "../git/git.ts";
import { isSpelledSo } from "../util/files.ts";
import { splitPaths } from "../util/paths.ts";

/** The repository, and the real path of the folder in it where pi works. */
export interface SnapshotProject extends Repository {
  cwd: string;
}

export async function findCheckout(folder: string): Promise<SnapshotProject | undefined> {
  const cwd = realpathSync.native(folder);
  const repository = await findRepository(cwd, { env: withoutRepositoryVariables() });
  return repository && { ...repository, cwd };
}

export const readCheckoutHead = ({ repoRoot }: Repository): Promise<Head> =>
  readHead(repoRoot, { env: withoutRepositoryVariables() });

async function lsFiles({ repoRoot }: Repository, flags: string[], signal?: AbortSignal): Promise<string[]> {
  const args = ["ls-files", "-z", "--exclude-standard", ...flags];
  return splitPaths(await runGit(repoRoot, args, { env: withoutRepositoryVariables(), signal }));
}

const dropFinalSlash = (path: string): string => (path.endsWith("/") ? path.slice(0, -1) : path);

/** What git tracks or does not ignore, whether or not it exists, and then `alsoPaths`. A nested repository is one path. */
export async function listVisiblePaths(
  project: Repository,
  alsoPaths: string[],
  signal?: AbortSignal,
): Promise<string[]> {
  const listed = await lsFiles(project, ["--cached", "--others", "--deduplicate"], signal);
  const paths = listed.map(dropFinalSlash);
  if (alsoPaths.length === 0) return paths;

  // After a rename that changed only case, one file may be here under both names.
  const groups = Map.groupBy(new Set([...paths, ...alsoPaths]), (path) => path.toLowerCase());
  return [...groups.values()].flatMap((spellings) => {
    if (spellings.length === 1 || !spellings[0]?.isWellFormed()) return spellings;
    return spellings.filter((path) => isSpelledSo(project.repoRoot, path));
  });
}

/** The ignored files that exist. An ignored folder is one path. */
export async function listIgnoredPaths(project: Repository, signal?: AbortSignal): Promise<string[]> {
  const paths = await lsFiles(project, ["--others", "--ignored", "--directory"], signal);
  // Git also names a folder that is not ignored itself but holds only ignored files. Those files follow it.
  const isOnlyAParent = (path: string, index: number): boolean =>
    path.endsWith("/") && paths[index + 1]?.startsWith(path) === true;
  return paths.filter((path, index) => !isOnlyAParent(path, index)).map(dropFinalSlash);
}
