// The constants, tables and helpers beside a test in a source file, which decide its result as its own text does.

export interface Declaration {
  name: string;
  text: string;
}

/** From `start` to the first end of a line outside all brackets that does not lead on. `skipped` matches strings and comments. */
export function statementAt(text: string, start: number, skipped: RegExp): string {
  const rest = text.slice(start);
  let depth = 0;
  for (const { 0: found, index } of rest.matchAll(new RegExp(`${skipped.source}|[()[\\]{}\\n]`, "g"))) {
    if ("([{".includes(found)) depth++;
    else if (")]}".includes(found)) depth--;
    else if (found === "\n" && depth <= 0 && !/[=>,]\s*$/.test(rest.slice(Math.max(0, index - 80), index)))
      return rest.slice(0, index);
  }
  return rest;
}

/** The test's text, and that of each declaration which it names, directly or through another. */
export function withWhatItUses(test: string, declarations: Declaration[]): string {
  const texts = new Set([test]);
  // The loop also reaches what it adds.
  for (const user of texts) {
    const words = new Set(user.match(/(?<![\w$]|[^.]\.)[\w$]+/g));
    for (const { name, text } of declarations) if (words.has(name)) texts.add(text);
  }
  return [...texts].join("");
}
