// The parts of a change that --untested reverts: the hunks of git's diff, with its default context of three lines.
import { findTestSection } from "../../../testing/files/inline-tests.ts";
import type { TestRun } from "../../../testing/results.ts";
import { LANGUAGES } from "../../../testing/runners/list.ts";
import { type ClaimChanges, sortChanges } from "../changes/changes.ts";
import type { TestsClaim } from "../claim.ts";
import type { UntestedPart } from "../stored.ts";
import { isWorthReverting, reduceToBehaviour } from "./untested-code.ts";

/** One line that the change has added or removed. */
interface LineEdit {
  /** Its number in the present file. A removed line has that of the line which it came before. */
  line: number;
  /** The text of a removed line, with its line break. */
  removed?: string;
}

/** One or more hunks of a file. */
export interface Part {
  file: string;
  edits: LineEdit[];
  /** The present file's lines, with their line breaks. They are read as Latin-1, which keeps every byte. */
  lines: string[];
  /** The part is all of a new file, so reverting it takes the file away. */
  isNewFile: boolean;
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The edits of each hunk. Tests inside the file are left out, or a part would take its own test away with it. */
function parseHunks(file: string, patch: string, before: string, after: string): LineEdit[][] {
  const oldLines = splitLines(before);
  const oldTests = findTestSection(file, before);
  const newTests = findTestSection(file, after);
  const hunks: LineEdit[][] = [];
  let edits: LineEdit[] | undefined;
  let oldLine = 0;
  let line = 0;
  for (const text of patch.split("\n")) {
    const header = HUNK_HEADER.exec(text);
    if (header) {
      oldLine = Math.max(1, Number(header[1]));
      line = Math.max(1, Number(header[3]));
      edits = [];
      hunks.push(edits);
    } else if (edits) {
      const sign = text[0];
      if (sign === "-" && !oldTests.has(oldLine)) edits.push({ line, removed: oldLines[oldLine - 1] ?? "" });
      if (sign === "+" && !newTests.has(line)) edits.push({ line });
      if (sign === "-" || sign === " ") oldLine++;
      if (sign === "+" || sign === " ") line++;
    }
  }
  return hunks.filter((hunk) => hunk.length > 0);
}

/** The file without this part of the change. */
export function revertPart({ edits, lines }: Part): Buffer {
  const editsByLine = Map.groupBy(edits, ({ line }) => line);
  // The empty line at the end is the place of what was removed after the last one.
  const reverted = [...lines, ""].flatMap((text, index) => {
    const here = editsByLine.get(index + 1) ?? [];
    const restored = here.flatMap(({ removed }) => removed ?? []);
    const isAdded = restored.length < here.length;
    return isAdded ? restored : [...restored, text];
  });
  return Buffer.from(reverted.join(""), "latin1");
}

/** Blank lines at either end of the part are left out. */
export function locatePart({ file, edits, lines }: Part): UntestedPart {
  const hasText = ({ line, removed }: LineEdit): boolean => (removed ?? lines[line - 1] ?? "").trim() !== "";
  const withText = edits.some(hasText) ? edits.filter(hasText) : edits;
  const numbers = withText.map(({ line }) => Math.max(1, Math.min(line, lines.length)));
  return { file, line: numbers[0] ?? 1, endLine: numbers.at(-1) ?? 1 };
}

const BLANK_OR_COMMENT = /^\s*($|\/?\*|\/\/|#\s)/;

/** Whether it only deletes whole functions, imports or the like. Nobody writes a test that unused code is gone. */
function onlyDeletesTopLevelCode({ file, edits, lines }: Part): boolean {
  if (!LANGUAGES.some(({ sourceFiles }) => sourceFiles.test(file))) return false;
  const code = edits.filter(({ line, removed }) => !BLANK_OR_COMMENT.test(removed ?? lines[line - 1] ?? ""));
  if (code.length === 0 || code.some(({ removed }) => removed === undefined)) return false;
  const deletions = Map.groupBy(code, ({ line }) => line);
  return [...deletions.values()].every(([first]) => /^\S/.test(first?.removed ?? ""));
}

async function splitFile({ baseline, changes }: TestsClaim, file: string): Promise<Part[]> {
  const { snapshots } = baseline;
  const oldEntry = baseline.files.get(file);
  const entry = changes.files.get(file);
  // A file that is gone has no lines to name, and a link has no code.
  if (!entry || entry.mode === "120000" || oldEntry?.mode === "120000") return [];
  const before = oldEntry ? await snapshots.get(oldEntry.id) : Buffer.alloc(0);
  const after = await snapshots.get(entry.id);
  const patch = await snapshots.patch(baseline.tree, changes.tree, file);
  const lines = splitLines(after.toString("latin1"));
  const hunks = parseHunks(file, patch.toString("latin1"), before.toString("latin1"), lines.join(""));

  const behaviour = reduceToBehaviour(file, String(after));
  const parts: Part[] = [];
  for (const edits of hunks) {
    const part = { file, edits, lines, isNewFile: !oldEntry };
    if (onlyDeletesTopLevelCode(part)) continue;
    if (reduceToBehaviour(file, String(revertPart(part))) !== behaviour) parts.push(part);
  }
  return parts;
}

/** The new files that only have the contents of a file that is gone. */
function listRenamed({ baseline }: TestsClaim, { edited, added, files }: ClaimChanges): string[] {
  const goneIds = new Set(edited.filter((path) => !files.has(path)).map((path) => baseline.files.get(path)?.id));
  return added.filter((path) => goneIds.has(files.get(path)?.id));
}

/** The parts of each source file that has any. `run` is a run of the change, which tells new test files from source. */
export async function listPartsByFile(claim: TestsClaim, run: TestRun): Promise<Part[][]> {
  const { baseline, changes, config } = claim;
  const { toRevert } = sortChanges(baseline, changes, config.command, run);
  // The test command would only write its own files again.
  const leftOut = new Set([...listRenamed(claim, changes), ...baseline.written, ...changes.newEntryPoints]);
  const partsByFile: Part[][] = [];
  for (const file of toRevert.filter((path) => isWorthReverting(path) && !leftOut.has(path)).sort()) {
    const parts = await splitFile(claim, file);
    if (parts.length > 0) partsByFile.push(parts);
  }
  return partsByFile;
}
