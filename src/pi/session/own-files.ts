// The files that pi and the goal write for themselves. They are no change of the agent's.

import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { outputFiles } from "../../workspace/output-files.ts";
import { isWithin } from "../../workspace/paths.ts";
import { processWide } from "../host/process.ts";
import type { Driver } from "./driver.ts";

/** Absolute files and folders. */
export async function ownFilesOf({ ctx, cwd, receipts }: Driver): Promise<string[]> {
  const { sessionManager } = ctx;
  const folders = [getAgentDir(), sessionManager.getSessionDir()].filter((folder) => folder && !isWithin(folder, cwd));
  const sessionFile = sessionManager.getSessionFile();
  const output = await processWide("output files", outputFiles);
  return [...receipts.paths, ...folders, ...(sessionFile ? [sessionFile] : []), ...output];
}
