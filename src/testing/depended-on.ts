// Which changed files could have changed what a command checks.
import { posix, resolve } from "node:path";
import picomatch from "picomatch";
import { isAtOrBelow } from "../util/paths.ts";
import { Project } from "./project.ts";
import { stepsOf } from "./steps.ts";

export interface GateCommand {
  command: string;
  /** The contents of the folders and globs that it names do not. */
  onlyFilesCount?: boolean;
}

/** Files that runners and build tools read without being told to. */
const CONFIG =
  /^(package\.json|(gnu)?makefile|justfile|conftest\.py|pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|cargo\.toml|go\.mod|[jt]sconfig.*\.json|biome\.jsonc?|.+\.(config|workspace)\.\w+|\.\w+rc(\.\w+)?)$/i;

function pathsNamedBy(command: string, project: Project): string[] {
  return stepsOf(command, project).flatMap(({ words, folder, callsScripts }) =>
    words
      .flatMap((word) => [word, ...word.split(/[\s=]+/)])
      // `npm test` names a script and not the folder of that name, and `.` would name everything.
      .filter((word) => !callsScripts || word.includes("/") || word.includes("."))
      .map((word) => project.pathOf(resolve(project.repoRoot, folder, word)))
      .filter((path) => !isAtOrBelow(path, folder)),
  );
}

/** Those of the paths that the commands depend on: settings, and what they or their scripts name. */
export function dependedOn(commands: GateCommand[], paths: string[], cwd: string, repoRoot: string): string[] {
  const project = new Project(repoRoot, cwd, []);
  const matchers = commands.map(({ command, onlyFilesCount }): ((path: string) => boolean) => {
    const named = pathsNamedBy(command, project);
    if (onlyFilesCount) return (path) => named.includes(path);
    const isMatch = picomatch(named.filter((name) => name.includes("*")));
    return (path) => isMatch(path) || named.some((name) => isAtOrBelow(name, path));
  });
  return paths.filter((path) => matchers.some((isNamed) => isNamed(path) || CONFIG.test(posix.basename(path))));
}
