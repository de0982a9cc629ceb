// How the Action installs a project's dependencies when its workflow names no set-up.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { findSetupCommand } from "../testing/default-setup.ts";
import { isDependencyFile } from "../testing/files/classifier.ts";
import { parsePackageJson } from "../testing/runners/javascript/package-json.ts";
import { readTextIfExists } from "../util/files.ts";

/** What an earlier step has installed is kept, unless the two sides differ in what they need. */
export function needsInstall(cwd: string, changedPaths: string[]): boolean {
  const isInstalled = ["node_modules", ".venv"].some((folder) => existsSync(join(cwd, folder)));
  return !isInstalled || changedPaths.some(isDependencyFile);
}

/** The command for the files that are in place. Go and Cargo need none, since they fetch as they build. */
export function findInstall(repoRoot: string, cwd: string): string | undefined {
  const fromLockfile = findSetupCommand(repoRoot, cwd);
  if (fromLockfile) return fromLockfile;
  const manifest = parsePackageJson(readTextIfExists(join(cwd, "package.json")) ?? "");
  const names = Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies });
  return names.length || manifest?.workspaces ? "npm install --no-package-lock" : undefined;
}
