// Which lines of a Markdown plan are examples, in fences or comments, as its author meant them. By CommonMark, a fence
// inside a fence, or one that is never closed, swallows the tasks after it.

const FENCE = /^((?:[\s>]|[-*+]\s|\d+[.)]\s)*)(`{3,}(?!.*`)|~{3,})(.*)$/;
/** A fence line that is indented this much more than the opening one is a part of the code. */
const CODE_INDENT = 4;

export interface Example {
  /** Indexes of lines. */
  first: number;
  last: number;
  /** Where the fence or comment starts in its first line. */
  column: number;
  /** Whether everyone would agree on where it ends. */
  isCertain: boolean;
}

interface OpenFence extends Omit<Example, "last"> {
  marks: string;
}

/** The last line of a comment that starts here. It is undefined if none does, or if another starts before it ends. */
function commentEnd(lines: string[], first: number): number | undefined {
  if (!/^\s*<!--/.test(lines[first] ?? "")) return undefined;
  for (let index = first; index < lines.length; index++) {
    if (index > first && lines[index]?.includes("<!--")) return undefined;
    if (lines[index]?.includes("-->")) return index;
  }
  return undefined;
}

/** The outermost ones, in order. A fence with a language opens one more, since no fence is closed that way. */
export function examplesIn(lines: string[]): Example[] {
  const examples: Example[] = [];
  const open: OpenFence[] = [];
  for (let index = 0; index < lines.length; index++) {
    const outer = open.at(-1);
    const last = outer ? undefined : commentEnd(lines, index);
    if (last !== undefined) {
      const isCertain = /-->\s*$/.test(lines[last] ?? "");
      examples.push({ first: index, last, column: lines[index]?.indexOf("<") ?? 0, isCertain });
      index = last;
      continue;
    }
    const [, prefix = "", marks, language = ""] = FENCE.exec(lines[index] ?? "") ?? [];
    if (outer && !marks && lines[index]?.trimEnd().endsWith(outer.marks)) outer.isCertain = false;
    if (!marks || (outer && !marks.startsWith(outer.marks))) continue;
    const isDeep = outer && (prefix.length >= outer.column + CODE_INDENT || /[^\s>]/.test(prefix));
    if (outer && (isDeep || language.trim())) outer.isCertain = false;
    if (isDeep) continue;
    if (!outer || language.trim()) open.push({ first: index, column: prefix.length, marks, isCertain: true });
    else {
      open.pop();
      while ((examples.at(-1)?.first ?? -1) > outer.first) examples.pop();
      // After a blank line, this one may be meant to open the next example.
      const isCertain = outer.isCertain && lines[index - 1]?.trim() !== "";
      examples.push({ first: outer.first, last: index, column: outer.column, isCertain });
    }
  }
  // With a fence left over, any of the others may have been paired wrongly.
  return open.length ? examples.map((example) => ({ ...example, isCertain: false })) : examples;
}
