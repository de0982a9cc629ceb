// Committing a snapshot to the branch that is checked out. No hook runs, and no file of the project is written.
// The branch moves last and in one step, so a commit that fails or is killed leaves at most staged changes.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readCurrentBranch, readTip, toBranchRef } from "../git/branches.ts";
import { askGit, type GitOptions, readSettings, runGit } from "../git/git.ts";
import { disableAgentFilters, listUncommittedPaths } from "../git/status.ts";
import { encodePath, splitPaths } from "../util/paths.ts";
import type { Capture, Snapshots } from "./snapshots.ts";
import { makeOwnFileTest } from "./store.ts";

const SIGNING_MS = 20_000;
const GITLINK = "160000";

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
async function pinSettings(repoRoot: string, { settings }: Committer): Promise<Record<string, string>> {
  const added = Object.keys(await readProgramSettings(repoRoot)).filter((key) => !(key in settings));
  return {
    ...(await disableAgentFilters(repoRoot)),
    ...Object.fromEntries(added.map((key) => [key, DEFAULT_PROGRAM_SETTINGS[key] ?? ""])),
    ...settings,
    "i18n.commitEncoding": "UTF-8",
  };
}

/** The merge, cherry-pick or revert that git is in the middle of. A commit of ours would not end it. */
export async function findUnfinishedOperation(repoRoot: string): Promise<string | undefined> {
  const folder = await askGit(repoRoot, "rev-parse", "--absolute-git-dir");
  const marks = { merge: "MERGE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD", revert: "REVERT_HEAD" };
  return Object.entries(marks).find(([, mark]) => existsSync(join(folder, mark)))?.[0];
}

export interface CommitRequest {
  /** The snapshot to commit, and the goal's first. */
  tree: string;
  firstTree: string;
  branch: string;
  /** The branch's commit when the goal began. */
  base: string | undefined;
  message: string;
  /** Absolute files and folders that stay as they are in `base`, such as receipts. */
  excluded: string[];
  committer: Committer;
  signingMs?: number;
}

interface IndexEntry {
  mode: string;
  id: string;
}

const isSameIndexEntry = (one?: IndexEntry, other?: IndexEntry): boolean =>
  one?.id === other?.id && one?.mode === other?.mode;

/** The words before each path in a listing, by path. */
async function runListing(repoRoot: string, args: string[]): Promise<[path: string, words: string[]][]> {
  return splitPaths(await runGit(repoRoot, args)).map((record) => {
    const tab = record.indexOf("\t");
    return [record.slice(tab + 1), record.slice(0, tab).split(" ")];
  });
}

async function listCommit(repoRoot: string, commit: string | undefined): Promise<Map<string, IndexEntry>> {
  const listed = commit ? await runListing(repoRoot, ["ls-tree", "-r", "-z", "--end-of-options", commit]) : [];
  return new Map(listed.map(([path, [mode = "", , id = ""]]) => [path, { mode, id }]));
}

/** A submodule's commit, if others can get it too. One that was made here would be a pointer to nothing. */
export async function findPublishedCommit(folder: string): Promise<string | undefined> {
  const head = await askGit(folder, "rev-parse", "--verify", "-q", "HEAD");
  if (!head) return undefined;
  const unpublished = await askGit(folder, "rev-list", "-1", head, "--not", "--remotes", "--tags");
  return unpublished ? undefined : head;
}

interface CommitPlan {
  /** Files for git to read, through the user's filters. */
  files: Map<string, IndexEntry>;
  /** Entries to set as they are. Undefined removes one. */
  entries: Map<string, IndexEntry | undefined>;
  /** Submodules that are not checked out, and have files in their folders. git does not look there. */
  filled: string[];
}

async function planCommit(
  parent: string | undefined,
  snapshots: Snapshots,
  { tree, firstTree, base, excluded }: CommitRequest,
  leftAlone: Capture["leftAlone"],
): Promise<CommitPlan> {
  const { repoRoot } = snapshots;
  const [judged, atStart, committed, staged] = await Promise.all([
    snapshots.list(tree),
    snapshots.list(firstTree),
    listCommit(repoRoot, parent),
    runListing(repoRoot, ["ls-files", "-z", "-v", "--stage"]),
  ]);
  const isExcluded = makeOwnFileTest(repoRoot, excluded);
  const inBase = [...committed.keys()].some(isExcluded) ? await listCommit(repoRoot, base) : undefined;
  const unrecorded = new Set(leftAlone.map(({ path }) => path));
  const submodules = new Set(staged.filter(([, [, mode]]) => mode === GITLINK).map(([path]) => path));
  // Outside a sparse checkout, or with a local edit that git was told to overlook.
  const overlooked = new Set(staged.filter(([, [tag]]) => tag !== "H").map(([path]) => path));
  const changes: CommitPlan = { files: new Map(), entries: new Map(), filled: [] };

  async function planSubmodule(path: string): Promise<void> {
    const folder = join(repoRoot, path);
    const isCheckedOut = unrecorded.has(path);
    if (isCheckedOut) {
      const id = await findPublishedCommit(folder);
      if (id) changes.entries.set(path, { mode: GITLINK, id });
      return;
    }
    const names = await readdir(folder).catch(() => undefined);
    if (!names) changes.entries.set(path, undefined);
    else if (names.length > 0) changes.filled.push(path);
  }

  for (const path of new Set([...committed.keys(), ...judged.keys(), ...submodules])) {
    const file = judged.get(path);
    if (isExcluded(path)) {
      changes.entries.set(path, inBase?.get(path));
      continue;
    }
    if (overlooked.has(path) && isSameIndexEntry(file, atStart.get(path))) continue;
    if (file) {
      if (!isSameIndexEntry(file, committed.get(path))) changes.files.set(path, file);
    } else if (submodules.has(path)) {
      await planSubmodule(path);
    } else if (!unrecorded.has(path)) {
      changes.entries.set(path, undefined);
    }
  }
  return changes;
}

/** The tree of the new commit. It is built in an index of its own. */
async function writeTree(
  parent: string | undefined,
  snapshots: Snapshots,
  judged: string,
  { files, entries }: CommitPlan,
  settings: GitOptions["settings"],
): Promise<string> {
  const index = resolve(snapshots.folder, `index-${randomUUID()}`);
  const options = { env: { GIT_INDEX_FILE: index }, settings: { ...settings, "core.splitIndex": "false" } };
  const git = async (args: string[], input?: Uint8Array): Promise<string> =>
    String(await runGit(snapshots.repoRoot, args, { ...options, input })).trim();
  const toInput = (lines: string[]): Buffer => Buffer.concat(lines.map((line) => encodePath(`${line}\0`)));
  const setEntries = (all: CommitPlan["entries"]): Promise<string> => {
    const none = { mode: "0", id: "0".repeat(judged.length) };
    const lines = [...all].map(([path, { mode, id } = none]) => `${mode} ${id}\t${path}`);
    return git(["update-index", "-z", "--index-info"], toInput(lines));
  };
  try {
    await git(["read-tree", parent ?? "--empty"]);
    await setEntries(entries);
    await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], toInput([...files.keys()]));
    // git has read the disk, where a test run or an editor may have written since the snapshot.
    const outdated: CommitPlan["entries"] = new Map();
    for (const { path } of await snapshots.changes(judged, (await snapshots.capture()).tree)) {
      const file = files.get(path);
      if (!file) continue;
      const filtering = file.mode === "120000" ? "--no-filters" : `--path=${path}`;
      const id = await git(["hash-object", "-w", "--stdin", filtering], await snapshots.get(file.id));
      outdated.set(path, { mode: file.mode, id });
    }
    if (outdated.size) await setEntries(outdated);
    return await git(["write-tree"]);
  } finally {
    await rm(index, { force: true });
  }
}

/** An editor's `git status` holds the index for a moment now and then. */
async function stageTree(repoRoot: string, tree: string, settings: GitOptions["settings"], tries = 8): Promise<void> {
  try {
    await runGit(repoRoot, ["read-tree", "--reset", "-i", tree], {
      settings: { ...settings, "submodule.recurse": "false" },
    });
  } catch (error) {
    const lock = /'(.*index\.lock)'/.exec((error as Error).message)?.[1];
    if (!lock) throw error;
    if (tries === 0) throw new Error(`git's index is locked. If no git is running, delete ${lock}`);
    await sleep(250);
    return stageTree(repoRoot, tree, settings, tries - 1);
  }
  // It only saves the next `git status` from reading the files again.
  await runGit(repoRoot, ["update-index", "-q", "--refresh"], { settings }).catch(() => {});
}

async function requireOnBranch(repoRoot: string, branch: string): Promise<void> {
  if (!existsSync(join(repoRoot, ".git"))) throw new Error(`${repoRoot} is no longer a git checkout`);
  const current = await readCurrentBranch(repoRoot);
  if (current !== branch)
    throw new Error(`HEAD is ${current ? `on ${current}` : "detached"}, and no longer on ${branch}`);
  const operation = await findUnfinishedOperation(repoRoot);
  if (operation) throw new Error(`a ${operation} is under way`);
}

/**
 * Commit the snapshot's files as `git add` would store them, unless the branch has them already. It throws with the
 * cause if it cannot, and returns the changes that no snapshot holds, which it had to leave out.
 */
export async function commitSnapshot(snapshots: Snapshots, request: CommitRequest): Promise<Capture["leftAlone"]> {
  const { repoRoot } = snapshots;
  const { branch, committer, message, signingMs = SIGNING_MS } = request;
  await requireOnBranch(repoRoot, branch);
  const [parent, settings, { leftAlone }] = await Promise.all([
    readTip(repoRoot, branch),
    pinSettings(repoRoot, committer),
    snapshots.capture(),
  ]);
  const changes = await planCommit(parent, snapshots, request, leftAlone);
  const tree = await writeTree(parent, snapshots, request.tree, changes, settings);
  const isNew = parent ? tree !== (await askGit(repoRoot, "rev-parse", `${parent}^{tree}`)) : changes.files.size > 0;
  if (isNew) {
    // Unlike `git commit`, this does not read commit.gpgSign.
    const args = ["commit-tree", committer.signs ? "-S" : "--no-gpg-sign", ...(parent ? ["-p", parent] : []), tree];
    const sha = String(
      await runGit(repoRoot, args, { settings, env: committer.identity, input: message, timeoutMs: signingMs }),
    );
    await requireOnBranch(repoRoot, branch);
    await stageTree(repoRoot, tree, settings);
    const reason = `commit: ${message.split("\n", 1)[0]?.slice(0, 200)}`;
    await runGit(repoRoot, ["update-ref", "-m", reason, toBranchRef(branch), sha.trim(), parent ?? ""], {
      env: committer.identity,
    });
  }
  const uncommitted = new Set(leftAlone.length ? await listUncommittedPaths(repoRoot) : []);
  return [
    ...leftAlone.filter(({ path }) => uncommitted.has(path)),
    ...changes.filled.map((path) => ({ path, why: "repository" as const })),
  ];
}
