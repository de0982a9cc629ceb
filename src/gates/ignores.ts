// Git's ignore rules, read once and then frozen: a rule that the agent adds later hides nothing.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { git } from "./git.ts";

/** Rules by folder. Folders, like all protected paths, are relative to the working directory and use "/". */
export type Rules = Record<string, string>;

export interface Ignores {
  rules: Rules;
  /** Call before listing a folder. */
  enter(folder: string): void;
  /** A folder's path ends in "/". */
  has(path: string): boolean;
}

const textOf = (path: string | undefined): string => (path && existsSync(path) ? readFileSync(path, "utf8") : "");

function matching(cwd: string, rules: Rules, enter: (folder: string) => void): Ignores {
  const compiled = new Map<string, Ignore>();
  const absolute = (path: string): string => resolve(cwd, path).replaceAll(sep, "/");
  let scopes: { prefix: string; folder: string }[] = [];
  let known = -1;
  return {
    rules,
    enter(folder) {
      enter(folder);
      const folders = Object.keys(rules);
      if (folders.length === known) return;
      known = folders.length;
      // Outermost first: the innermost rule that speaks has the last word.
      scopes = folders.map((name) => ({ folder: name, prefix: posix.join(absolute(name), "/") }));
      scopes.sort((a, b) => a.prefix.length - b.prefix.length);
    },
    has(path) {
      const full = scopes.length ? absolute(path) + (path.endsWith("/") ? "/" : "") : "";
      let isIgnored = false;
      for (const { prefix, folder } of scopes) {
        if (full.length <= prefix.length || !full.startsWith(prefix)) continue;
        const matcher =
          compiled.get(folder) ?? ignore({ ignorecase: false, allowRelativePaths: true }).add(rules[folder] ?? "");
        compiled.set(folder, matcher);
        const { ignored, unignored } = matcher.test(full.slice(prefix.length));
        if (ignored || unignored) isIgnored = ignored;
      }
      return isIgnored;
    },
  };
}

export const frozenIgnores = (cwd: string, rules: Rules): Ignores => matching(cwd, rules, () => {});

/** The rules as they are now, gathered folder by folder. Outside a repository git ignores nothing. */
export function liveIgnores(cwd: string): Ignores {
  const [up, exclude] = git(cwd, "rev-parse", "--show-cdup", "--git-path", "info/exclude")?.split("\n") ?? [];
  if (up === undefined || !exclude) return frozenIgnores(cwd, {});
  const configHome = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const personal = git(cwd, "config", "--path", "core.excludesFile")?.trim() || join(configHome, "git", "ignore");
  const top = resolve(cwd, up);
  const rules: Rules = {};
  const seen = new Set<string>();
  function read(folder: string): void {
    const path = resolve(cwd, folder);
    if (seen.has(path) || !join(path, "/").startsWith(join(top, "/"))) return;
    seen.add(path);
    const sources = [...(path === top ? [personal, resolve(cwd, exclude as string)] : []), join(path, ".gitignore")];
    const text = sources.map(textOf).filter(Boolean).join("\n");
    if (text) rules[folder] = text;
    read(posix.join(folder, ".."));
  }
  return matching(cwd, rules, read);
}
