// A worktree has the trust of the checkout that it was made from. pi would judge it by where it lies.
import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { getAgentDir, type ProjectTrustEventResult, ProjectTrustStore } from "@earendil-works/pi-coding-agent";
import { worktreeAround } from "../../git/worktrees.ts";
import { isWithin } from "../../util/paths.ts";
import { moving } from "../host/process.ts";

/** What the user has saved about the folder. A decision on a folder above a worktree was not about its project. */
function savedTrust(store: ProjectTrustStore, cwd: string): boolean | undefined {
  const [worktree, saved] = [worktreeAround(cwd), store.getEntry(cwd)];
  if (!worktree || (saved && isWithin(worktree.path, saved.path))) return saved?.decision;
  return (
    savedTrust(store, join(worktree.checkout, relative(worktree.path, cwd))) ?? (saved?.decision ? false : undefined)
  );
}

export function trustIn(folder: string): ProjectTrustEventResult {
  const cwd = realpathSync(folder);
  if (!worktreeAround(cwd)) return { trusted: "undecided" };
  const isTrusted = moving.current?.isTrusted ?? savedTrust(new ProjectTrustStore(getAgentDir()), cwd);
  return { trusted: isTrusted === undefined ? "undecided" : isTrusted ? "yes" : "no" };
}
