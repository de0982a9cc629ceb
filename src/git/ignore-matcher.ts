// Matching paths against ignore rules that are no longer on the disk, which git itself cannot be asked about.
// The `ignore` package does the matching. Its one known difference from git is that "?" is a character, and not a byte.
import { realpathSync } from "node:fs";
import { resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { parentFolder } from "../util/paths.ts";

/** The package knows only one .gitignore, so a folder's rules are rewritten as they would be in one at the root. */
function anchorRules(folder: string, text: string): string[] {
  const prefix = folder === "" ? "" : `/${folder.replace(/[\\*?[\]]/g, "\\$&")}`;
  return text.split(/\r?\n/).flatMap((line) => {
    const negation = line.startsWith("!") ? "!" : "";
    const rule = line.slice(negation.length);
    if (line.startsWith("#") || /^\/? *$/.test(rule)) return [];
    // A slash anywhere but at its end ties a rule to its folder. Any other rule holds at every depth.
    const isTied = /\/(?! *$)/.test(rule);
    return `${negation}${prefix}/${isTied ? rule.replace(/^\//, "") : `**/${rule}`}`;
  });
}

/** Paths are relative to the working directory, and may lie above it. */
export class IgnoreMatcher {
  readonly #cwd: string;
  readonly #rulesByFolder = new Map<string, string[]>();
  /** For a folder, its rules after those of the folders above it. */
  readonly #compiled = new Map<string, Ignore>();

  constructor(cwd: string, rules: Record<string, string> = {}) {
    this.#cwd = realpathSync.native(cwd);
    for (const [folder, text] of Object.entries(rules)) this.setRules(folder, text);
  }

  /** The path from the root of the file system, with no slash at its start and no colon after a drive's letter. */
  #toKey(path: string): string {
    const absolute = resolve(this.#cwd, path).replaceAll(sep, "/");
    return absolute.replace(/^\/+|(?<=^\w):/, "");
  }

  setRules(folder: string, text: string): void {
    const key = this.#toKey(folder);
    this.#rulesByFolder.set(key, anchorRules(key, text));
    this.#compiled.clear();
  }

  #compile(folder: string): Ignore {
    if (folder && !this.#rulesByFolder.has(folder)) return this.#compile(parentFolder(folder));
    const known = this.#compiled.get(folder);
    if (known) return known;
    const rules = ignore({ ignorecase: false, allowRelativePaths: true });
    if (folder) rules.add(this.#compile(parentFolder(folder)));
    rules.add(this.#rulesByFolder.get(folder) ?? []);
    this.#compiled.set(folder, rules);
    return rules;
  }

  ignores(path: string, isFolder = false): boolean {
    const key = this.#toKey(path);
    return key !== "" && this.#compile(parentFolder(key)).ignores(isFolder ? `${key}/` : key);
  }
}
