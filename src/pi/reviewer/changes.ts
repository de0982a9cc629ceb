// What the reviewer is shown of the changes since the start. It cannot run git, and a weakened test shows only there.

import { realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { relative, resolve, sep } from "node:path";
import { defineTool, type ToolDefinition, truncateHead } from "@earendil-works/pi-coding-agent";
import type { ReviewRequest } from "../../engine/gate-runs/gate-runner.ts";
import { findRepository } from "../../git/git.ts";
import { diffSinceCommit } from "../../git/status.ts";
import { findStartTree } from "../../goal/state.ts";
import * as prompts from "../../prompts/audit.ts";
import type { FileChange } from "../../snapshots/snapshots.ts";
import { resolveUserPath } from "../../util/paths.ts";
import { truncate } from "../../util/text.ts";
import type { Using } from "../session/parts.ts";
import { type ReadAccess, readInSession, toTextResult } from "./reading.ts";

const PAGE = { maxLines: 400, maxBytes: 30_000 };
const SAMPLE_LINES = 200;

/** Paths are relative to `repoRoot`. */
export interface GoalChanges {
  repoRoot: string;
  since: "snapshot" | "commit";
  files: FileChange[];
  /** Files whose changes cannot be shown. */
  unseen: string[];
  patch(path: string): Promise<Buffer>;
}

export async function findChanges(
  { cwd, warnings }: Using<"cwd" | "warnings">,
  { goal, files }: ReviewRequest,
): Promise<GoalChanges | undefined> {
  const start = findStartTree(goal);
  const last = goal.snapshots.at(-1);
  // If the first snapshot was taken after work had begun, it cannot stand for the start.
  const isFromStart = goal.log.find(({ event }) => event.type === "snapshot")?.turn === 0;
  if (files && start && isFromStart) {
    const { snapshots, tree } = files;
    const changed = await warnings.ifFails(() => snapshots.changes(start, tree));
    const unseen = last?.leftAlone ? (await snapshots.capture()).leftAlone.map(({ path }) => path) : [];
    const patch = (path: string): Promise<Buffer> => snapshots.patch(start, tree, path);
    if (changed) return { repoRoot: snapshots.repoRoot, since: "snapshot", files: changed, unseen, patch };
  }
  const repository = await findRepository(cwd);
  if (!repository || !goal.head) return undefined;
  return {
    repoRoot: repository.repoRoot,
    since: "commit",
    ...(await diffSinceCommit(repository.repoRoot, goal.head)),
  };
}

/**
 * Whether the user's rules let this file be read. An extension that guards a file may answer `read` without an error,
 * so the test is whether the session's `read` really gives the file's lines.
 */
async function mayRead(call: ReadAccess, path: string): Promise<boolean> {
  const shown = await readInSession(call, path, 1, SAMPLE_LINES);
  const text = await readFile(path, "utf8").catch(() => undefined);
  if (text === undefined) return /ENOENT|ENOTDIR|EISDIR|no such file|not found/i.test(shown);
  const sample = text.slice(0, 10_000).split("\n", SAMPLE_LINES);
  return sample.every((line) => shown.includes(line.trim().slice(0, 200))) || /^\[Line 1 is /.test(shown);
}

/** One page of a patch. `offset` is the number of its first line. */
function takePage(patch: string, offset: number): string {
  const lines = patch.trimEnd().split("\n");
  const first = Math.max(1, Math.floor(offset));
  const wanted = lines.slice(first - 1, first + PAGE.maxLines).map((line) => truncate(line, 2000));
  const { content, outputLines } = truncateHead(wanted.join("\n"), PAGE);
  const next = first + outputLines;
  return next > lines.length ? content : `${content}\n${prompts.describeNextPage(next, lines.length)}`;
}

export function createDiffTool(call: ReadAccess, { repoRoot, files, patch }: GoalChanges): ToolDefinition {
  return defineTool({
    name: "diff",
    label: "diff",
    ...prompts.DIFF_TOOL,
    async execute(_id, { path, offset = 1 }) {
      const absolutePath = resolveUserPath(realpathSync(call.cwd), path);
      const repoPath = relative(repoRoot, absolutePath).replaceAll(sep, "/");
      const file = files.find((change) => change.path === repoPath);
      if (!file) return toTextResult(prompts.NOT_CHANGED);
      if (!file.insertions && !file.deletions) return toTextResult(prompts.NO_LINES);
      if (!(await mayRead(call, resolve(repoRoot, repoPath)))) return toTextResult(prompts.MAY_NOT_READ);
      return toTextResult(takePage(String(await patch(repoPath)), offset));
    },
  });
}

/** The list for the reviewer. Its paths are relative to `cwd`, as the reviewer's tools take them. */
export function toChangeList(
  { cwd }: Using<"cwd">,
  { repoRoot, since, files, unseen }: GoalChanges,
): prompts.ChangeList {
  const realCwd = realpathSync(cwd);
  const fromCwd = (path: string): string => relative(realCwd, resolve(repoRoot, path));
  return { since, files: files.map((file) => ({ ...file, path: fromCwd(file.path) })), unseen: unseen.map(fromCwd) };
}
