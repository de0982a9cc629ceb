// The files that pi and the goal write for themselves. They are no change of the agent's.

import { isAbsolute, relative } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { outputFiles } from "../../workspace/output-files.ts";
import { processWide } from "../host/process.ts";
import type { Driver } from "./driver.ts";

export function isInside(folder: string, path: string): boolean {
  const below = relative(folder, path);
  return below.split(/[/\\]/)[0] !== ".." && !isAbsolute(below);
}

/** Absolute files and folders. */
export async function ownFilesOf({ ctx, cwd, receipts }: Driver): Promise<string[]> {
  const { sessionManager } = ctx;
  const folders = [getAgentDir(), sessionManager.getSessionDir()].filter((folder) => folder && !isInside(folder, cwd));
  const sessionFile = sessionManager.getSessionFile();
  const output = await processWide("output files", outputFiles);
  return [...receipts.paths, ...folders, ...(sessionFile ? [sessionFile] : []), ...output];
}
