// Which files a goal protects, and how they differ from when the user named them.
import { IgnoreMatcher } from "../../git/ignore-matcher.ts";
import { listFiles } from "../../git/ignore-rules.ts";
import { realPathIfExists } from "../../util/files.ts";
import { compileSelection, type Selection } from "../../util/globs.ts";
import { projectPath } from "../../util/paths.ts";
import { exact } from "../../util/text.ts";
import type { ProtectConfig, ProtectedSet } from "./config.ts";
import { digestFiles } from "./digests.ts";

const MAX_FILES = 100_000;

export interface ProtectContext {
  cwd: string;
  ownFiles: string[];
  signal?: AbortSignal | undefined;
}

type SetScope = Omit<ProtectedSet, "digests">;

/** An absolute path as it is spelled, and with its links followed. */
const listSpellings = (cwd: string, path: string): string[] => [
  projectPath(cwd, path),
  projectPath(realPathIfExists(cwd), realPathIfExists(path)),
];

const listOwnFiles = ({ cwd, ownFiles }: ProtectContext): Set<string> =>
  new Set(ownFiles.flatMap((path) => listSpellings(cwd, path)));

const compileSet = (cwd: string, { globs, coversFolders }: SetScope): Selection =>
  compileSelection(cwd, globs, { coversFolders });

/** The files that the globs match now. */
export async function listMatchingFiles(scope: SetScope, context: ProtectContext): Promise<string[]> {
  const { bases, wants } = compileSet(context.cwd, scope);
  const own = listOwnFiles(context);
  const files = await listFiles(context.cwd, scope.ignores, bases, {
    wants: (path, isFolder) => !own.has(path) && wants(path, isFolder),
    followLinks: true,
    most: MAX_FILES,
    signal: context.signal,
  });
  if (files.length <= MAX_FILES) return files;
  throw new Error(`"${scope.globs.join('", "')}" brings the matches past ${exact(MAX_FILES)} files`);
}

/** A test for the files that must keep the set's digest. Merging two lists leaves a set some digests that do not count. */
function makeDigestTest(cwd: string, set: ProtectedSet): (path: string) => boolean {
  const { wants, isExcepted } = compileSet(cwd, set);
  // A set whose wildcards select only files may have been listed by other rules, so only an exception voids its digests.
  const isSelected = (path: string): boolean => (set.coversFolders ? wants(path) : !isExcepted(path));
  return (path) => Object.hasOwn(set.digests, path) && isSelected(path);
}

/** Those of the paths that none of the sets protects. They need not exist. */
function filterUnprotected(sets: ProtectConfig, cwd: string, paths: string[]): string[] {
  let unprotected = paths;
  for (const set of sets) {
    const hasDigest = makeDigestTest(cwd, set);
    const { wants } = compileSet(cwd, set);
    const matcher = new IgnoreMatcher(cwd, set.ignores);
    const mayNotBeAdded = (path: string): boolean => wants(path) && !matcher.ignores(path);
    unprotected = unprotected.filter((path) => !hasDigest(path) && !mayNotBeAdded(path));
  }
  return unprotected;
}

/** A file that one of `earlierSets` protects is left to that set. */
async function compareSet(set: ProtectedSet, earlierSets: ProtectConfig, context: ProtectContext): Promise<string[]> {
  const { cwd, signal } = context;
  const own = listOwnFiles(context);
  const hasDigest = makeDigestTest(cwd, set);
  const recorded = Object.keys(set.digests).filter((path) => hasDigest(path) && !own.has(path));
  const unrecorded = (await listMatchingFiles(set, context)).filter((path) => !Object.hasOwn(set.digests, path));

  const compared = filterUnprotected(earlierSets, cwd, recorded);
  const digests = await digestFiles(cwd, compared, signal);
  const differing = compared.filter((path) => (digests.get(path) ?? "") !== set.digests[path]);
  return [
    ...differing.map((path) => `${path} (${digests.has(path) ? "changed" : "deleted"})`),
    ...filterUnprotected(earlierSets, cwd, unrecorded).map((path) => `${path} (new)`),
  ];
}

/** Each difference, as "path (changed)", "path (deleted)" or "path (new)". */
export async function listProtectedChanges(config: ProtectConfig, context: ProtectContext): Promise<string[]> {
  const found: string[][] = [];
  for (const [index, set] of config.entries()) found.push(await compareSet(set, config.slice(0, index), context));
  return found.flat();
}

/** Whether the path that pi's `edit` or `write` was given is protected. */
export function isProtected(config: ProtectConfig, cwd: string, file: string): boolean {
  const names = listSpellings(cwd, file);
  return filterUnprotected(config, cwd, names).length < names.length;
}
