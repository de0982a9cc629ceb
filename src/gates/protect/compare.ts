// Which files a goal protects, and how they differ from when the user named them.
import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import picomatch from "picomatch";
import { exact } from "../../text/format.ts";
import { digestFiles } from "../../workspace/digests.ts";
import { ifMissing } from "../../workspace/folders.ts";
import { type Selection, selectionOf } from "../../workspace/globs.ts";
import { listFiles, notIgnored } from "../../workspace/ignore-rules.ts";
import { isException, projectPath, userPath } from "../../workspace/paths.ts";
import type { ProtectedSet, ProtectTerms } from "./terms.ts";

const MAX_FILES = 100_000;

export interface Place {
  cwd: string;
  ownFiles: string[];
  signal?: AbortSignal | undefined;
}

type Scope = Omit<ProtectedSet, "digests">;

/** Where a write to this path would land, whether or not it exists yet. */
async function landing(path: string): Promise<string> {
  const real = await realpath(path).catch(ifMissing);
  return real ?? (dirname(path) === path ? path : join(await landing(dirname(path)), basename(path)));
}

/** An absolute path as it is spelled, and with its links followed. */
const namesOf = async (cwd: string, path: string): Promise<string[]> => [
  projectPath(cwd, path),
  projectPath(await realpath(cwd), await landing(path)),
];

const ownNames = async ({ cwd, ownFiles }: Place): Promise<Set<string>> =>
  new Set((await Promise.all(ownFiles.map((path) => namesOf(cwd, path)))).flat());

/** A set from version 1.0 selects no more than it did then, or files that were always there would count as new. */
function selectionFor(cwd: string, { globs, coversFolders }: Scope): Selection {
  const selection = selectionOf(cwd, globs);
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
export async function matchingFiles(scope: Scope, place: Place): Promise<string[]> {
  const { bases, wants } = selectionFor(place.cwd, scope);
  const own = await ownNames(place);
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
async function unprotected(sets: ProtectTerms, cwd: string, paths: string[]): Promise<string[]> {
  let rest = paths;
  for (const set of sets) {
    const [holds, { wants }] = [holderFor(cwd, set), selectionFor(cwd, set)];
    rest = rest.filter((path) => !holds(path));
    const matched = rest.filter((path) => wants(path));
    const covered = new Set(matched.length ? await notIgnored(cwd, set.ignores, matched) : []);
    rest = rest.filter((path) => !covered.has(path));
  }
  return rest;
}

/** Each difference, as "path (changed)", "path (deleted)" or "path (new)". */
export async function differences(terms: ProtectTerms, place: Place): Promise<string[]> {
  const { cwd, signal } = place;
  const own = await ownNames(place);
  const found: string[][] = [];
  for (const [index, set] of terms.entries()) {
    const leftToThisSet = (paths: string[]): Promise<string[]> => unprotected(terms.slice(0, index), cwd, paths);
    const holds = holderFor(cwd, set);
    const held = await leftToThisSet(Object.keys(set.digests).filter((path) => holds(path) && !own.has(path)));
    const matched = await matchingFiles(set, place);
    const added = await leftToThisSet(matched.filter((path) => !Object.hasOwn(set.digests, path)));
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
export async function isProtected(terms: ProtectTerms, cwd: string, typed: string): Promise<boolean> {
  const path = userPath(cwd, typed.startsWith("file://") ? fileURLToPath(typed) : typed.replace(/^@/, ""));
  const names = await namesOf(cwd, path);
  return (await unprotected(terms, cwd, names)).length < names.length;
}
