// Which files must be put back or set aside, for the tests or the source to be as they were.
import { existsSync } from "node:fs";
import { extname, join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { listFiles } from "../../git/ignore-rules.ts";
import type { TreeEntry } from "../../snapshots/snapshots.ts";
import { isSameEntry } from "../../snapshots/swap.ts";
import { foldersAbove, inFolder, isAtOrBelow, parentFolder } from "../../util/paths.ts";
import { importsOf } from "../imports.ts";
import { isOnlyRepointed, type Manifest, parseManifest, withOriginalSettings } from "../package-json.ts";
import { inDependencyFolder } from "../project.ts";
import type { TestResult } from "../results.ts";
import { TestSide } from "../side.ts";
import { sideFactsOf } from "../side-facts.ts";
import { stepsOf } from "../steps.ts";
import { type Start, textAtStart } from "./start.ts";

export interface Changes {
  /** The agent's files, with those that a new ignore rule would hide. */
  tree: string;
  files: Map<string, TreeEntry>;
  /** The changes to the test side. */
  toSwap: string[];
  /** For those of them that are put back only in part, the store's id of the result. */
  partlyBack: Record<string, string>;
  /** Manifests with other entry points and nothing else new, which the starting source has as they were. */
  repointed: string[];
  /** Every file of the start that has been changed or deleted, on either side. */
  edited: string[];
  added: string[];
}

const settingsOfPyproject = (text: string): string =>
  text
    .split(/^(?=[ \t]*\[[\w.-]+\])/m)
    .filter((table) => !/^\s*\[(project|project\.(optional-dependencies|scripts|urls)|dependency-groups)\]/.test(table))
    .join("")
    .trim();

/** A manifest describes the package too. A change to that part, such as a new dependency, is a change of source. */
async function withOldSettings(path: string, start: Start): Promise<Manifest | undefined> {
  if (posix.basename(path) !== "package.json" || start.side.isAmongTests(path)) return undefined;
  const exists = (target: string): boolean => existsSync(join(start.project.repoRoot, parentFolder(path), target));
  return withOriginalSettings(await textAtStart(start, path), start.project.read(path), exists);
}

async function onlyDescriptionChanged(path: string, start: Start): Promise<boolean> {
  const manifest = await withOldSettings(path, start);
  if (manifest) return isDeepStrictEqual(manifest, parseManifest(start.project.read(path)));
  if (posix.basename(path) !== "pyproject.toml" || start.side.isAmongTests(path)) return false;
  return settingsOfPyproject(await textAtStart(start, path)) === settingsOfPyproject(start.project.read(path));
}

/** Stores each manifest with only its settings put back, if putting all of it back would lose a change of source. */
async function storePartlyBack(paths: string[], start: Start): Promise<Record<string, string>> {
  const partlyBack: Record<string, string> = {};
  for (const path of paths.filter((path) => start.entries.get(path)?.mode === "100644")) {
    const manifest = await withOldSettings(path, start);
    if (manifest && !isDeepStrictEqual(manifest, parseManifest(await textAtStart(start, path))))
      partlyBack[path] = await start.snapshots.put(`${JSON.stringify(manifest, null, 2)}\n`);
  }
  return partlyBack;
}

async function repointedAmong(paths: string[], start: Start): Promise<string[]> {
  const repointed: string[] = [];
  for (const path of paths.filter((path) => start.entries.has(path) && posix.basename(path) === "package.json")) {
    const before = parseManifest(await textAtStart(start, path));
    if (isOnlyRepointed(before, parseManifest(start.project.read(path)))) repointed.push(path);
  }
  return repointed;
}

/** Whether a file imports or includes the other, as far as its text shows. */
function refersTo(text: string, path: string): boolean {
  const stem = posix.basename(path, extname(path)).replace(/\W/g, "\\$&");
  return new RegExp(String.raw`(["'/]|\bmod |\b(import|from) [\w.]*)${stem}(["';,\s]|\.\w+["'])`).test(text);
}

/** A new file with a test's name is needed when code that stays in place refers to it. */
function isNeeded(path: string, staying: Map<string, string>, { side }: Start): boolean {
  // Rust names the files of a build in the source and the manifest, and does not compile without them.
  const mayNeed = (user: string): boolean =>
    /\.rs$|Cargo\.toml$/.test(user) || side.isFreed(user) || (!side.isAmongTests(path) && !/\.(md|txt)$/.test(user));
  return [...staying].some(([user, text]) => mayNeed(user) && refersTo(text, path));
}

/** A workspace's runner fails in a package that has no tests, so a package's first tests are not set aside. */
function isInUntestedPackage(path: string, files: Map<string, TreeEntry>, { side, project }: Start): boolean {
  const root = foldersAbove(path).find((folder) => files.has(inFolder(folder, "package.json")));
  return root !== undefined && !isAtOrBelow(root, project.cwd) && !side.hadTestsIn(root) && !side.isAmongTests(root);
}

export async function changesSince(
  start: Start,
  ownFiles: string[],
  signal: AbortSignal | undefined,
): Promise<Changes> {
  const { snapshots, entries, side, project } = start;
  const wants = (path: string, isFolder: boolean): boolean => !isFolder || !inDependencyFolder(`${path}/`);
  const listed = await listFiles(project.repoRoot, start.ignoreRules, ".", { wants, signal });
  const onSide = [...new Set([...listed, ...entries.keys()])].filter((path) => side.roleOf(path));
  const { tree } = await snapshots.capture({ alsoPaths: onSide, signal });
  const files = await snapshots.list(tree);

  const isBeyondReach = (path: string): boolean =>
    !files.has(path) &&
    !entries.has(path) &&
    !start.unrecorded.some((folder) => isAtOrBelow(folder, path)) &&
    !ownFiles.some((own) => join(project.repoRoot, path).startsWith(own));
  const stuck = onSide.find((path) => isBeyondReach(path) && side.roleOf(path) === "setup");
  if (stuck)
    throw new Error(
      `${stuck} bears on the tests and cannot be set aside, because it is too large or in a nested repository.`,
    );

  const differs = (path: string): boolean => !isSameEntry(entries.get(path), files.get(path));
  const stays = (path: string): boolean => differs(path) && !side.roleOf(path) && !inDependencyFolder(path);
  const changed = onSide.filter(differs);
  const hasAdditions = changed.some((path) => !entries.has(path));
  const staying = new Map(
    hasAdditions ? [...files.keys()].filter(stays).map((path) => [path, project.read(path)]) : [],
  );
  const now = project.withFiles(files.keys());
  const imported = new Set(staying.keys());
  // The loop also reaches what it adds.
  for (const user of imported) for (const path of importsOf(user, now)) if (!entries.has(path)) imported.add(path);
  const mayStay = async (path: string): Promise<boolean> => {
    if (entries.has(path)) return onlyDescriptionChanged(path, start);
    return (
      side.roleOf(path) === "test" &&
      (imported.has(path) || isNeeded(path, staying, start) || isInUntestedPackage(path, files, start))
    );
  };
  const verdicts = await Promise.all(changed.map(mayStay));
  const toSwap = changed.filter((_, index) => !verdicts[index]);
  // What the test command or pi writes is nobody's change.
  const isWork = (path: string): boolean =>
    differs(path) &&
    !inDependencyFolder(path) &&
    !ownFiles.some((own) => join(project.repoRoot, path).startsWith(own)) &&
    !(start.written.includes(path) && (!entries.has(path) || start.writtenAs?.[path] === files.get(path)?.id));
  return {
    tree,
    files,
    toSwap,
    repointed: await repointedAmong(
      changed.filter((_, index) => verdicts[index]),
      start,
    ),
    partlyBack: await storePartlyBack(toSwap, start),
    edited: [...entries.keys()].filter(isWork),
    added: [...files.keys()].filter((path) => !entries.has(path) && isWork(path)),
  };
}

/** They say what is installed and how it is built, and the starting source runs on what is installed now. */
const DEPENDENCY_LIST =
  /(^|\/)(Cargo\.toml|go\.(mod|sum|work(\.sum)?)|tsconfig[\w.-]*\.json|requirements[\w.-]*\.txt|Gemfile|Pipfile|(package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|[^/]+\.lockb?)$/;

/** The changed files by their side. `toRevert` are those that make the starting source. */
export interface Sides {
  tests: string[];
  source: string[];
  toRevert: string[];
  /** New files that the starting source lacks, though a list that stays may name them, as a target of Cargo. */
  mayBeMissed: string[];
}

export function bySide(
  { project, side, wholeSide }: Start,
  changes: Changes,
  command: string,
  results: TestResult[],
): Sides {
  const { files, edited, added, toSwap, partlyBack, repointed } = changes;
  // The start knows nothing of a new package's tests and settings, or of a new test that only the command names.
  const unknown = added.filter((path) => !wholeSide.roleOf(path));
  const now = unknown.length ? project.withFiles(files.keys()) : undefined;
  const sideNow = now && new TestSide(now, sideFactsOf(now, stepsOf(command, now), results), []);
  const [swapped, found] = [new Set(toSwap), new Set(unknown.filter((path) => sideNow?.roleOf(path)))];
  const isOfTests = (path: string): boolean =>
    wholeSide.roleOf(path) === "test" ||
    swapped.has(path) ||
    found.has(path) ||
    (side.isFreed(path) && wholeSide.roleOf(path) === "setup");
  const all = [...edited, ...added];
  const source = all.filter((path) => !isOfTests(path) || path in partlyBack);
  // A file that no snapshot holds any more could not be brought back.
  const isBeyondReach = (path: string): boolean => !files.has(path) && project.read(path) !== "";
  const stays = (path: string): boolean =>
    Boolean(side.roleOf(path)) || side.isFreed(path) || DEPENDENCY_LIST.test(path) || isBeyondReach(path);
  const toRevert = source.filter((path) => repointed.includes(path) || !stays(path));
  const hasNewList = source.some((path) => DEPENDENCY_LIST.test(path) && !/lock/.test(posix.basename(path)));
  const mayBeMissed = hasNewList ? toRevert.filter((path) => !project.files.has(path)) : [];
  return { tests: all.filter(isOfTests), source, toRevert, mayBeMissed };
}
