// Where the files lie that a goal is read from: its plan, and the file with its objective.
import { existsSync, realpathSync } from "node:fs";
import { OPTIONS } from "../../gates/configure.ts";
import type { OptionValues, ValuesByOption } from "../../options/spec.ts";
import { dropMention, isWithin, projectPath, relativeTo, resolveUserPath } from "../../util/paths.ts";

/**
 * Find the goal's files, such as its plan. `carried` are those in the checkout, which go along to the worktree. `paths`
 * are the values that their options must have there.
 */
export function locateGoalFiles(
  options: OptionValues,
  repoRoot: string,
  cwd: string,
): { paths: ValuesByOption; carried: string[] } {
  const paths: ValuesByOption = {};
  const carried: string[] = [];
  for (const [name, spec] of Object.entries(OPTIONS)) {
    if (name !== "file" && !spec.objective) continue;
    const typed = options.oneUnlessNone(name);
    if (typed === undefined) continue;
    const path = resolveUserPath(cwd, dropMention(cwd, typed));
    if (!existsSync(path)) continue;
    const file = realpathSync(path);
    const isInCheckout = isWithin(repoRoot, file);
    if (isInCheckout) carried.push(relativeTo(repoRoot, file));
    paths[name] = [isInCheckout ? projectPath(cwd, file) : file];
  }
  return { paths, carried };
}
