// The files that a command depends on, as far as can be told without running it.
import { readFile } from "node:fs/promises";
import { basename, join, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { wordsOf } from "./shell-words.ts";

/** Files that runners and build tools read without being told to. */
const CONFIG =
  /^(package\.json|(gnu)?makefile|justfile|conftest\.py|pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|cargo\.toml|go\.mod|[jt]sconfig.*\.json|biome\.jsonc?|.+\.(config|workspace)\.\w+|\.\w+rc(\.\w+)?)$/i;

async function scriptsIn(folder: string): Promise<Record<string, unknown>> {
  const manifest = await readFile(join(folder, "package.json"), "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  return manifest?.scripts ?? {};
}

/** Each word of the commands and of the package scripts that they name, as a path from where it would be read. */
async function namedBy(commands: string[], cwd: string): Promise<string[]> {
  const pending = new Map(commands.map((command) => [command, cwd]));
  const named: string[] = [];
  for (const [command, start] of pending) {
    const words = wordsOf(command)
      .flatMap((word) => [word, ...word.split(/[\s=]+/)])
      .filter(Boolean);
    const folder = words.includes("cd") ? resolve(start, words[words.indexOf("cd") + 1] ?? "") : start;
    const scripts = await scriptsIn(folder);
    for (const word of words) {
      if (typeof scripts[word] === "string") pending.set(scripts[word], folder);
      // `npm test` names a script and not the folder of that name, and `.` would name everything.
      else if (![folder, start].includes(resolve(start, word))) named.push(resolve(folder, word));
    }
  }
  return named;
}

/** Those of the paths, which are relative to `top`, that the commands depend on. */
export async function dependedOn(commands: string[], paths: string[], cwd: string, top: string): Promise<string[]> {
  if (!commands.length) return [];
  const named = (await namedBy(commands, cwd)).map((path) => relative(top, path).split(sep).join("/"));
  const isNamed = (path: string): boolean =>
    named.some(
      (name) => path === name || path.startsWith(`${name}/`) || (name.includes("*") && picomatch.isMatch(path, name)),
    );
  return paths.filter((path) => CONFIG.test(basename(path)) || isNamed(path));
}
