// Cutting pieces out of source code and config files, which are read as text and never run.

/** The words in the values of these keys, in JavaScript, JSON, YAML or Python. `keys` is a regular expression. */
export function readConfigValues(keys: string, text: string): string[] {
  const array = String.raw`\[[^\]]*\]`;
  const object = String.raw`\{[^}]*\}`;
  const call = String.raw`[\w.]+\([^)]*\)`;
  const yamlList = String.raw`(?:-\s.*\s*)+`;
  const word = String.raw`[^\s,]+`;
  const entry = new RegExp(
    String.raw`\b(?:${keys})["']?\s*[:=]\s*(${array}|${object}|${call}|${yamlList}|${word})`,
    "g",
  );
  return [...text.matchAll(entry)].flatMap(
    ([, value = ""]) => value.replaceAll("<rootDir>", ".").match(/[\w@./-]+/g) ?? [],
  );
}

/** From `start` to the end of the first block in braces, or to a semicolon before it. It returns the offset after that. */
export function findItemEnd(text: string, start: number, stringOrComment: RegExp): number {
  const token = new RegExp(`${stringOrComment.source}|[()[\\]{};]`, "g");
  let depth = 0;
  for (const { 0: found, index } of text.slice(start).matchAll(token)) {
    if ("([{".includes(found)) depth++;
    if (")]}".includes(found)) depth--;
    if (depth <= 0 && (found === "}" || found === ";")) return start + index + 1;
  }
  return text.length;
}
