// What is asked about the user's branches. A name reaches git only behind "refs/heads/", where it cannot be an option or a tag.
import { oneLine } from "../util/text.ts";
import { askGit, runGit, splitFields } from "./git.ts";

export interface Commit {
  sha: string;
  subject: string;
}

export const toBranchRef = (branch: string): string => `refs/heads/${branch}`;

/** Undefined when HEAD is detached. */
export async function readCurrentBranch(repoRoot: string): Promise<string | undefined> {
  return /^refs\/heads\/(.+)$/.exec(await askGit(repoRoot, "symbolic-ref", "-q", "HEAD"))?.[1];
}

/** Undefined if there is no such branch, or it has no commit yet. */
export async function readTip(repoRoot: string, branch: string): Promise<string | undefined> {
  return (await askGit(repoRoot, "rev-parse", "--verify", "-q", toBranchRef(branch))) || undefined;
}

/** The commits of the branch that `base` lacks, oldest first, without the history of `incoming` or rebased copies. */
export async function listCommitsSince(
  repoRoot: string,
  base: string | undefined,
  branch: string,
  incoming: string[] = [],
): Promise<Commit[]> {
  const tip = await readTip(repoRoot, branch);
  if (!tip) return [];
  const format = ["-z", "--reverse", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s"];
  const range = base ? ["--cherry-pick", "--right-only", "--end-of-options", `${base}...${tip}`] : [tip];
  const excluded = incoming.map((commit) => `^${commit}`);
  const lines = splitFields(await runGit(repoRoot, ["log", ...format, ...range, ...excluded, "--"]));
  return lines.map((line) => ({ sha: line.slice(0, tip.length), subject: line.slice(tip.length + 1) }));
}

/** The commits that the branch has been at, latest first, as far as git remembers. */
export async function listReflog(repoRoot: string, branch: string): Promise<string[]> {
  const listed = await askGit(repoRoot, "rev-list", "--walk-reflogs", toBranchRef(branch), "--");
  return listed.split("\n").filter(Boolean);
}

/** Where a new branch starts, and the branch that its pull request goes into, if that start is a branch. */
export interface BranchStart {
  base: string;
  from: string | undefined;
}

/** What the user's revision names. A branch that only the remote has is found by its plain name too. */
export async function resolveBranchStart(repoRoot: string, typed: string): Promise<BranchStart | undefined> {
  const verify = ["rev-parse", "--verify", "-q"];
  for (const revision of [
    typed,
    `refs/remotes/${await findPushRemote(repoRoot, typed).catch(() => "origin")}/${typed}`,
  ]) {
    const base = await askGit(repoRoot, ...verify, "--end-of-options", `${revision}^{commit}`).catch(() => "");
    if (!base) continue;
    const ref = await askGit(repoRoot, ...verify, "--symbolic-full-name", "--end-of-options", revision);
    return { base, from: /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(ref)?.[1] };
  }
  return undefined;
}

/** The remote that `git push` would choose for the branch, or else the likeliest. */
export async function findPushRemote(repoRoot: string, branch: string): Promise<string> {
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const [listed, ...configured] = await Promise.all([
    askGit(repoRoot, "remote"),
    ...keys.map((key) => askGit(repoRoot, "config", "--get", key)),
  ]);
  // A name that starts with a dash would be an option in the command that we print.
  const remotes = listed.split("\n").filter((name) => /^[^-]/.test(name));
  return [...configured, "origin", ...remotes].find((name) => remotes.includes(name)) ?? "origin";
}

export async function requireBranchName(repoRoot: string, name: string): Promise<void> {
  // These are valid in a ref, but git or a terminal would read them as something else.
  const isAmbiguous = /^(-|refs\/|HEAD$|@$)|\p{Cc}/u.test(name);
  const ref = toBranchRef(name);
  if (!isAmbiguous && (await askGit(repoRoot, "check-ref-format", "--normalize", ref)) === ref) return;
  throw new Error(`"${oneLine(name)}" is not a name that git allows for a branch. Try one like fix/csv-export.`);
}

/** Why no new branch can have this name. One that a remote has would meet somebody's work when it is pushed. */
export async function explainTakenName(repoRoot: string, name: string): Promise<string | undefined> {
  const tag = `refs/tags/${name}`;
  const listed = await askGit(repoRoot, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes", tag);
  const refs = listed.split("\n");
  if (refs.includes(tag)) return `The tag ${name} already exists, and git push could not tell the two apart.`;
  for (const ref of refs) {
    const [, remote, other] = /^refs\/(?:heads|remotes\/([^/]+))\/(.+)$/.exec(ref) ?? [];
    if (!other) continue;
    const exists = `The branch ${other} already exists${remote ? ` on ${remote}` : ""}`;
    if (other === name) return `${exists}.`;
    const isNested = other.startsWith(`${name}/`) || name.startsWith(`${other}/`);
    if (isNested) return `${exists}, and git cannot have ${name} beside it.`;
  }
  return undefined;
}
