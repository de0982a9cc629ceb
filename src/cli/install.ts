// How the Action installs a project's dependencies when its workflow names no set-up.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { joinInstallCommands, listInstallCommands, runInFolder } from "../testing/default-setup.ts";
import { affectsInstall } from "../testing/files/classifier.ts";
import { parsePackageJson } from "../testing/runners/javascript/package-json.ts";
import { readTextIfExists } from "../util/files.ts";

/**
 * What an earlier step has installed is kept, unless the two sides differ in what they need. `projects` are the tested
 * projects below `cwd`.
 */
export function needsInstall(cwd: string, projects: string[], changedPaths: string[]): boolean {
  const isInstalled = (way: string): boolean =>
    ["node_modules", ".venv"].some((folder) => existsSync(join(cwd, way, folder)));
  return !["", ...projects].some(isInstalled) || changedPaths.some(affectsInstall);
}

function listCommands(repoRoot: string, cwd: string, way: string): string[] {
  const fromLockfiles = listInstallCommands(repoRoot, cwd, way);
  if (fromLockfiles.length) return fromLockfiles;
  const manifest = parsePackageJson(readTextIfExists(join(cwd, way, "package.json")) ?? "");
  const names = Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies });
  return names.length || manifest?.workspaces ? [runInFolder(way, "npm install --no-package-lock")] : [];
}

/** The command for the files that are in place. Go and Cargo need none, since they fetch as they build. */
export function findInstall(repoRoot: string, cwd: string, projects: string[]): string | undefined {
  return joinInstallCommands(["", ...projects].flatMap((way) => listCommands(repoRoot, cwd, way)));
}
