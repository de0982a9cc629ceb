// Cutting pieces out of source code and config files, which are read as text and never run.

/** A constant, table or helper beside an inline test. It decides the test's result as much as the test's own text. */
export interface SourceDeclaration {
  name: string;
  text: string;
}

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

/** From `start` to the bracket that closes the first one. `token` matches brackets, and whole strings and comments. */
export function sliceBrackets(text: string, start: number, token: RegExp): string {
  const rest = text.slice(start);
  let depth = 0;
  for (const { 0: found, index } of rest.matchAll(token)) {
    if (found === "{" || found === "(") depth++;
    if (found === "}" || found === ")") {
      depth--;
      if (depth === 0) return rest.slice(0, index + 1);
    }
  }
  return rest;
}

/** From `start` to the first line break that is outside all brackets and follows no `=`, `>` or `,`. */
export function sliceStatement(text: string, start: number, stringOrComment: RegExp): string {
  const rest = text.slice(start);
  const token = new RegExp(`${stringOrComment.source}|[()[\\]{}\\n]`, "g");
  let depth = 0;
  for (const { 0: found, index } of rest.matchAll(token)) {
    if ("([{".includes(found)) depth++;
    if (")]}".includes(found)) depth--;
    if (found !== "\n" || depth > 0) continue;
    const continues = /[=>,]\s*$/.test(rest.slice(Math.max(0, index - 80), index));
    if (!continues) return rest.slice(0, index);
  }
  return rest;
}

/** The test's text, followed by that of each declaration which it names, directly or through another. */
export function appendUsedDeclarations(test: string, declarations: SourceDeclaration[]): string {
  const texts = new Set([test]);
  // A loop over a Set also visits what is added to it.
  for (const user of texts) {
    // A word after a single dot is a member of something else.
    const identifiers = new Set(user.match(/(?<![\w$]|[^.]\.)[\w$]+/g));
    for (const { name, text } of declarations) {
      if (identifiers.has(name)) texts.add(text);
    }
  }
  return [...texts].join("");
}
