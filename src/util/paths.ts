// Paths as text. One inside the repository uses "/", and the root is "".

import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, posix, relative, resolve, sep } from "node:path";

/** A byte that is not UTF-8 becomes a lone surrogate, as in Python, so no name is lost. */
const ESCAPE_BASE = 0xdc00;
export const ESCAPED_BYTE = /([\udc80-\udcff])/gu;

export function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : ESCAPE_BASE + byte)).join("");
}

export function encodePath(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path);
  // Every second part is an escaped byte.
  const parts = path.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** The fields of git's `-z` output. Each name in a path is decoded alone, so a folder has one spelling. */
export function splitPaths(output: Buffer): string[] {
  if (isUtf8(output)) return output.toString().split("\0").slice(0, -1);
  // Latin-1 gives one character for each byte.
  const text = output.toString("latin1").replace(/[^\0/]+/g, (name) => decodePath(Buffer.from(name, "latin1")));
  return text.split("\0").slice(0, -1);
}

/** The path as `node:fs` takes it. */
export function onDisk(repoRoot: string, path: string): string | Buffer {
  return path.isWellFormed() ? `${repoRoot}/${path}` : encodePath(`${repoRoot}/${path}`);
}

export const parentFolder = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** Nearest first, and last the root. */
export const foldersAbove = (path: string): string[] =>
  path ? [parentFolder(path), ...foldersAbove(parentFolder(path))] : [];

/** Join two paths inside the repository. */
export const joinPaths = (folder: string, path: string): string => posix.join(folder, path).replace(/^\.\/?$|\/$/, "");

export function isAtOrBelow(folder: string, path: string): boolean {
  if (folder === "" || path === folder) return true;
  return path.startsWith(folder) && path[folder.length] === "/";
}

/** Whether the set has the path, or a folder that holds it. */
export function covers(set: ReadonlySet<string>, path: string): boolean {
  return path !== "" && (set.has(path) || covers(set, parentFolder(path)));
}

const FORBIDDEN_NAME =
  process.platform === "win32" ? /(^|[/\\])(\.{0,2}|\.git)([/\\]|$)/i : /(^|\/)(\.{0,2}|\.git)(\/|$)/i;

/** False for a path that is absolute, climbs out of the project or enters a .git folder. */
export const isProjectPath = (path: string): boolean => !FORBIDDEN_NAME.test(path);

/** No shell has expanded a path that was typed into pi, so "~" is still in it. */
export function resolveUserPath(cwd: string, typed: string): string {
  const startsAtHome = ["~", "~/", `~${sep}`].includes(typed.slice(0, 2));
  return resolve(cwd, startsAtHome ? homedir() + typed.slice(1) : typed);
}

/** pi's editor completes a file's name after an "@", and leaves that in. But a name may really start with one. */
export function dropMention(cwd: string, typed: string): string {
  const isMention = typed.length > 1 && typed.startsWith("@") && !existsSync(resolve(cwd, typed));
  return isMention ? typed.slice(1) : typed;
}

/** A glob that starts with "!" takes files out of a list. */
export const isException = (glob: string): boolean => glob.length > 1 && glob.startsWith("!");

/** The way from an absolute folder to an absolute path, with "/". */
export const relativeTo = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, "/");

/** As `relativeTo`, for a path that may be relative. The folder itself is ".". */
export const projectPath = (cwd: string, path: string): string => relativeTo(cwd, resolve(cwd, path)) || ".";

/** Whether the path is the folder, or lies in it. Both are absolute. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
