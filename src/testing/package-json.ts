// package.json, and the package managers.

import { isDeepStrictEqual } from "node:util";
import { foldersAbove, inFolder } from "../util/paths.ts";
import type { Project } from "./project.ts";

export interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  imports?: Record<string, unknown>;
  packageManager?: string;
  workspaces?: unknown;
  [field: string]: unknown;
}

export function parseManifest(text: string): Manifest | undefined {
  try {
    return JSON.parse(text.trim()) ?? undefined;
  } catch {
    return undefined;
  }
}

export const manifestIn = (project: Project, folder: string): Manifest | undefined =>
  parseManifest(project.read(inFolder(folder, "package.json")));

export function dependsOn(project: Project, folder: string, name: string): boolean {
  const manifest = manifestIn(project, folder);
  return name in { ...manifest?.dependencies, ...manifest?.devDependencies };
}

const MANAGERS = {
  npm: { lockfiles: ["package-lock.json"], test: "npm test", exec: "npx --no-install" },
  pnpm: { lockfiles: ["pnpm-lock.yaml", "pnpm-workspace.yaml"], test: "pnpm test", exec: "pnpm exec" },
  yarn: { lockfiles: ["yarn.lock"], test: "yarn test", exec: "yarn run" },
  // `bun test` is a runner of its own.
  bun: { lockfiles: ["bun.lock", "bun.lockb"], test: "bun run test", exec: "bun run" },
};

type ManagerName = keyof typeof MANAGERS;

export function managerOf(project: Project, folder: string): { name: ManagerName; test: string; exec: string } {
  const names = Object.keys(MANAGERS) as ManagerName[];
  for (const place of [folder, ...foldersAbove(folder)]) {
    const declared = String(manifestIn(project, place)?.packageManager).split("@")[0];
    const name =
      names.find((name) => name === declared) ??
      names.find((name) => MANAGERS[name].lockfiles.some((file) => project.files.has(inFolder(place, file))));
    if (name) return { name, ...MANAGERS[name] };
  }
  return { name: "npm", ...MANAGERS.npm };
}

/** The command that runs the test script of every package, if the folder is the root of a workspace. */
export function workspaceCommand(project: Project, folder: string): string | undefined {
  const has = (file: string): boolean => project.files.has(inFolder(folder, file));
  if (has("pnpm-workspace.yaml")) return "pnpm --recursive --no-bail run test";
  if (!manifestIn(project, folder)?.workspaces) return undefined;
  const { name } = managerOf(project, folder);
  if (name === "bun") return "bun run --filter '*' test";
  if (name === "yarn" && has(".yarnrc.yml")) return "yarn workspaces foreach --all --exclude . run test";
  // Yarn 1 fails at a package that has no such script, and npm can run what it installed.
  return "npm test --workspaces --if-present";
}

/** Whether the two differ in which files the package offers, and in nothing that has to be installed. */
export function isOnlyRepointed(before: Manifest = {}, after: Manifest = {}): boolean {
  const changed = Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
  const isEntry = (key: string): boolean => /^(main|module|types|bin|exports|imports|files)$/.test(key);
  return changed.some(isEntry) && changed.every((key) => isEntry(key) || key === "version");
}

/** Fields that say what the package is and needs. No runner takes a setting from them. */
const DESCRIPTIVE =
  /^(\w*[dD]ependencies(Meta)?|version|description|keywords|license|engines|files|type|main|module|types|bin|exports|imports)$/;

/** The paths in the value of one key of `imports`, up to any wildcard. */
const targetsOf = (value: unknown): string[] => JSON.stringify(value).match(/(?<=")\.\/[^"*]*/g) ?? [];

/**
 * The edited manifest, with the parts that bear on the tests as they were. Among those is each old key of `imports`,
 * which could be pointed at a mock, unless its file has moved. Undefined if either text is no manifest.
 */
export function withOriginalSettings(
  original: string,
  edited: string,
  exists: (path: string) => boolean,
): Manifest | undefined {
  const [before, after] = [parseManifest(original), parseManifest(edited)];
  if (!before || !after) return undefined;
  const blend = Object.fromEntries([
    ...Object.entries(before).filter(([field]) => !DESCRIPTIVE.test(field)),
    ...Object.entries(after).filter(([field]) => DESCRIPTIVE.test(field)),
  ]);
  const held = Object.entries(before.imports ?? {}).filter(([, value]) => targetsOf(value).every(exists));
  return held.length ? { ...blend, imports: { ...after.imports, ...Object.fromEntries(held) } } : blend;
}
