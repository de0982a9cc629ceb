// Globs as git's `:(glob)` pathspecs read them, with braces. One that matches a folder covers all that is in it.
import { isAbsolute, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { isException, projectPath, userPath } from "./paths.ts";

/** Paths are relative to the working directory and use "/". */
export interface Glob {
  /** The folders or files at or below which every match lies. */
  bases: string[];
  /** Whether the glob matches the file, or a folder that holds it. */
  covers(file: string): boolean;
  /** How many of the files that the folder could hold are covered. */
  reach(folder: string): "none" | "some" | "all";
}

const MOST_ALTERNATIVES = 1000;
const INNERMOST_BRACES = /(?<!\\)\{([^{}]*,[^{}]*)\}/;
const SPECIAL = /[*?[{(\\]/;
const EXTGLOB = /[?*+@!]\(.*\)/;

function expandBraces(glob: string): string[] {
  const globs = new Set([glob]);
  for (const each of globs) {
    for (const choice of INNERMOST_BRACES.exec(each)?.[1]?.split(",") ?? [])
      globs.add(each.replace(INNERMOST_BRACES, () => choice));
    if (globs.size > MOST_ALTERNATIVES) throw new Error(`"${glob}" has too many alternatives`);
  }
  // The glob as it was typed stays, because a file's name may have braces.
  return [...globs].filter((each) => each === glob || (each && !INNERMOST_BRACES.test(each)));
}

type Segment = "**" | ((name: string) => boolean);

function segmentFor(part: string): Segment {
  if (part === "**") return part;
  if (!SPECIAL.test(part)) return (name) => name === part;
  // picomatch reads these as a regular expression does, but in app/(auth) they are only text.
  const glob = EXTGLOB.test(part) ? part : part.replace(/(?<!\\)[()|+"]/g, "\\$&");
  // Brackets are a choice of characters, and in app/[id] they are text too.
  const isMatch = picomatch([glob, glob.replace(/(?<!\\)[[\]]/g, "\\$&")], {
    dot: true,
    posix: true,
    nonegate: true,
    // Choices are expanded by now, which leaves only ranges such as {1..3}.
    nobrace: part.includes(","),
    fastpaths: false,
    windows: false,
    flags: "s",
  });
  return (name) => name === part || isMatch(name);
}

/** The segments that could come next after these names, or "matched" once some of the names have used up all segments. */
function follow(segments: Segment[], names: string[]): number[] | "matched" {
  const skipping = (at: number): number[] => (segments[at] === "**" ? [at, ...skipping(at + 1)] : [at]);
  let next = skipping(0);
  for (const name of names) {
    if (next.includes(segments.length)) break;
    const after = new Set<number>();
    for (const at of next) {
      const segment = segments[at] as Segment;
      if (segment === "**" || segment(name))
        for (const index of skipping(segment === "**" ? at : at + 1)) after.add(index);
    }
    next = [...after];
  }
  return next.includes(segments.length) ? "matched" : next;
}

const anyName = (): boolean => true;

function compileAlternative(cwd: string, glob: string): Glob {
  const parts = projectPath(cwd, userPath(cwd, glob)).split("/");
  const firstSpecial = parts.findIndex((part) => SPECIAL.test(part));
  const base = parts.splice(0, firstSpecial < 0 ? parts.length : firstSpecial).join("/") || ".";
  // Both "x/**" and "x/" mean what is in x, and never a file x.
  const segments = parts.map(segmentFor);
  if (segments.at(-1) === "**") segments.splice(-1, 1, anyName);
  else if (glob.endsWith("/")) segments.push(anyName);

  function namesBelowBase(path: string): string[] | undefined {
    const isOutside = base.startsWith("..") || path.startsWith("..") || isAbsolute(path);
    if (!isOutside && base !== "." && !`${path}/`.startsWith(`${base}/`)) return undefined;
    const way = isOutside
      ? projectPath(resolve(cwd, base), resolve(cwd, path))
      : path.slice(base === "." ? 0 : base.length + 1);
    const names = way.split("/").filter((name) => name && name !== ".");
    return names[0] === ".." ? undefined : names;
  }

  return {
    bases: [base],
    covers(file) {
      const names = namesBelowBase(file);
      return names !== undefined && follow(segments, names) === "matched";
    },
    reach(folder) {
      const names = namesBelowBase(folder);
      const next = names ? follow(segments, names) : [];
      if (next === "matched" || next.some((at) => segments[at] === anyName)) return "all";
      return next.length ? "some" : "none";
    },
  };
}

function anyOf(globs: Glob[]): Glob {
  return {
    bases: [...new Set(globs.flatMap(({ bases }) => bases))],
    covers: (file) => globs.some(({ covers }) => covers(file)),
    reach(folder) {
      const reaches = globs.map(({ reach }) => reach(folder));
      return reaches.includes("all") ? "all" : reaches.includes("some") ? "some" : "none";
    },
  };
}

export function compileGlob(cwd: string, typed: string): Glob {
  const alternatives = expandBraces(sep === "\\" ? typed.replaceAll("\\", "/") : typed);
  return anyOf(alternatives.map((glob) => compileAlternative(cwd, glob)));
}

export interface Selection {
  bases: string[];
  /** For a file, whether it is selected. For a folder, whether it could hold one that is. */
  wants(path: string, isFolder?: boolean): boolean;
  isExcepted(file: string): boolean;
}

/** What any of the globs covers, less what those that start with "!" cover. Their order does not matter. */
export function compileSelection(cwd: string, globs: string[]): Selection {
  const included = anyOf(globs.filter((glob) => !isException(glob)).map((glob) => compileGlob(cwd, glob)));
  const excepted = anyOf(globs.filter(isException).map((glob) => compileGlob(cwd, glob.slice(1))));
  return {
    bases: included.bases,
    wants: (path, isFolder) =>
      isFolder
        ? included.reach(path) !== "none" && excepted.reach(path) !== "all"
        : included.covers(path) && !excepted.covers(path),
    isExcepted: excepted.covers,
  };
}
