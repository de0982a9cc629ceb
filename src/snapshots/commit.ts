// Committing what is staged with `git commit`, as the user: under their name and with their signer. No hook runs here.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readCurrentBranch } from "../git/branches.ts";
import { askGit, readSettings, runGit } from "../git/git.ts";
import { disableAgentFilters } from "../git/status.ts";
import { hasStagedChanges, runWithIndex } from "./stage.ts";

const SIGNING_MS = 20_000;

/** Who commits, and with which programs. The agent can write git's config, so this is read before it works. */
export interface Committer {
  identity: Record<string, string>;
  settings: Record<string, string>;
  signs: boolean;
}

/** What a setting that the user did not have goes back to. Any other is emptied. */
const DEFAULT_PROGRAM_SETTINGS: Record<string, string> = {
  "gpg.format": "openpgp",
  "gpg.program": "gpg",
  "gpg.openpgp.program": "gpg",
  "gpg.x509.program": "gpgsm",
  "gpg.ssh.program": "ssh-keygen",
};

/** The settings that name a program which a commit runs, or the key that it signs with. */
function readProgramSettings(repoRoot: string): Promise<Record<string, string>> {
  return readSettings(
    repoRoot,
    "^(gpg\\..*(program|format|defaultkeycommand)|user\\.signingkey|lfs\\.extension\\..*)$",
  );
}

/** Undefined if the user has given git no name and address. It would make them up from the machine's. */
export async function readCommitter(repoRoot: string): Promise<Committer | undefined> {
  const roles = ["AUTHOR", "COMMITTER"];
  const strictly = { settings: { "user.useConfigOnly": String(!process.env.EMAIL) }, alsoOk: [128] };
  const [settings, signs, ...idents] = await Promise.all([
    readProgramSettings(repoRoot),
    askGit(repoRoot, "config", "--type=bool", "commit.gpgSign"),
    ...roles.map((role) => runGit(repoRoot, ["var", `GIT_${role}_IDENT`], strictly)),
  ]);
  const identity: Record<string, string> = {};
  for (const [index, role] of roles.entries()) {
    const [, name, email = ""] = /^(.+) <(.*)> /.exec(String(idents[index])) ?? [];
    if (!name) return undefined;
    identity[`GIT_${role}_NAME`] = name;
    identity[`GIT_${role}_EMAIL`] = email;
  }
  return { identity, settings, signs: signs === "true" };
}

/** Settings that undo whatever the agent has configured since the committer was read. */
export async function pinSettings(repoRoot: string, { settings }: Committer): Promise<Record<string, string>> {
  const added = Object.keys(await readProgramSettings(repoRoot)).filter((key) => !(key in settings));
  return {
    ...(await disableAgentFilters(repoRoot)),
    ...Object.fromEntries(added.map((key) => [key, DEFAULT_PROGRAM_SETTINGS[key] ?? ""])),
    ...settings,
    "i18n.commitEncoding": "UTF-8",
  };
}

const OPERATION_REFS = { merge: "MERGE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD", revert: "REVERT_HEAD" };

/** The merge, cherry-pick or revert that git is in the middle of. A commit of ours would end it under another name. */
export async function findUnfinishedOperation(repoRoot: string): Promise<string | undefined> {
  for (const [operation, ref] of Object.entries(OPERATION_REFS))
    if (await askGit(repoRoot, "rev-parse", "--verify", "-q", ref)) return operation;
  return undefined;
}

export async function requireOnBranch(repoRoot: string, branch: string): Promise<void> {
  if (!existsSync(join(repoRoot, ".git"))) throw new Error(`${repoRoot} is no longer a git checkout`);
  const current = await readCurrentBranch(repoRoot);
  if (current !== branch)
    throw new Error(`HEAD is ${current ? `on ${current}` : "detached"}, and no longer on ${branch}`);
  const operation = await findUnfinishedOperation(repoRoot);
  if (operation) throw new Error(`a ${operation} is under way`);
}

export interface CommitRequest {
  branch: string;
  message: string;
  committer: Committer;
  signingMs?: number;
}

/** Commit the index, unless it holds no change. It throws with the cause if it cannot, and the change stays staged. */
export async function commitIndex(repoRoot: string, request: CommitRequest): Promise<void> {
  const { branch, message, committer, signingMs = SIGNING_MS } = request;
  if (!(await hasStagedChanges(repoRoot))) return;
  await requireOnBranch(repoRoot, branch);
  const signing = committer.signs ? "--gpg-sign" : "--no-gpg-sign";
  await runWithIndex(repoRoot, ["commit", "--quiet", "--cleanup=whitespace", signing, "--file=-"], {
    // Git's housekeeping could outlast the time that the signer has.
    settings: { ...(await pinSettings(repoRoot, committer)), "maintenance.auto": "false" },
    env: committer.identity,
    input: message,
    timeoutMs: committer.signs ? signingMs : undefined,
  });
}
