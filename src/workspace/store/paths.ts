// Paths inside the repository. A byte that is not UTF-8 becomes a lone surrogate, as in Python, so no name is lost.
import { isUtf8 } from "node:buffer";

const ESCAPE_BASE = 0xdc00;
export const ESCAPED_BYTE = /([\udc80-\udcff])/gu;

export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : ESCAPE_BASE + byte)).join("");
}

export function bytesOf(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path);
  const parts = path.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** The fields of git's `-z` output. Each name in a path is decoded alone, so a folder has one spelling. */
export function recordsOf(output: Buffer): string[] {
  const text = isUtf8(output)
    ? output.toString()
    : output.toString("latin1").replace(/[^\0/]+/g, (name) => decode(Buffer.from(name, "latin1")));
  return text.split("\0").slice(0, -1);
}

/** The path as `node:fs` takes it. */
export function onDisk(top: string, path: string): string | Buffer {
  return path.isWellFormed() ? `${top}/${path}` : bytesOf(`${top}/${path}`);
}

/** The root is "". */
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** The folders that hold the path, outermost first and without the root. */
export function foldersAbove(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [...foldersAbove(parent), parent] : [];
}

/** Whether the set has the path, or a folder that holds it. */
export function covers(set: ReadonlySet<string>, path: string): boolean {
  return path !== "" && (set.has(path) || covers(set, parentOf(path)));
}

const FORBIDDEN_NAME =
  process.platform === "win32" ? /(^|[/\\])(\.{0,2}|\.git)([/\\]|$)/i : /(^|\/)(\.{0,2}|\.git)(\/|$)/i;

/** False for a path that is absolute, climbs out of the project or enters a .git folder. */
export const isProjectPath = (path: string): boolean => !FORBIDDEN_NAME.test(path);
