// What is asked about the user's branches. A name reaches git only behind "refs/heads/", where it cannot be an option or a tag.
import { oneLine } from "../util/text.ts";
import { runGit, splitFields } from "./git.ts";

export interface Commit {
  sha: string;
  subject: string;
}

export const refOf = (branch: string): string => `refs/heads/${branch}`;

/** git's answer, which is empty if it found nothing. */
export const askGit = async (folder: string, ...args: string[]): Promise<string> =>
  String(await runGit(folder, args, { alsoOk: [1] })).replace(/\n$/, "");

/** Undefined when HEAD is detached. */
export async function currentBranch(repoRoot: string): Promise<string | undefined> {
  return /^refs\/heads\/(.+)$/.exec(await askGit(repoRoot, "symbolic-ref", "-q", "HEAD"))?.[1];
}

/** Undefined if there is no such branch, or it has no commit yet. */
export async function readTip(repoRoot: string, branch: string): Promise<string | undefined> {
  return (await askGit(repoRoot, "rev-parse", "--verify", "-q", refOf(branch))) || undefined;
}

/** The commits of the branch that `base` lacks, oldest first. */
export async function commitsSince(repoRoot: string, base: string | undefined, branch: string): Promise<Commit[]> {
  const tip = await readTip(repoRoot, branch);
  if (!tip) return [];
  const format = ["-z", "--reverse", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s"];
  const lines = splitFields(
    await runGit(repoRoot, ["log", ...format, "--end-of-options", base ? `${base}..${tip}` : tip, "--"]),
  );
  return lines.map((line) => ({ sha: line.slice(0, tip.length), subject: line.slice(tip.length + 1) }));
}

/** The remote that `git push` would choose for the branch, or else the likeliest. */
export async function pushRemote(repoRoot: string, branch: string): Promise<string> {
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const [listed, ...chosen] = await Promise.all([
    askGit(repoRoot, "remote"),
    ...keys.map((key) => askGit(repoRoot, "config", "--get", key)),
  ]);
  const remotes = listed.split("\n").filter((name) => /^[^-]/.test(name));
  return [...chosen, "origin", ...remotes].find((name) => remotes.includes(name)) ?? "origin";
}

export async function requireBranchName(repoRoot: string, name: string): Promise<void> {
  const isValid =
    !/^(-|refs\/|HEAD$|@$)|\p{Cc}/u.test(name) &&
    (await askGit(repoRoot, "check-ref-format", "--normalize", refOf(name))) === refOf(name);
  if (!isValid)
    throw new Error(`"${oneLine(name)}" is not a name that git allows for a branch. Try one like fix/csv-export.`);
}

/** Why no new branch can have this name. One that a remote has would meet somebody's work when it is pushed. */
export async function whyNameIsTaken(repoRoot: string, name: string): Promise<string | undefined> {
  const tag = `refs/tags/${name}`;
  const listed = await askGit(repoRoot, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes", tag);
  const refs = listed.split("\n");
  if (refs.includes(tag)) return `The tag ${name} already exists, and git push could not tell the two apart.`;
  for (const ref of refs) {
    const [, remote, other] = /^refs\/(?:heads|remotes\/([^/]+))\/(.+)$/.exec(ref) ?? [];
    const exists = `The branch ${other} already exists${remote ? ` on ${remote}` : ""}`;
    if (other === name) return `${exists}.`;
    if (other && (other.startsWith(`${name}/`) || name.startsWith(`${other}/`)))
      return `${exists}, and git cannot have ${name} beside it.`;
  }
  return undefined;
}
