// Reading a plan file. It is synchronous, so that two ticks cannot overwrite each other.
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { readJson } from "./json.ts";
import { readMarkdown } from "./markdown.ts";
import type { ParsedPlan } from "./task.ts";

const MAX_MEGABYTES = 2;

/** The text keeps its byte order mark, so that it is written back byte for byte. */
function readText(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new Error("does not exist");
  if (!stats.isFile()) throw new Error("is not a regular file");
  if (stats.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`is larger than ${MAX_MEGABYTES} MB`);
  const bytes = readFileSync(file);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("is not UTF-8 text");
  return bytes.toString();
}

/** What it throws completes a sentence that starts with the file's name. */
export function readPlan(file: string): ParsedPlan & { text: string } {
  const text = readText(file);
  const isJson = /\.jsonc?$/i.test(file) || /^[\s[]*\{\s*"/.test(text);
  return { text, ...(isJson ? readJson(text) : readMarkdown(text)) };
}
