// Protected files have the contents that they had when the user named them.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Snapshot } from "../goal/state.ts";
import { REFUSALS } from "../prompts/replies.ts";
import { exact, someOf } from "../text.ts";
import { digestAll, MAX_FILES, patternsOf, projectPath, walk } from "./files.ts";
import type { Gate } from "./gate.ts";
import { gitPaths } from "./git.ts";
import { frozenIgnores, type Ignores, liveIgnores } from "./ignores.ts";

/** The files that each glob matches. */
function list(cwd: string, globs: string[], ignores: Ignores, receiptPath?: string): Map<string, string[]> {
  const receipt = receiptPath && projectPath(cwd, receiptPath);
  const all = new Set<string>();
  const byGlob = new Map<string, string[]>();
  for (const [glob, pattern] of patternsOf(cwd, globs)) {
    const paths: string[] = [];
    for (const path of walk(cwd, pattern, ignores)) {
      if (path === receipt) continue;
      paths.push(path);
      if (all.add(path).size > MAX_FILES)
        throw new Error(`"${glob}" brings the matches past ${exact(MAX_FILES)} files`);
    }
    byGlob.set(glob, paths);
  }
  return byGlob;
}

export async function takeSnapshot(cwd: string, globs: string[], receiptPath?: string): Promise<Snapshot> {
  const ignores = liveIgnores(cwd);
  const byGlob = list(cwd, globs, ignores, receiptPath);
  if (!byGlob.size) throw new Error(`"${globs[0]}" only makes an exception, so it matches no file`);
  // Git never ignores a file that it tracks, whatever the rules say.
  const tracked = gitPaths(cwd, "ls-files", "--cached", "--ignored", "--exclude-standard") ?? [];
  const paths = [...patternsOf(cwd, globs)].flatMap(([glob, pattern]) => {
    const matched = [...(byGlob.get(glob) ?? []), ...tracked.filter(pattern.matches)];
    if (!matched.length) throw new Error(`"${glob}" matches no file (what git ignores does not count)`);
    return matched;
  });
  const digests = await digestAll(cwd, new Set(paths));
  // A broken link has no contents, but it was there.
  return {
    globs,
    digests: Object.fromEntries(paths.map((path) => [path, digests.get(path) ?? ""])),
    ignores: ignores.rules,
  };
}

async function changesSince(
  snapshot: Snapshot,
  cwd: string,
  receiptPath?: string,
  signal?: AbortSignal,
): Promise<string[]> {
  const before = new Map(Object.entries(snapshot.digests));
  const matched = list(cwd, snapshot.globs, frozenIgnores(cwd, snapshot.ignores), receiptPath);
  const added = new Set([...matched.values()].flat().filter((path) => !before.has(path)));
  const now = await digestAll(cwd, before.keys(), signal);
  const differing = [...before].filter(([path, digest]) => (now.get(path) ?? "") !== digest);
  return [
    ...differing.map(([path]) => `${path} (${now.has(path) ? "changed" : "deleted"})`),
    ...[...added].map((path) => `${path} (new)`),
  ];
}

const MOST_CHANGES_KEPT = 100;

export const filesUnchanged: Gate = async ({ goal, ctx, receiptPath, signal, proof: earlier }) => {
  const changes: string[] = [];
  for (const snapshot of goal.gates.protect)
    changes.push(...(await changesSince(snapshot, ctx.cwd, receiptPath, signal)));
  const proof = { changed: changes.slice(0, MOST_CHANGES_KEPT) };
  if (!changes.length) return { proof };
  return {
    proof,
    refusal: {
      reason: `protected files differ: ${someOf(changes, 3)}`,
      explanation: (earlier.checks ? REFUSALS.changedByCheck : REFUSALS.changed)(changes),
    },
  };
};

/** Where a write to this path would land, whether or not it exists yet. */
function landing(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(landing(dirname(path)), basename(path));
}

/** Whether the path that pi's `edit` or `write` was given is protected. This saves a turn; the digests decide. */
export function isProtected(snapshots: Snapshot[], cwd: string, typed: string): boolean {
  const spelled = projectPath(cwd, typed.startsWith("file://") ? fileURLToPath(typed) : typed.replace(/^@/, ""));
  const paths = [spelled, projectPath(realpathSync.native(cwd), landing(resolve(cwd, spelled)))];
  return snapshots.some(({ globs, digests, ignores: rules }) => {
    const ignores = frozenIgnores(cwd, rules);
    ignores.enter(".");
    const patterns = [...patternsOf(cwd, globs).values()];
    return paths.some(
      (path) => Object.hasOwn(digests, path) || (patterns.some(({ matches }) => matches(path)) && !ignores.has(path)),
    );
  });
}
