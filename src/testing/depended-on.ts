// Which changed files could have changed what a command checks.
import { posix, resolve } from "node:path";
import picomatch from "picomatch";
import { isAtOrBelow } from "../util/paths.ts";
import { Project } from "./project.ts";
import { expandCommand } from "./steps.ts";

export interface GateCommand {
  command: string;
  /** Only the files that the command names count, and not the contents of the folders and globs that it names. */
  onlyFilesCount?: boolean;
}

/** Files that runners and build tools read without being told to. */
const CONFIG_FILE =
  /^(package\.json|(gnu)?makefile|justfile|conftest\.py|pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|cargo\.toml|go\.mod|[jt]sconfig.*\.json|biome\.jsonc?|.+\.(config|workspace)\.\w+|\.\w+rc(\.\w+)?)$/i;

function listNamedPaths(command: string, project: Project): string[] {
  return expandCommand(command, project).flatMap(({ words, folder, callsScripts }) =>
    words
      .flatMap((word) => [word, ...word.split(/[\s=]+/)])
      // `npm test` names a script, and not the folder of that name.
      .filter((word) => !callsScripts || word.includes("/") || word.includes("."))
      .map((word) => project.toProjectPath(resolve(project.repoRoot, folder, word)))
      // A word such as `.` would name everything.
      .filter((path) => !isAtOrBelow(path, folder)),
  );
}

function matchNamedPaths({ command, onlyFilesCount }: GateCommand, project: Project): (path: string) => boolean {
  const named = listNamedPaths(command, project);
  if (onlyFilesCount) return (path) => named.includes(path);
  const matchesGlob = picomatch(named.filter((name) => name.includes("*")));
  return (path) => matchesGlob(path) || named.some((name) => isAtOrBelow(name, path));
}

/** Those of `paths` that the commands depend on: config files, and what the commands or their scripts name. */
export function findFilesDependedOn(commands: GateCommand[], paths: string[], cwd: string, repoRoot: string): string[] {
  if (commands.length === 0) return [];
  const project = new Project(repoRoot, cwd, []);
  const matchers = commands.map((command) => matchNamedPaths(command, project));
  return paths.filter((path) => CONFIG_FILE.test(posix.basename(path)) || matchers.some((isNamed) => isNamed(path)));
}
