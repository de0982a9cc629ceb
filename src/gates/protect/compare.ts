// Which files a goal protects, and how they differ from when the user named them.
import picomatch from "picomatch";
import { IgnoreMatcher } from "../../git/ignore-matcher.ts";
import { listFiles } from "../../git/ignore-rules.ts";
import { realPathIfExists } from "../../util/files.ts";
import { compileSelection, type Selection } from "../../util/globs.ts";
import { isException, projectPath, toolPath, userPath } from "../../util/paths.ts";
import { exact } from "../../util/text.ts";
import { digestFiles } from "./digests.ts";
import type { ProtectedSet, ProtectTerms } from "./terms.ts";

const MAX_FILES = 100_000;

export interface ProtectContext {
  cwd: string;
  ownFiles: string[];
  signal?: AbortSignal | undefined;
}

type Scope = Omit<ProtectedSet, "digests">;

/** An absolute path as it is spelled, and with its links followed. */
const namesOf = (cwd: string, path: string): string[] => [
  projectPath(cwd, path),
  projectPath(realPathIfExists(cwd), realPathIfExists(path)),
];

const ownNames = ({ cwd, ownFiles }: ProtectContext): Set<string> =>
  new Set(ownFiles.flatMap((path) => namesOf(cwd, path)));

/** A set from version 1.0 selects no more than it did then, or files that were always there would count as new. */
function selectionFor(cwd: string, { globs, coversFolders }: Scope): Selection {
  const selection = compileSelection(cwd, globs);
  if (coversFolders) return selection;
  const matchers = globs
    .filter((glob) => !isException(glob))
    .map((glob) => {
      const name = projectPath(cwd, userPath(cwd, glob));
      const isMatch = picomatch(glob.endsWith("/") ? `${name}/**` : name, { dot: true });
      return (path: string): boolean => name === "." || path.startsWith(`${name}/`) || isMatch(path);
    });
  return {
    ...selection,
    wants: (path, isFolder) =>
      selection.wants(path, isFolder) && (isFolder || matchers.some((matches) => matches(path))),
  };
}

/** The files that the globs match now. */
export async function matchingFiles(scope: Scope, place: ProtectContext): Promise<string[]> {
  const { bases, wants } = selectionFor(place.cwd, scope);
  const own = ownNames(place);
  const files = await listFiles(place.cwd, scope.ignores, bases, {
    wants: (path, isFolder) => !own.has(path) && wants(path, isFolder),
    followLinks: true,
    most: MAX_FILES,
    signal: place.signal,
  });
  if (files.length <= MAX_FILES) return files;
  throw new Error(`"${scope.globs.join('", "')}" brings the matches past ${exact(MAX_FILES)} files`);
}

/** Whether the set answers for a file with the digest that it holds. A merge leaves it some that it does not answer for. */
function holderFor(cwd: string, set: ProtectedSet): (path: string) => boolean {
  const { wants, isExcepted } = selectionFor(cwd, set);
  return (path) => Object.hasOwn(set.digests, path) && (set.coversFolders ? wants(path) : !isExcepted(path));
}

/** Those of the paths that none of the sets protects. They need not exist. */
function unprotected(sets: ProtectTerms, cwd: string, paths: string[]): string[] {
  return sets.reduce((rest, set) => {
    const [holds, { wants }, matcher] = [
      holderFor(cwd, set),
      selectionFor(cwd, set),
      new IgnoreMatcher(cwd, set.ignores),
    ];
    return rest.filter((path) => !holds(path) && (!wants(path) || matcher.ignores(path)));
  }, paths);
}

/** Each difference, as "path (changed)", "path (deleted)" or "path (new)". */
export async function differences(config: ProtectTerms, place: ProtectContext): Promise<string[]> {
  const { cwd, signal } = place;
  const own = ownNames(place);
  const found: string[][] = [];
  for (const [index, set] of config.entries()) {
    const leftToThisSet = (paths: string[]): string[] => unprotected(config.slice(0, index), cwd, paths);
    const holds = holderFor(cwd, set);
    const held = leftToThisSet(Object.keys(set.digests).filter((path) => holds(path) && !own.has(path)));
    const matched = await matchingFiles(set, place);
    const added = leftToThisSet(matched.filter((path) => !Object.hasOwn(set.digests, path)));
    const now = await digestFiles(cwd, held, signal);
    const differing = held.filter((path) => (now.get(path) ?? "") !== set.digests[path]);
    found.push(
      differing.map((path) => `${path} (${now.has(path) ? "changed" : "deleted"})`),
      added.map((path) => `${path} (new)`),
    );
  }
  return found.flat();
}

/** Whether the path that pi's `edit` or `write` was given is protected. */
export function isProtected(config: ProtectTerms, cwd: string, typed: string): boolean {
  const names = namesOf(cwd, toolPath(cwd, typed));
  return unprotected(config, cwd, names).length < names.length;
}
