// The text of an objective, typed or read from a file.

import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { MAX_OBJECTIVE_CHARS } from "../goal/state.ts";
import { dropMention, resolveUserPath } from "../util/paths.ts";
import { exact } from "../util/text.ts";

/** No text within the limit takes more: four bytes a character, and a byte order mark. */
const MAX_BYTES = 4 * MAX_OBJECTIVE_CHARS + 3;
const TOO_LONG = `is over the limit of ${exact(MAX_OBJECTIVE_CHARS)} characters. Keep the details in a file, and name that file in the objective.`;

export function cleanObjective(text: string, subject = "The objective"): string {
  const objective = text.replaceAll("\r\n", "\n").trim();
  if (!objective) throw new Error(`${subject} is empty. Say what must become true.`);
  if (objective.length > MAX_BYTES || [...objective].length > MAX_OBJECTIVE_CHARS)
    throw new Error(`${subject} ${TOO_LONG}`);
  return objective;
}

export async function readObjectiveFile(cwd: string, typed: string): Promise<string> {
  const subject = `The objective file ${typed}`;
  let text: string | undefined;
  try {
    const bytes = await buffer(createReadStream(resolveUserPath(cwd, dropMention(cwd, typed)), { end: MAX_BYTES }));
    if (bytes.length <= MAX_BYTES) text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error(`${subject} cannot be read: ${(error as Error).message}`);
  }
  if (text === undefined) throw new Error(`${subject} ${TOO_LONG}`);
  if (text.includes("\0")) throw new Error(`${subject} is not UTF-8 text. Save it as UTF-8.`);
  return cleanObjective(text, subject);
}
