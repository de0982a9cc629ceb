// What pi loads from a project's folders, and would not find the same in a worktree.
import { readdir, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir, loadProjectContextFiles } from "@earendil-works/pi-coding-agent";
import { haveSameBytes } from "../../git/worktree-copies.ts";
import { isWithin, relativeTo } from "../../util/paths.ts";

const RESOURCES = [
  "settings.json",
  "mcp.json",
  "extensions",
  "skills",
  "prompts",
  "themes",
  "SYSTEM.md",
  "APPEND_SYSTEM.md",
];
const DEEPEST = 4;

/** The file, or the files of the folder, that the counterpart lacks. A folder that is missing whole is one path. */
async function lacking(own: string, counterpart: string, depth = 0): Promise<string[]> {
  const [stats, other] = await Promise.all([own, counterpart].map((path) => stat(path).catch(() => undefined)));
  if (!stats || own === counterpart) return [];
  if (!stats.isDirectory()) return !stats.isFile() || (await haveSameBytes(own, counterpart)) ? [] : [own];
  const names = await readdir(own);
  if (!other && depth > 0) return names.length ? [own] : [];
  if (depth === DEEPEST) return [];
  return (await Promise.all(names.map((name) => lacking(join(own, name), join(counterpart, name), depth + 1)))).flat();
}

/** The local paths that the project's settings name, which are relative to their folder. */
async function namedInSettings(folder: string): Promise<string[]> {
  const settings = await readFile(join(folder, "settings.json"), "utf8")
    .then((text) => JSON.parse(text.trim()))
    .catch(() => undefined);
  const entries = ["packages", "extensions", "skills", "prompts", "themes"].flatMap((key) => settings?.[key] ?? []);
  return entries.map((entry) => entry?.source ?? entry).filter((path) => typeof path === "string");
}

/** Shared skills are found in every folder from the working directory up. */
async function lackingSkills(repoRoot: string, cwd: string, there: string): Promise<string[]> {
  const skills = (folder: string): string => join(folder, ".agents", "skills");
  const own = cwd === homedir() ? [] : await lacking(skills(cwd), skills(there));
  return cwd === repoRoot || dirname(cwd) === cwd
    ? own
    : [...own, ...(await lackingSkills(repoRoot, dirname(cwd), dirname(there)))];
}

/** `cwd` is in the checkout whose root is `top`, and `there` is its place in the worktree. */
export async function resourcesLeftBehind(
  repoRoot: string,
  cwd: string,
  there: string,
  isTrusted: boolean,
): Promise<string[]> {
  const contextIn = (folder: string) => loadProjectContextFiles({ cwd: folder, agentDir: getAgentDir() });
  const loaded = new Set(contextIn(there).map(({ content }) => content));
  const left = contextIn(cwd).flatMap(({ path, content }) => (loaded.has(content) ? [] : [path]));
  if (isTrusted) {
    const [own, other] = [join(cwd, CONFIG_DIR_NAME), join(there, CONFIG_DIR_NAME)];
    for (const name of RESOURCES) left.push(...(await lacking(join(own, name), join(other, name))));
    for (const path of await namedInSettings(own))
      left.push(...(await lacking(resolve(own, path), resolve(other, path), DEEPEST)));
    left.push(...(await lackingSkills(repoRoot, cwd, there)));
  }
  return [...new Set(left)].map((path) => (isWithin(repoRoot, path) ? relativeTo(repoRoot, path) : path));
}
