// The command that installs a project's dependencies as its lockfiles have them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readTextIfExists } from "../util/files.ts";
import { foldersAbove, relativeTo } from "../util/paths.ts";
import { ECOSYSTEMS, type PackageManager } from "./package-managers.ts";
import { makeRelative } from "./project.ts";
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

/** The command runs from `cwd`. For each ecosystem it follows the nearest lockfile at or above `cwd`. */
export function findSetupCommand(repoRoot: string, cwd: string): string | undefined {
  const start = relativeTo(repoRoot, cwd);
  const commands: string[] = [];
  for (const managers of ECOSYSTEMS) {
    for (const folder of [start, ...foldersAbove(start)]) {
      const command = findInstallCommand(join(repoRoot, folder), managers);
      if (!command) continue;
      commands.push(folder === start ? command : `(cd ${makeRelative(start, folder)} && ${command})`);
      break;
    }
  }
  return commands.join(" && ") || undefined;
}
