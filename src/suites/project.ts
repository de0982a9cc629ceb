// The project's files, as detection and the runners read them. Paths are from the repository's root, which is "".
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { fieldsOf, repositoryAt, runGit } from "../workspace/git.ts";
import { inFolder, parentOf, relativeTo } from "../workspace/paths.ts";

export const inDependencyFolder = (path: string): boolean =>
  /(^|\/)(node_modules|bower_components|vendor|site-packages|\.?venv|\.tox|\.yarn|__pycache__|\.pytest_cache)\//.test(
    path,
  );

export class Project {
  readonly top: string;
  /** The working directory. */
  readonly cwd: string;
  /** Without those in dependency folders. */
  readonly files: ReadonlySet<string>;
  #byFolder: Map<string, string[]> | undefined;

  constructor(top: string, cwd: string, files: Iterable<string>) {
    this.top = realpathSync(top);
    this.cwd = this.pathOf(realpathSync(cwd));
    this.files = new Set([...files].filter((path) => !inDependencyFolder(path)));
  }

  /** The same folder, with other files in it. */
  withFiles(files: Iterable<string>): Project {
    return new Project(this.top, join(this.top, this.cwd), files);
  }

  /** Undefined outside a repository. */
  static async at(cwd: string): Promise<Project | undefined> {
    const top = (await repositoryAt(cwd))?.top;
    if (!top) return undefined;
    return new Project(top, cwd, fieldsOf(await runGit(top, ["ls-files", "-z", "-co", "--exclude-standard"])));
  }

  pathOf(absolute: string): string {
    return relativeTo(this.top, absolute);
  }

  /** The file as it is now, and empty if it cannot be read. */
  read(path: string): string {
    try {
      return readFileSync(join(this.top, path), "utf8");
    } catch {
      return "";
    }
  }

  /** What the folder holds now, and nothing if it cannot be read. */
  listNow(folder: string): string[] {
    try {
      return readdirSync(join(this.top, folder)).map((name) => inFolder(folder, name));
    } catch {
      return [];
    }
  }

  filesIn(folder: string): string[] {
    this.#byFolder ??= Map.groupBy(this.files, parentOf);
    return this.#byFolder.get(folder) ?? [];
  }

  named(name: string): string[] {
    return [...this.files].filter((path) => posix.basename(path) === name);
  }
}
