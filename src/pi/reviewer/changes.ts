// What the reviewer is shown of the changes since the start. It cannot run git, and a weakened test shows only there.

import { realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { relative, resolve, sep } from "node:path";
import { defineTool, type ToolDefinition, truncateHead } from "@earendil-works/pi-coding-agent";
import type { ReviewRequest } from "../../engine/gate-runner.ts";
import { findRepository } from "../../git/git.ts";
import { changesSinceCommit } from "../../git/status.ts";
import * as words from "../../prompts/audit.ts";
import type { FileChange } from "../../snapshots/snapshots.ts";
import { userPath } from "../../util/paths.ts";
import { truncate } from "../../util/text.ts";
import type { Using } from "../session/parts.ts";
import { type Reader, readInSession, textResult } from "./reading.ts";

const PAGE = { maxLines: 400, maxBytes: 30_000 };
const SAMPLE_LINES = 200;

/** Paths are relative to `top`. */
export interface Changes {
  repoRoot: string;
  since: "snapshot" | "commit";
  files: FileChange[];
  /** Files whose changes cannot be shown. */
  unseen: string[];
  patch(path: string): Promise<Buffer>;
}

export async function changesOf(
  { cwd, warnings }: Using<"cwd" | "warnings">,
  { goal, files }: ReviewRequest,
): Promise<Changes | undefined> {
  const [first, last] = [goal.snapshots[0], goal.snapshots.at(-1)];
  // A goal from before there were snapshots has its first one in mid-work.
  const isFromStart = goal.log.find(({ event }) => event.type === "snapshot")?.turn === 0;
  if (files && first && isFromStart) {
    const { snapshots, tree } = files;
    const changed = await warnings.ifFails(() => snapshots.changes(first.tree, tree));
    const unseen = last?.leftAlone ? (await snapshots.capture()).leftAlone.map(({ path }) => path) : [];
    const patch = (path: string): Promise<Buffer> => snapshots.patch(first.tree, tree, path);
    if (changed) return { repoRoot: snapshots.repoRoot, since: "snapshot", files: changed, unseen, patch };
  }
  const repository = await findRepository(cwd);
  if (!repository || !goal.head) return undefined;
  return {
    repoRoot: repository.repoRoot,
    since: "commit",
    ...(await changesSinceCommit(repository.repoRoot, goal.head)),
  };
}

/** A guard may answer without an error, so the test is whether the session's `read` really gives the file's lines. */
async function mayRead(call: Reader, path: string): Promise<boolean> {
  const shown = await readInSession(call, path, 1, SAMPLE_LINES);
  const text = await readFile(path, "utf8").catch(() => undefined);
  if (text === undefined) return /ENOENT|ENOTDIR|EISDIR|no such file|not found/i.test(shown);
  const sample = text.slice(0, 10_000).split("\n", SAMPLE_LINES);
  return sample.every((line) => shown.includes(line.trim().slice(0, 200))) || /^\[Line 1 is /.test(shown);
}

export function diffTool(call: Reader, { repoRoot, files, patch }: Changes): ToolDefinition {
  const { cwd } = call;
  return defineTool({
    name: "diff",
    label: "diff",
    ...words.DIFF_TOOL,
    async execute(_id, { path, offset = 1 }) {
      const wanted = relative(repoRoot, userPath(realpathSync(cwd), path))
        .split(sep)
        .join("/");
      const file = files.find((change) => change.path === wanted);
      if (!file) return textResult(words.NOT_CHANGED);
      if (!file.insertions && !file.deletions) return textResult(words.NO_LINES);
      if (!(await mayRead(call, resolve(repoRoot, wanted)))) return textResult(words.MAY_NOT_READ);
      const lines = String(await patch(wanted))
        .trimEnd()
        .split("\n");
      const from = Math.max(1, Math.floor(offset));
      const page = truncateHead(
        lines
          .slice(from - 1, from + PAGE.maxLines)
          .map((line) => truncate(line, 2000))
          .join("\n"),
        PAGE,
      );
      const next = from + page.outputLines;
      return textResult(next > lines.length ? page.content : `${page.content}\n${words.morePatch(next, lines.length)}`);
    },
  });
}

/** With paths as the reviewer's tools take them. */
export function listOf({ cwd }: Using<"cwd">, { repoRoot, since, files, unseen }: Changes): words.ChangeList {
  const realCwd = realpathSync(cwd);
  const near = (path: string): string => relative(realCwd, resolve(repoRoot, path));
  return { since, files: files.map((file) => ({ ...file, path: near(file.path) })), unseen: unseen.map(near) };
}
