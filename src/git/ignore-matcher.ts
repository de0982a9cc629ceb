// Matching paths against ignore rules that are no longer on disk, which git itself cannot be asked about.
// The `ignore` package does it in process, where git would need them laid out in a temporary repository. It is held
// against git in protect.test.ts. The one known difference is that its "?" is a character, and git's a byte.
import { realpathSync } from "node:fs";
import { resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { parentFolder } from "../util/paths.ts";

/** The rules of a folder's .gitignore, as they would be written in the one at the root. */
function rootedRules(folder: string, text: string): string[] {
  const prefix = folder && `/${folder.replace(/[\\*?[\]]/g, "\\$&")}`;
  return text.split(/\r?\n/).flatMap((line) => {
    const [, mark, rule = ""] = /^(!?)(.*)/s.exec(line) ?? [];
    if (line.startsWith("#") || /^\/? *$/.test(rule)) return [];
    // A slash anywhere but at its end ties a rule to its folder.
    return `${mark}${prefix}/${/\/(?! *$)/.test(rule) ? rule.replace(/^\//, "") : `**/${rule}`}`;
  });
}

/** Paths are relative to the working directory, and may lie above it. */
export class IgnoreMatcher {
  readonly #cwd: string;
  readonly #rules = new Map<string, string[]>();
  /** For a folder, its rules after those of the folders above it. */
  readonly #compiled = new Map<string, Ignore>();

  constructor(cwd: string, rules: Record<string, string> = {}) {
    this.#cwd = realpathSync.native(cwd);
    for (const [folder, text] of Object.entries(rules)) this.setRules(folder, text);
  }

  /** The root is that of the file system. */
  #fromRoot(path: string): string {
    return resolve(this.#cwd, path)
      .replaceAll(sep, "/")
      .replace(/^\/+|(?<=^\w):/, "");
  }

  setRules(folder: string, text: string): void {
    const key = this.#fromRoot(folder);
    this.#rules.set(key, rootedRules(key, text));
    this.#compiled.clear();
  }

  #rulesFor(folder: string): Ignore {
    if (folder && !this.#rules.has(folder)) return this.#rulesFor(parentFolder(folder));
    const known = this.#compiled.get(folder);
    if (known) return known;
    const rules = ignore({ ignorecase: false, allowRelativePaths: true });
    if (folder) rules.add(this.#rulesFor(parentFolder(folder)));
    this.#compiled.set(folder, rules.add(this.#rules.get(folder) ?? []));
    return rules;
  }

  ignores(path: string, isFolder = false): boolean {
    const key = this.#fromRoot(path);
    return key !== "" && this.#rulesFor(parentFolder(key)).ignores(isFolder ? `${key}/` : key);
  }
}
