// The globs that users type. They are read as git's `:(glob)` pathspecs with braces, and picomatch matches their names.
// A glob that matches a folder covers all that is in it. Paths are relative to the working directory and use "/".
import { isAbsolute, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { isAtOrBelow, isException, isWithin, projectPath, relativeTo, resolveUserPath } from "./paths.ts";

export interface Glob {
  /** The folders or files at or below which every match lies. */
  bases: string[];
  /** Whether the glob matches the file, or a folder that holds it. */
  covers(file: string): boolean;
  /** As `covers`, but a folder counts only if the glob is its plain path, or ends in "/" or "/**". */
  matchesDirectly(file: string): boolean;
  /** Whether it covers every file that the folder could hold. */
  coversAllInside(folder: string): boolean;
  /** Whether it covers any file that the folder could hold. The folder must be at or below a base. */
  coversAnyInside(folder: string): boolean;
}

const MOST_ALTERNATIVES = 1000;
const INNERMOST_BRACES = /(?<!\\)\{([^{}]*,[^{}]*)\}/;
const SPECIAL = /[*?[{(\\]/;
const EXTGLOB = /[?*+@!]\(.*\)/;
const PICOMATCH_OPTIONS = { dot: true, posix: true, nonegate: true, fastpaths: false, windows: false, flags: "s" };

/** picomatch matches braces but does not expand them, and each alternative has a base of its own. */
function expandBraces(glob: string): string[] {
  const globs = new Set([glob]);
  // The loop also visits what it adds, and so works outwards through nested braces.
  for (const each of globs) {
    const choices = INNERMOST_BRACES.exec(each)?.[1]?.split(",") ?? [];
    for (const choice of choices) globs.add(each.replace(INNERMOST_BRACES, () => choice));
    if (globs.size > MOST_ALTERNATIVES) throw new Error(`"${glob}" has too many alternatives`);
  }
  // The glob as it was typed stays, because a file's name may have braces.
  return [...globs].filter((each) => each === glob || (each !== "" && !INNERMOST_BRACES.test(each)));
}

/** One part of a glob, between two slashes. */
type Segment = "**" | ((name: string) => boolean);

/** picomatch is given one part at a time. On whole paths it takes !(a)/ to exclude ab/, and cannot tell a partial match. */
function compileSegment(part: string): Segment {
  if (part === "**") return part;
  // picomatch reads these as a regular expression does, but in app/(auth) they are only text.
  const pattern = EXTGLOB.test(part) ? part : part.replace(/(?<!\\)[()|+"]/g, "\\$&");
  // Brackets are a choice of characters, and in app/[id] they are text too.
  const withBracketsAsText = pattern.replace(/(?<!\\)[[\]]/g, "\\$&");
  // Choices are expanded by now, so only a range such as {1..3} keeps its meaning.
  const isMatch = picomatch([pattern, withBracketsAsText], { ...PICOMATCH_OPTIONS, nobrace: part.includes(",") });
  return (name) => name === part || isMatch(name);
}

type MatchTest = (segmentsLeft: number, namesLeft: number) => boolean;

/** Match names with segments until either runs out. `isEnough` then says whether that counts as a match. */
function matchNames(segments: Segment[], names: string[], isEnough: MatchTest): boolean {
  const [segment, ...otherSegments] = segments;
  const [name, ...otherNames] = names;
  if (segment === undefined || name === undefined) return isEnough(segments.length, names.length);
  if (segment === "**") return matchNames(otherSegments, names, isEnough) || matchNames(segments, otherNames, isEnough);
  return segment(name) && matchNames(otherSegments, otherNames, isEnough);
}

/** The way down from the base to the path, which is "" for the base itself. Undefined if the path lies elsewhere. */
function findPathBelow(cwd: string, base: string, path: string): string | undefined {
  const mayLeaveCwd = base.startsWith("..") || path.startsWith("..") || isAbsolute(path);
  if (mayLeaveCwd) {
    const folder = resolve(cwd, base);
    return isWithin(folder, resolve(cwd, path)) ? relativeTo(folder, resolve(cwd, path)) : undefined;
  }
  if (path === base) return "";
  if (base === ".") return path;
  return isAtOrBelow(base, path) ? path.slice(base.length + 1) : undefined;
}

function compileAlternative(cwd: string, glob: string): Glob {
  // The parts before the first wildcard are the base.
  const parts = projectPath(cwd, resolveUserPath(cwd, glob)).split("/");
  const firstSpecial = parts.findIndex((part) => SPECIAL.test(part));
  const base = parts.splice(0, firstSpecial < 0 ? parts.length : firstSpecial).join("/") || ".";
  // Both "x/**" and "x/" mean what is in x, and never a file x.
  const matchesOnlyFolders = glob.endsWith("/") || parts.at(-1) === "**";
  while (parts.at(-1) === "**") parts.pop();
  const segments = parts.map(compileSegment);

  function matches(path: string, isEnough: MatchTest): boolean {
    const below = findPathBelow(cwd, base, path);
    return below !== undefined && matchNames(segments, below.split("/").filter(Boolean), isEnough);
  }
  const isFileCovered: MatchTest = (segmentsLeft, namesLeft) =>
    segmentsLeft === 0 && (namesLeft > 0 || !matchesOnlyFolders);
  const isFileMatched: MatchTest = (segmentsLeft, namesLeft) =>
    segmentsLeft === 0 && (matchesOnlyFolders ? namesLeft > 0 : namesLeft === 0);
  return {
    bases: [base],
    covers: (file) => matches(file, isFileCovered),
    matchesDirectly: (file) => matches(file, isFileMatched),
    coversAllInside: (folder) => matches(folder, (segmentsLeft) => segmentsLeft === 0),
    coversAnyInside: (folder) => matches(folder, () => true),
  };
}

function combineGlobs(globs: Glob[]): Glob {
  return {
    bases: [...new Set(globs.flatMap(({ bases }) => bases))],
    covers: (file) => globs.some((glob) => glob.covers(file)),
    matchesDirectly: (file) => globs.some((glob) => glob.matchesDirectly(file)),
    coversAllInside: (folder) => globs.some((glob) => glob.coversAllInside(folder)),
    coversAnyInside: (folder) => globs.some((glob) => glob.coversAnyInside(folder)),
  };
}

export function compileGlob(cwd: string, typed: string): Glob {
  const withSlashes = sep === "\\" ? typed.replaceAll("\\", "/") : typed;
  const glob = combineGlobs(expandBraces(withSlashes).map((each) => compileAlternative(cwd, each)));
  const plainPath = projectPath(cwd, resolveUserPath(cwd, withSlashes));
  const isBelowPlainPath = (file: string): boolean => findPathBelow(cwd, plainPath, file) !== undefined;
  return { ...glob, matchesDirectly: (file) => isBelowPlainPath(file) || glob.matchesDirectly(file) };
}

export interface Selection {
  bases: string[];
  /** For a file, whether it is selected. For a folder, whether it could hold one that is. */
  wants(path: string, isFolder?: boolean): boolean;
  isExcepted(file: string): boolean;
}

/**
 * What any of the globs covers, less what those that start with "!" cover. Their order does not matter.
 * Without `coversFolders` a wildcard selects only files, so "test/*" leaves out test/deep/a.
 */
export function compileSelection(cwd: string, globs: string[], { coversFolders = true } = {}): Selection {
  const included = combineGlobs(globs.filter((glob) => !isException(glob)).map((glob) => compileGlob(cwd, glob)));
  const excepted = combineGlobs(globs.filter(isException).map((glob) => compileGlob(cwd, glob.slice(1))));
  const isIncluded = coversFolders ? included.covers : included.matchesDirectly;
  return {
    bases: included.bases,
    wants(path, isFolder) {
      if (isFolder) return included.coversAnyInside(path) && !excepted.coversAllInside(path);
      return isIncluded(path) && !excepted.covers(path);
    },
    isExcepted: excepted.covers,
  };
}
