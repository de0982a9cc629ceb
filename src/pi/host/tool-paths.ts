// Which file pi's `write` or `edit` takes a path for. Its releases read "@", Unicode spaces and accents differently, and it
// exports no function for that. So its own tool is run, on a file system that only notes the path and changes nothing.
import { access } from "node:fs/promises";
import { createEditTool, createWriteTool } from "@earendil-works/pi-coding-agent";

/** Undefined if the tool itself will fail before it touches a file, as `edit` does when the file is missing. */
export async function resolveToolPath(tool: string, cwd: string, path: string): Promise<string | undefined> {
  let file: string | undefined;
  const noteAndStop = async (absolutePath: string): Promise<never> => {
    file = absolutePath;
    throw new Error("Only the path was wanted.");
  };
  const writeTool = createWriteTool(cwd, { operations: { mkdir: async () => {}, writeFile: noteAndStop } });
  const editTool = createEditTool(cwd, { operations: { access, readFile: noteAndStop, writeFile: noteAndStop } });
  const dryRun =
    tool === "write"
      ? writeTool.execute("", { path, content: "" })
      : editTool.execute("", { path, edits: [{ oldText: "a", newText: "b" }] });
  await dryRun.catch(() => {});
  return file;
}
