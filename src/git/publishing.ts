// How a branch stands to the remotes, as far as the last fetch or push tells. Nothing here uses the network.
import type { GitBranch, Publishing } from "../goal/state.ts";
import { listCommitsSince, listReflog, readTip, toBranchRef } from "./branches.ts";
import { askGit, readSettings } from "./git.ts";

const MAX_COMMITS = 100;

interface HostedRepository {
  host: string;
  owner: string;
  name: string;
}

/** It reads https://HOST/OWNER/NAME, ssh://git@HOST/OWNER/NAME and git@HOST:OWNER/NAME. */
function parseRemoteUrl(url = ""): HostedRepository | undefined {
  const pattern = /^(?:\w+:\/\/)?(?:[^/]*@)?(\w[\w.-]*)(?::\d+\/|[:/])\/?(\w[\w.-]*)\/([\w.-]+?)(?:\.git)?\/?$/;
  const [, host, owner, name] = pattern.exec(url) ?? [];
  return host && owner && name ? { host, owner, name } : undefined;
}

/** The remote that takes the pull request. Like gh, it prefers the one that `gh repo set-default` chose, then "upstream". */
async function findBaseRemote(repoRoot: string, { remote, from }: GitBranch): Promise<string> {
  const settings = await readSettings(repoRoot, "^(remote|branch)\\.");
  const chosen = Object.keys(settings).find((key) => key.endsWith(".gh-resolved") && settings[key] === "base");
  const candidates = [chosen?.split(".").slice(1, -1).join("."), "upstream", settings[`branch.${from}.remote`]];
  return candidates.find((name) => settings[`remote.${name}.url`]) ?? remote;
}

async function describeFork(repoRoot: string, remote: string, baseRemote: string): Promise<Publishing["fork"]> {
  const urls = await readSettings(repoRoot, "^remote\\..*\\.(push)?url$");
  const pushed = parseRemoteUrl(urls[`remote.${remote}.pushurl`]) ?? parseRemoteUrl(urls[`remote.${remote}.url`]);
  const base = parseRemoteUrl(urls[`remote.${baseRemote}.url`]);
  if (!pushed || !base || pushed.owner.toLowerCase() === base.owner.toLowerCase()) return undefined;
  // A host without a dot is an alias from the user's SSH config.
  const isOwnHost = base.host.includes(".") && !base.host.includes("github.com");
  return { owner: pushed.owner, upstream: `${isOwnHost ? `${base.host}/` : ""}${base.owner}/${base.name}` };
}

async function readRemoteTip(repoRoot: string, remote: string, branch: string): Promise<string | undefined> {
  return (await askGit(repoRoot, "rev-parse", "--verify", "-q", `refs/remotes/${remote}/${branch}`)) || undefined;
}

async function isContainedIn(repoRoot: string, commit: string, tips: string[]): Promise<boolean> {
  return !(await askGit(repoRoot, "rev-list", "-1", commit, "--not", ...tips));
}

/** Undefined if the remote does not have the branch. */
export async function compareWithPushed(
  repoRoot: string,
  { name, remote }: Pick<GitBranch, "name" | "remote">,
): Promise<Publishing["pushed"]> {
  const tip = await readRemoteTip(repoRoot, remote, name);
  if (!tip) return undefined;
  if (await isContainedIn(repoRoot, tip, [toBranchRef(name)])) return { tip, state: "contained" };
  const wasOurs = await isContainedIn(repoRoot, tip, (await listReflog(repoRoot, name)).slice(0, MAX_COMMITS));
  return { tip, state: wasOurs ? "rewritten" : "foreign" };
}

/** `start` is the commit that the branch's first goal began on. */
export async function readPublishing(
  repoRoot: string,
  branch: GitBranch,
  start: string | undefined,
): Promise<Publishing> {
  const { name, remote, from } = branch;
  const baseRemote = await findBaseRemote(repoRoot, branch);
  const hasRemote = Boolean(await askGit(repoRoot, "remote"));
  const pushed = await compareWithPushed(repoRoot, branch);
  const remoteBase = from && (await readRemoteTip(repoRoot, baseRemote, from));
  const localBase = from && (await readTip(repoRoot, from));
  // After a rebase or a merge, the branch leaves its base at a later commit than it began on.
  const bases = [start, localBase, remoteBase].filter((commit): commit is string => Boolean(commit));
  const forkPoint = bases.length ? await askGit(repoRoot, "merge-base", toBranchRef(name), ...bases) : "";

  const published = remoteBase ?? "--remotes";
  const subjects = ["log", "--no-show-signature", "--format=%s", `-${MAX_COMMITS}`];
  const hasFetched = Boolean(await askGit(repoRoot, "for-each-ref", "--count=1", "refs/remotes"));
  const unpushed = forkPoint && hasFetched ? await askGit(repoRoot, ...subjects, forkPoint, "--not", published) : "";
  const commits = forkPoint && branch.earlier ? await listCommitsSince(repoRoot, forkPoint, name) : [];
  return {
    baseRemote: hasRemote ? baseRemote : undefined,
    fork: await describeFork(repoRoot, remote, baseRemote),
    pushed,
    lacksBase: hasRemote && from !== undefined && !remoteBase,
    unpushed: unpushed.split("\n").filter(Boolean),
    branchCommits: commits.slice(-MAX_COMMITS),
  };
}
