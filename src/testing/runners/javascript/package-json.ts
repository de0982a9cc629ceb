// Reading package.json: its scripts, its package manager, and which of its fields bear on the tests.
import { isDeepStrictEqual } from "node:util";
import { foldersAbove, joinPaths } from "../../../util/paths.ts";
import { JAVASCRIPT_MANAGERS, type JavaScriptPackageManager, NPM } from "../../package-managers.ts";
import type { Project } from "../../project.ts";

export interface PackageJson {
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  imports?: Record<string, unknown>;
  packageManager?: string;
  workspaces?: unknown;
  [field: string]: unknown;
}

/** Fields that say which files the package offers. */
const ENTRY_POINT_FIELD = /^(main|module|types|bin|exports|imports|files)$/;
/** Fields that say what the package is and needs. */
const METADATA_FIELD = /^(\w*[dD]ependencies(Meta)?|version|description|keywords|license|engines|type)$/;

export function parsePackageJson(text: string): PackageJson | undefined {
  try {
    return JSON.parse(text.trim()) ?? undefined;
  } catch {
    return undefined;
  }
}

export function readPackageJson(project: Project, folder: string): PackageJson | undefined {
  return parsePackageJson(project.read(joinPaths(folder, "package.json")));
}

export function dependsOn(project: Project, folder: string, name: string): boolean {
  const manifest = readPackageJson(project, folder);
  return name in { ...manifest?.dependencies, ...manifest?.devDependencies };
}

/** The name in a field such as `"packageManager": "pnpm@10.0.0"`. */
export function getDeclaredManager(manifest: PackageJson | undefined): string | undefined {
  return typeof manifest?.packageManager === "string" ? manifest.packageManager.split("@")[0] : undefined;
}

/** The manager that runs scripts in this folder, by the nearest declaration or lockfile. */
export function findPackageManager(project: Project, folder: string): JavaScriptPackageManager {
  for (const place of [folder, ...foldersAbove(folder)]) {
    const declaredName = getDeclaredManager(readPackageJson(project, place));
    const declared = JAVASCRIPT_MANAGERS.find(({ name }) => name === declaredName);
    if (declared) return declared;
    const present = JAVASCRIPT_MANAGERS.filter(({ lockfiles, workspaceFile = [] }) =>
      lockfiles.concat(workspaceFile).some((name) => project.hasFile(place, name)),
    );
    // Of several, only npm is sure to be installed.
    if (present.includes(NPM)) return NPM;
    if (present[0]) return present[0];
  }
  return NPM;
}

/** Each task runner's config file, with its command. It builds what a package's tests depend on. */
export const TASK_RUNNERS = [
  { name: "turbo", configFile: "turbo.json", args: "run test", definesTests: /"test"\s*:/ },
  { name: "nx", configFile: "nx.json", args: "run-many -t test", definesTests: /./ },
];

/** The command that runs the test script of every package, if the folder is the root of a workspace. */
export function findWorkspaceCommand(project: Project, folder: string): string | undefined {
  const hasFile = (name: string): boolean => project.hasFile(folder, name);
  for (const { name, configFile, args, definesTests } of TASK_RUNNERS) {
    const isUsed = dependsOn(project, folder, name) && definesTests.test(project.read(joinPaths(folder, configFile)));
    if (isUsed) return `${findPackageManager(project, folder).exec} ${name} ${args}`;
  }
  const byOwnFile = JAVASCRIPT_MANAGERS.find(({ workspaceFile }) => workspaceFile && hasFile(workspaceFile));
  if (byOwnFile) return byOwnFile.testWorkspace(hasFile);
  if (!readPackageJson(project, folder)?.workspaces) return undefined;
  const manager = findPackageManager(project, folder);
  // A manager that has a workspace file does not read the `workspaces` field.
  return (manager.workspaceFile ? NPM : manager).testWorkspace(hasFile);
}

/** Whether the two differ in which files the package offers, and in nothing that has to be installed. */
export function differOnlyInEntryPoints(before: PackageJson = {}, after: PackageJson = {}): boolean {
  const fields = Object.keys({ ...before, ...after }).filter((field) => field !== "version");
  const changed = fields.filter((field) => !isDeepStrictEqual(before[field], after[field]));
  return changed.length > 0 && changed.every((field) => ENTRY_POINT_FIELD.test(field));
}

/** The paths in the value of one key of `imports`, up to any wildcard. */
const listImportTargets = (value: unknown): string[] => JSON.stringify(value).match(/(?<=")\.\/[^"*]*/g) ?? [];

/**
 * The edited package.json, with every field that could configure the tests as it was in the original. That includes
 * each old key of `imports` whose file still exists, since such a key could be pointed at a mock.
 */
export function restoreTestConfig(
  original: PackageJson,
  edited: PackageJson,
  exists: (path: string) => boolean,
): PackageJson {
  const describesPackage = (field: string): boolean => ENTRY_POINT_FIELD.test(field) || METADATA_FIELD.test(field);
  const restored: PackageJson = Object.fromEntries([
    ...Object.entries(original).filter(([field]) => !describesPackage(field)),
    ...Object.entries(edited).filter(([field]) => describesPackage(field)),
  ]);
  const oldImports = Object.entries(original.imports ?? {}).filter(([, value]) =>
    listImportTargets(value).every(exists),
  );
  if (oldImports.length) restored.imports = { ...edited.imports, ...Object.fromEntries(oldImports) };
  return restored;
}
