// Finding the examples in a Markdown plan: the code fences and comments, whose boxes are not tasks.
// It follows what the author meant. By CommonMark's rules, a nested or unclosed fence would swallow the tasks after it.

const FENCE = /^((?:[\s>]|[-*+]\s|\d+[.)]\s)*)(`{3,}(?!.*`)|~{3,})(.*)$/;
/** A fence line that is indented this much more than the opening one is a part of the code. */
const CODE_INDENT = 4;

export interface Example {
  /** The indexes of its first and last lines. */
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
function findCommentEnd(lines: string[], first: number): number | undefined {
  if (!/^\s*<!--/.test(lines[first] ?? "")) return undefined;
  for (let index = first; index < lines.length; index++) {
    if (index > first && lines[index]?.includes("<!--")) return undefined;
    if (lines[index]?.includes("-->")) return index;
  }
  return undefined;
}

function readComment(lines: string[], first: number): Example | undefined {
  const last = findCommentEnd(lines, first);
  if (last === undefined) return undefined;
  const column = lines[first]?.indexOf("<") ?? 0;
  const endsItsLine = /-->\s*$/.test(lines[last] ?? "");
  return { first, last, column, isCertain: endsItsLine };
}

function readFence(line: string): { prefix: string; marks: string; hasLanguage: boolean } | undefined {
  const [, prefix = "", marks, language = ""] = FENCE.exec(line) ?? [];
  return marks ? { prefix, marks, hasLanguage: language.trim() !== "" } : undefined;
}

/** What a line does inside an open fence. It is `ambiguous` if it is read as code, but may have been meant to close. */
function classifyLine(line: string, open: OpenFence): "code" | "ambiguous" | "opens" | "closes" {
  const fence = readFence(line);
  if (!fence) return line.trimEnd().endsWith(open.marks) ? "ambiguous" : "code";
  if (!fence.marks.startsWith(open.marks)) return "code";
  const isIndented = fence.prefix.length >= open.column + CODE_INDENT;
  const followsBullet = /[^\s>]/.test(fence.prefix);
  if (isIndented || followsBullet) return "ambiguous";
  // Nobody closes a fence with a language, so that opens another.
  return fence.hasLanguage ? "opens" : "closes";
}

/** The outermost examples, in order. */
export function findExamples(lines: string[]): Example[] {
  const examples: Example[] = [];
  const openFences: OpenFence[] = [];

  function openFence(index: number): void {
    const fence = readFence(lines[index] ?? "");
    if (fence) openFences.push({ first: index, column: fence.prefix.length, marks: fence.marks, isCertain: true });
  }

  function closeFence({ first, column, isCertain }: OpenFence, last: number): void {
    openFences.pop();
    // The examples that began inside this one are a part of it.
    while ((examples.at(-1)?.first ?? -1) > first) examples.pop();
    // After a blank line, the closing fence may be meant to open the next example.
    const followsBlankLine = lines[last - 1]?.trim() === "";
    examples.push({ first, last, column, isCertain: isCertain && !followsBlankLine });
  }

  for (let index = 0; index < lines.length; index++) {
    const innermost = openFences.at(-1);
    if (innermost) {
      const kind = classifyLine(lines[index] ?? "", innermost);
      if (kind === "ambiguous" || kind === "opens") innermost.isCertain = false;
      if (kind === "opens") openFence(index);
      if (kind === "closes") closeFence(innermost, index);
      continue;
    }
    const comment = readComment(lines, index);
    if (comment) {
      examples.push(comment);
      index = comment.last;
    } else openFence(index);
  }
  // With a fence left over, any of the others may have been paired wrongly.
  return openFences.length ? examples.map((example) => ({ ...example, isCertain: false })) : examples;
}
