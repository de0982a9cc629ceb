// The command that also reaches a module or a workspace which the agent has added.
import { join, posix } from "node:path";
import { detectCommands } from "../../testing/detect.ts";
import type { Project } from "../../testing/project.ts";
import { PACKAGE_MANIFESTS } from "../../testing/runners/list.ts";
import { isAtOrBelow, parentFolder } from "../../util/paths.ts";
import type { TestsConfig } from "./stored.ts";

/**
 * Returns undefined if the command of the start will do, or is the user's own. The new one cannot leave out an old
 * test unnoticed, since those are still expected of it.
 */
export async function findWiderCommand(
  config: TestsConfig,
  project: Project,
  changed: string[],
): Promise<string | undefined> {
  function isNewPackage(path: string): boolean {
    if (!PACKAGE_MANIFESTS.includes(posix.basename(path)) || project.files.has(path)) return false;
    // One more manifest for the project itself makes no new package.
    return !isAtOrBelow(parentFolder(path), project.cwd);
  }
  if (config.isTyped || config.report || !changed.some(isNewPackage)) return undefined;
  const [command, ...others] = await detectCommands(join(project.repoRoot, project.cwd));
  return others.length === 0 && command !== config.command ? command : undefined;
}
