// The command that installs a project's dependencies as its lockfiles have them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readTextIfExists } from "../util/files.ts";
import { foldersAbove, relativeTo } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { ECOSYSTEMS, type PackageManager } from "./package-managers.ts";
import { getDeclaredManager, parsePackageJson } from "./runners/javascript/package-json.ts";

/** Of several managers with a lockfile in the folder, the one that package.json declares wins, or else the first. */
function findInstallCommand(folder: string, managers: PackageManager[]): string | undefined {
  const commands = new Map<string | undefined, string>();
  for (const { name, lockfiles, install } of managers) {
    const lockfile = lockfiles.map((file) => join(folder, file)).find((path) => existsSync(path));
    if (!lockfile || !install) continue;
    const command = install(() => readFileSync(lockfile, "utf8"));
    commands.set(name, command);
  }
  const manifest = parsePackageJson(readTextIfExists(join(folder, "package.json")) ?? "");
  const [first] = commands.values();
  return commands.get(getDeclaredManager(manifest)) ?? first;
}

/** `way` leads from the working directory to the folder, and is empty for the working directory itself. */
export const runInFolder = (way: string, command: string): string =>
  way ? `(cd ${shellQuote(way)} && ${command})` : command;

/**
 * The commands that install the project at `way`. They run from `cwd`, and for each ecosystem they follow the nearest
 * lockfile at or above that project.
 */
export function listInstallCommands(repoRoot: string, cwd: string, way: string): string[] {
  const start = relativeTo(repoRoot, join(cwd, way));
  return ECOSYSTEMS.flatMap((managers) => {
    for (const folder of [start, ...foldersAbove(start)]) {
      const command = findInstallCommand(join(repoRoot, folder), managers);
      if (command) return runInFolder(relativeTo(cwd, join(repoRoot, folder)), command);
    }
    return [];
  });
}

/** Projects that share a lockfile are installed once. */
export const joinInstallCommands = (commands: string[]): string | undefined =>
  [...new Set(commands)].join(" && ") || undefined;

/** The command for the project at `cwd`, and for those below it that `projects` names by their paths from `cwd`. */
export function findSetupCommand(repoRoot: string, cwd: string, projects: string[] = []): string | undefined {
  return joinInstallCommands(["", ...projects].flatMap((way) => listInstallCommands(repoRoot, cwd, way)));
}
