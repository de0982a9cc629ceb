// A worktree has the trust of the checkout that it was made from. pi would judge it by where it lies.
import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { getAgentDir, type ProjectTrustEventResult, ProjectTrustStore } from "@earendil-works/pi-coding-agent";
import { findEnclosingWorktree, type Worktree } from "../../git/worktrees.ts";
import { realPathIfExists } from "../../util/files.ts";
import { isWithin } from "../../util/paths.ts";
import { moving } from "../host/process.ts";

/** A folder from a stranger can point to a record of its own, so only a record in our data folder counts. */
function findRecordedWorktree(cwd: string): Worktree | undefined {
  const worktree = findEnclosingWorktree(cwd);
  const records = realPathIfExists(join(getAgentDir(), "goalpost", "worktrees"));
  return worktree && isWithin(records, realPathIfExists(worktree.recordFile)) ? worktree : undefined;
}

/** What the user has saved about the folder. A decision on a folder above a worktree was not about its project. */
function readSavedTrust(store: ProjectTrustStore, cwd: string): boolean | undefined {
  const worktree = findRecordedWorktree(cwd);
  const saved = store.getEntry(cwd);
  if (!worktree || (saved && isWithin(worktree.path, saved.path))) return saved?.decision;
  const checkoutTrust = readSavedTrust(store, join(worktree.checkout, relative(worktree.path, cwd)));
  if (checkoutTrust !== undefined) return checkoutTrust;
  // Left undecided, pi would apply the trust of the folder above.
  return saved?.decision ? false : undefined;
}

export function decideWorktreeTrust(folder: string): ProjectTrustEventResult {
  const cwd = realpathSync(folder);
  if (!findRecordedWorktree(cwd)) return { trusted: "undecided" };
  const isTrusted = moving.current?.isTrusted ?? readSavedTrust(new ProjectTrustStore(getAgentDir()), cwd);
  if (isTrusted === undefined) return { trusted: "undecided" };
  return { trusted: isTrusted ? "yes" : "no" };
}
