// The lines that a file had and no longer has, by git's diff. A line that was only moved or formatted is not lost.
import type { Snapshots } from "../../../snapshots/snapshots.ts";

export interface DiffLine {
  /** It counts from 1, in the version of the file that has the line. */
  number: number;
  text: string;
}

/** Neighbouring lines that were removed, and those that took their place. Either list may be empty. */
export interface LineChange {
  removed: DiffLine[];
  added: DiffLine[];
}

export interface FileDiff {
  file: string;
  changes: LineChange[];
  /** Git shows no lines for such a file. */
  isBinary: boolean;
}

export interface LostLines {
  file: string;
  /** It is empty only for a binary file that was changed or deleted. */
  lines: DiffLine[];
}

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const IMPORT = /^\s*(import|from|use) |^\s*(const|let|var) \{.*\} = require\(/;
const STRING_OR_SPACE = /(["'])((?:\\.|(?!\1)[^\\])*)\1|\s+/g;

/** Removes what a formatter may change: white space outside strings, the kind of quote, and closing punctuation. */
export function stripFormatting(line: string): string {
  return line
    .replace(STRING_OR_SPACE, (_match, quote, contents) => (quote ? `"${contents}"` : ""))
    .replace(/[,;](?=[)\]}]|$)/g, "");
}

function parsePatch(file: string, patch: string): FileDiff {
  const changes: LineChange[] = [];
  let change: LineChange | undefined;
  let oldNumber = 0;
  let newNumber = 0;
  let isInHunk = false;
  for (const line of patch.split(/\r?\n/)) {
    const header = HUNK_HEADER.exec(line);
    // A file that became a link has two patches.
    if (line.startsWith("diff ")) isInHunk = false;
    if (header) {
      isInHunk = true;
      oldNumber = Number(header[1]);
      newNumber = Number(header[2]);
      change = undefined;
    } else if (isInHunk && line.startsWith(" ")) {
      oldNumber++;
      newNumber++;
      change = undefined;
    } else if (isInHunk && /^[-+]/.test(line)) {
      if (!change) {
        change = { removed: [], added: [] };
        changes.push(change);
      }
      if (line.startsWith("-")) change.removed.push({ number: oldNumber++, text: line.slice(1) });
      else change.added.push({ number: newNumber++, text: line.slice(1) });
    }
  }
  return { file, changes, isBinary: /^GIT binary patch$/m.test(patch) && !/^new file mode /m.test(patch) };
}

export async function readDiffs(snapshots: Snapshots, from: string, to: string, paths: string[]): Promise<FileDiff[]> {
  const diffs: FileDiff[] = [];
  for (const path of paths) diffs.push(parsePatch(path, String(await snapshots.patch(from, to, path))));
  return diffs;
}

/** Whether the same code was only wrapped at other places. */
function isOnlyReformatted({ removed, added }: LineChange): boolean {
  const unwrap = (lines: DiffLine[]): string => stripFormatting(lines.map(({ text }) => text.trim()).join(""));
  return unwrap(removed) === unwrap(added);
}

/** Whether the line imports something, and the lines in its place import all of that and more. */
function isWidenedImport({ text }: DiffLine, { added }: LineChange): boolean {
  if (!IMPORT.test(text)) return false;
  const listWords = (code: string): string[] => code.match(/[\w./@*-]+/g) ?? [];
  const words = new Set(added.flatMap((line) => listWords(line.text)));
  return listWords(text).every((word) => words.has(word));
}

/** Each added line accounts for one removed line with the same text, first in its own file and then in any other. */
export function selectLostLines(diffs: FileDiff[]): LostLines[] {
  const spareLines = new Map<string, number>();
  function takeSpare(spare: Map<string, number>, { text }: DiffLine): boolean {
    const key = stripFormatting(text);
    const left = spare.get(key) ?? 0;
    if (left > 0) spare.set(key, left - 1);
    return key === "" || left > 0;
  }

  const missing = diffs.map(({ file, changes, isBinary }) => {
    const edits = changes.filter((change) => !isOnlyReformatted(change));
    const ownSpare = new Map<string, number>();
    for (const { text } of edits.flatMap(({ added }) => added)) {
      const key = stripFormatting(text);
      ownSpare.set(key, (ownSpare.get(key) ?? 0) + 1);
    }
    const removed = edits.flatMap((change) => change.removed.filter((line) => !isWidenedImport(line, change)));
    const lines = removed.filter((line) => !takeSpare(ownSpare, line));
    for (const [key, left] of ownSpare) spareLines.set(key, (spareLines.get(key) ?? 0) + left);
    return { file, lines, isBinary };
  });

  const lost: LostLines[] = [];
  for (const { file, lines, isBinary } of missing) {
    const stillMissing = lines.filter((line) => !takeSpare(spareLines, line));
    if (stillMissing.length > 0 || isBinary) lost.push({ file, lines: stillMissing });
  }
  return lost;
}
