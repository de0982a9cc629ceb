// The project's files, as detection and the runners read them. Paths are from the repository's root, which is "".
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { findRepository, runGit, splitFields } from "../git/git.ts";
import { inFolder, parentFolder, relativeTo } from "../util/paths.ts";

export const inDependencyFolder = (path: string): boolean =>
  /(^|\/)(node_modules|bower_components|vendor|site-packages|\.?venv|\.tox|\.yarn|__pycache__|\.pytest_cache)\//.test(
    path,
  );

export class Project {
  readonly repoRoot: string;
  /** The working directory. */
  readonly cwd: string;
  /** Without those in dependency folders. */
  readonly files: ReadonlySet<string>;
  #byFolder: Map<string, string[]> | undefined;

  constructor(repoRoot: string, cwd: string, files: Iterable<string>) {
    this.repoRoot = realpathSync(repoRoot);
    this.cwd = this.pathOf(realpathSync(cwd));
    this.files = new Set([...files].filter((path) => !inDependencyFolder(path)));
  }

  /** The same folder, with other files in it. */
  withFiles(files: Iterable<string>): Project {
    return new Project(this.repoRoot, join(this.repoRoot, this.cwd), files);
  }

  /** Undefined outside a repository. */
  static async at(cwd: string): Promise<Project | undefined> {
    const repoRoot = (await findRepository(cwd))?.repoRoot;
    if (!repoRoot) return undefined;
    return new Project(
      repoRoot,
      cwd,
      splitFields(await runGit(repoRoot, ["ls-files", "-z", "-co", "--exclude-standard"])),
    );
  }

  pathOf(absolute: string): string {
    return relativeTo(this.repoRoot, absolute);
  }

  /** The file as it is now, and empty if it cannot be read. */
  read(path: string): string {
    try {
      return readFileSync(join(this.repoRoot, path), "utf8");
    } catch {
      return "";
    }
  }

  /** What the folder holds now, and nothing if it cannot be read. */
  listNow(folder: string): string[] {
    try {
      return readdirSync(join(this.repoRoot, folder)).map((name) => inFolder(folder, name));
    } catch {
      return [];
    }
  }

  filesIn(folder: string): string[] {
    this.#byFolder ??= Map.groupBy(this.files, parentFolder);
    return this.#byFolder.get(folder) ?? [];
  }

  named(name: string): string[] {
    return [...this.files].filter((path) => posix.basename(path) === name);
  }
}
