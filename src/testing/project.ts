// The project's files, as detection and the runners read them. Paths start at the repository's root, which is "".
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { findRepository, runGit, splitFields } from "../git/git.ts";
import { isAtOrBelow, joinPaths, parentFolder, relativeTo } from "../util/paths.ts";

const DEPENDENCY_FOLDER =
  /(^|\/)(node_modules|bower_components|vendor|site-packages|\.?venv|\.tox|\.yarn|__pycache__|\.pytest_cache)\//;

/** Whether the path lies among installed dependencies or in a cache. */
export const isInDependencyFolder = (path: string): boolean => DEPENDENCY_FOLDER.test(path);

/** The way from a folder of the project to one of its paths. It is empty if they are the same. */
export const makeRelative = (folder: string, path: string): string => posix.relative(`/${folder}`, `/${path}`);

export class Project {
  readonly repoRoot: string;
  /** The working directory, from the repository's root. */
  readonly cwd: string;
  /** Files in dependency folders are left out. */
  readonly files: ReadonlySet<string>;
  #filesByFolder: Map<string, string[]> | undefined;

  constructor(repoRoot: string, cwd: string, files: Iterable<string>) {
    this.repoRoot = realpathSync(repoRoot);
    this.cwd = this.toProjectPath(realpathSync(cwd));
    this.files = new Set([...files].filter((path) => !isInDependencyFolder(path)));
  }

  /** The files that git tracks or would track. Returns undefined outside a repository. */
  static async open(cwd: string): Promise<Project | undefined> {
    const repository = await findRepository(cwd);
    if (!repository) return undefined;
    const listing = await runGit(repository.repoRoot, ["ls-files", "-z", "-co", "--exclude-standard"]);
    return new Project(repository.repoRoot, cwd, splitFields(listing));
  }

  /** The same project, with another list of files. */
  withFiles(files: Iterable<string>): Project {
    return new Project(this.repoRoot, join(this.repoRoot, this.cwd), files);
  }

  toProjectPath(absolute: string): string {
    return relativeTo(this.repoRoot, absolute);
  }

  hasFile(folder: string, name: string): boolean {
    return this.files.has(joinPaths(folder, name));
  }

  /** The file as it is on disk now. It is empty if it cannot be read. */
  read(path: string): string {
    try {
      return readFileSync(join(this.repoRoot, path), "utf8");
    } catch {
      return "";
    }
  }

  /** What the folder holds on disk now, which may differ from `files`. It is empty if it cannot be read. */
  readFolder(folder: string): string[] {
    try {
      return readdirSync(join(this.repoRoot, folder)).map((name) => joinPaths(folder, name));
    } catch {
      return [];
    }
  }

  /** The files directly in the folder. */
  listChildren(folder: string): string[] {
    this.#filesByFolder ??= Map.groupBy(this.files, parentFolder);
    return this.#filesByFolder.get(folder) ?? [];
  }

  /** The files in the folder, at any depth. */
  listDescendants(folder: string): string[] {
    return [...this.files].filter((path) => isAtOrBelow(folder, path));
  }

  findByName(name: string): string[] {
    return [...this.files].filter((path) => posix.basename(path) === name);
  }
}
