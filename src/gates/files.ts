// Ruling and digesting the files that globs match.
import { createHash } from "node:crypto";
import { closeSync, openSync, readdirSync, readSync, realpathSync, type Stats, statSync } from "node:fs";
import { isAbsolute, posix, relative, resolve, sep } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import picomatch from "picomatch";
import { userPath } from "../input/path.ts";
import type { Ignores } from "./ignores.ts";

export const MAX_FILES = 100_000;

export const projectPath = (cwd: string, path: string): string =>
  relative(cwd, userPath(cwd, path)).split(sep).join("/");

/** Like stat, but a broken or looping link is just not there. */
function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (["ELOOP", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export interface Pattern {
  /** The folder or file below which every match lies, and how many levels below it. */
  base: string;
  depth: number;
  matches(path: string): boolean;
}

function compile(cwd: string, typed: string): Pattern {
  const glob = sep === "\\" ? typed.replaceAll("\\", "/") : typed;
  const scanned = picomatch.scan(glob, { unescape: true });
  // A name like app/[id] is a path before it is a glob.
  const isPath = !scanned.isGlob || statOf(resolve(cwd, glob)) !== undefined;
  const base = projectPath(cwd, isPath ? glob : scanned.base);
  const rest = isPath ? "**" : scanned.glob.replace(/\/$/, "/**");
  const isMatch = picomatch(rest, { dot: true });
  const prefix = base ? `${base}/` : "";
  const isBelow = (path: string): boolean =>
    base ? path.startsWith(prefix) : !path.startsWith("../") && !isAbsolute(path);
  return {
    base,
    depth: rest.includes("**") ? Number.POSITIVE_INFINITY : rest.split("/").length,
    matches: (path) => (isPath && path === base) || (isBelow(path) && isMatch(path.slice(prefix.length))),
  };
}

/** One pattern for each glob, less what the globs that start with "!" match. */
export function patternsOf(cwd: string, globs: string[]): Map<string, Pattern> {
  const isException = (glob: string): boolean => /^!(?!\()/.test(glob);
  const exceptions = globs.filter(isException).map((glob) => compile(cwd, glob.slice(1)));
  const lessExceptions = (pattern: Pattern): Pattern => ({
    ...pattern,
    matches: (path) => pattern.matches(path) && !exceptions.some((exception) => exception.matches(path)),
  });
  return new Map(globs.filter((glob) => !isException(glob)).map((glob) => [glob, lessExceptions(compile(cwd, glob))]));
}

export function* walk(cwd: string, { base, depth, matches }: Pattern, ignores: Ignores): Generator<string> {
  function* below(folder: string, levels: number, links: string[]): Generator<string> {
    ignores.enter(folder || ".");
    for (const entry of readdirSync(resolve(cwd, folder), { withFileTypes: true })) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const isLink = entry.isSymbolicLink();
      if (entry.name === ".git") continue;
      if (!(isLink ? statOf(resolve(cwd, path)) : entry)?.isDirectory()) {
        if (matches(path) && !ignores.has(path)) yield path;
      } else if (levels > 1 && !ignores.has(`${path}/`)) {
        const target = isLink ? [realpathSync(resolve(cwd, path))] : [];
        if (!target.some((real) => links.includes(real))) yield* below(path, levels - 1, [...links, ...target]);
      }
    }
  }
  const stats = statOf(resolve(cwd, base));
  if (stats?.isDirectory()) return yield* below(base, depth, [realpathSync(resolve(cwd, base))]);
  ignores.enter(posix.dirname(base));
  if (stats && matches(base) && !ignores.has(base)) yield base;
}

/** The digest of each path that exists. Files are read a block at a time, and the terminal stays alive meanwhile. */
export async function digestAll(
  cwd: string,
  paths: Iterable<string>,
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const block = Buffer.allocUnsafe(1 << 20);
  const digests = new Map<string, string>();
  let yieldAt = performance.now() + 30;
  for (const path of paths) {
    const file = resolve(cwd, path);
    const stats = statOf(file);
    // Opening a named pipe would hang.
    if (stats && !stats.isFile()) digests.set(path, "not a file");
    if (!stats?.isFile()) continue;
    const hash = createHash("sha256");
    const descriptor = openSync(file, "r");
    try {
      for (let size = readSync(descriptor, block); size > 0; size = readSync(descriptor, block)) {
        hash.update(block.subarray(0, size));
        if (performance.now() < yieldAt) continue;
        await yieldToEventLoop(undefined, { signal });
        yieldAt = performance.now() + 30;
      }
    } finally {
      closeSync(descriptor);
    }
    digests.set(path, hash.digest("base64url"));
  }
  return digests;
}
