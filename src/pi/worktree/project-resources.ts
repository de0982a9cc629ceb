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
const MAX_DEPTH = 4;

/** The file, or the files of the folder, that the counterpart lacks. A folder that is missing whole is one path. */
async function listMissing(own: string, counterpart: string, depth = 0): Promise<string[]> {
  const [stats, other] = await Promise.all([own, counterpart].map((path) => stat(path).catch(() => undefined)));
  if (!stats || own === counterpart) return [];
  if (stats.isFile()) return (await haveSameBytes(own, counterpart)) ? [] : [own];
  if (!stats.isDirectory()) return [];
  const names = await readdir(own);
  if (!other && depth > 0) return names.length ? [own] : [];
  if (depth === MAX_DEPTH) return [];
  const inside = names.map((name) => listMissing(join(own, name), join(counterpart, name), depth + 1));
  return (await Promise.all(inside)).flat();
}

/** The local paths that the project's settings name, which are relative to their folder. */
async function listSettingsPaths(folder: string): Promise<string[]> {
  const settings = await readFile(join(folder, "settings.json"), "utf8")
    .then((text) => JSON.parse(text.trim()))
    .catch(() => undefined);
  const entries = ["packages", "extensions", "skills", "prompts", "themes"].flatMap((key) => settings?.[key] ?? []);
  return entries.map((entry) => entry?.source ?? entry).filter((path) => typeof path === "string");
}

/** Shared skills are found in every folder from the working directory up. */
async function listMissingSkills(repoRoot: string, cwd: string, there: string): Promise<string[]> {
  const skills = join(".agents", "skills");
  const missing = cwd === homedir() ? [] : await listMissing(join(cwd, skills), join(there, skills));
  if (cwd === repoRoot || dirname(cwd) === cwd) return missing;
  return [...missing, ...(await listMissingSkills(repoRoot, dirname(cwd), dirname(there)))];
}

/** `cwd` is in the checkout whose root is `repoRoot`, and `there` is its place in the worktree. */
export async function listResourcesLeftBehind(
  repoRoot: string,
  cwd: string,
  there: string,
  isTrusted: boolean,
): Promise<string[]> {
  const loadContext = (folder: string) => loadProjectContextFiles({ cwd: folder, agentDir: getAgentDir() });
  const loaded = new Set(loadContext(there).map(({ content }) => content));
  const left = loadContext(cwd).flatMap(({ path, content }) => (loaded.has(content) ? [] : [path]));
  if (isTrusted) {
    const own = join(cwd, CONFIG_DIR_NAME);
    const other = join(there, CONFIG_DIR_NAME);
    for (const name of RESOURCES) left.push(...(await listMissing(join(own, name), join(other, name))));
    for (const path of await listSettingsPaths(own))
      left.push(...(await listMissing(resolve(own, path), resolve(other, path), MAX_DEPTH)));
    left.push(...(await listMissingSkills(repoRoot, cwd, there)));
  }
  return [...new Set(left)].map((path) => (isWithin(repoRoot, path) ? relativeTo(repoRoot, path) : path));
}
