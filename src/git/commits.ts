// Committing a snapshot to the branch that is checked out. No hook runs, and no file of the project is written.
// The branch moves last and in one step, so a commit that fails or is killed leaves at most staged changes.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Capture, Snapshots } from "../snapshots/snapshots.ts";
import { ownFileTest } from "../snapshots/store.ts";
import { encodePath, splitPaths } from "../util/paths.ts";
import { askGit, currentBranch, readTip, refOf } from "./branches.ts";
import { type GitOptions, runGit, splitFields } from "./git.ts";
import { onlyUsersFilters, uncommittedPaths } from "./status.ts";

const SIGNING_MS = 20_000;
const GITLINK = "160000";

/** Who commits, and with which programs. The agent can write git's config, so this is read before it works. */
export interface Committer {
  identity: Record<string, string>;
  settings: Record<string, string>;
  signs: boolean;
}

/** What a setting that the user did not have goes back to. Any other is emptied. */
const DEFAULTS: Record<string, string> = {
  "gpg.format": "openpgp",
  "gpg.program": "gpg",
  "gpg.openpgp.program": "gpg",
  "gpg.x509.program": "gpgsm",
  "gpg.ssh.program": "ssh-keygen",
};

async function programSettings(repoRoot: string): Promise<Record<string, string>> {
  const pattern = "^(gpg\\..*(program|format|defaultkeycommand)|user\\.signingkey|lfs\\.extension\\..*)$";
  const entries = splitFields(await runGit(repoRoot, ["config", "-z", "--get-regexp", pattern], { alsoOk: [1] }));
  return Object.fromEntries(entries.map((entry) => entry.split(/\n(.*)/s, 2)));
}

/** Undefined if the user has given git no name and address. It would make them up from the machine's. */
export async function readCommitter(repoRoot: string): Promise<Committer | undefined> {
  const roles = ["AUTHOR", "COMMITTER"];
  const strictly = { settings: { "user.useConfigOnly": String(!process.env.EMAIL) }, alsoOk: [128] };
  const [settings, signs, ...idents] = await Promise.all([
    programSettings(repoRoot),
    askGit(repoRoot, "config", "--type=bool", "commit.gpgSign"),
    ...roles.map((role) => runGit(repoRoot, ["var", `GIT_${role}_IDENT`], strictly)),
  ]);
  const identity: Record<string, string> = {};
  for (const [index, role] of roles.entries()) {
    const [, name, email = ""] = /^(.+) <(.*)> /.exec(String(idents[index])) ?? [];
    if (!name) return undefined;
    Object.assign(identity, { [`GIT_${role}_NAME`]: name, [`GIT_${role}_EMAIL`]: email });
  }
  return { identity, settings, signs: signs === "true" };
}

async function settingsFor(repoRoot: string, { settings }: Committer): Promise<Record<string, string>> {
  const added = Object.keys(await programSettings(repoRoot)).filter((key) => !(key in settings));
  return {
    ...(await onlyUsersFilters(repoRoot)),
    ...Object.fromEntries(added.map((key) => [key, DEFAULTS[key] ?? ""])),
    ...settings,
    "i18n.commitEncoding": "UTF-8",
  };
}

/** The merge, cherry-pick or revert that git is in the middle of. A commit of ours would not end it. */
export async function unfinishedOperation(repoRoot: string): Promise<string | undefined> {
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

interface Entry {
  mode: string;
  id: string;
}

const isSame = (one?: Entry, other?: Entry): boolean => one?.id === other?.id && one?.mode === other?.mode;

/** The words before each path in a listing, by path. */
async function listing(repoRoot: string, args: string[]): Promise<[path: string, words: string[]][]> {
  return splitPaths(await runGit(repoRoot, args)).map((record) => {
    const tab = record.indexOf("\t");
    return [record.slice(tab + 1), record.slice(0, tab).split(" ")];
  });
}

async function entriesOf(repoRoot: string, commit: string | undefined): Promise<Map<string, Entry>> {
  const listed = commit ? await listing(repoRoot, ["ls-tree", "-r", "-z", "--end-of-options", commit]) : [];
  return new Map(listed.map(([path, [mode = "", , id = ""]]) => [path, { mode, id }]));
}

/** A submodule's commit, if others can get it too. One that was made here would be a pointer to nothing. */
export async function sharedCommitOf(folder: string): Promise<string | undefined> {
  const head = await askGit(folder, "rev-parse", "--verify", "-q", "HEAD");
  return head && !(await askGit(folder, "rev-list", "-1", head, "--not", "--remotes", "--tags")) ? head : undefined;
}

interface Changes {
  /** Files for git to read, through the user's filters. */
  files: Map<string, Entry>;
  /** Entries to set as they are. Undefined removes one. */
  entries: Map<string, Entry | undefined>;
  /** Submodules that are not checked out, and have files in their folders. git does not look there. */
  filled: string[];
}

async function changesTo(
  parent: string | undefined,
  snapshots: Snapshots,
  { tree, firstTree, base, excluded }: CommitRequest,
  leftAlone: Capture["leftAlone"],
): Promise<Changes> {
  const { repoRoot } = snapshots;
  const [proven, atFirst, committed, staged] = await Promise.all([
    snapshots.list(tree),
    snapshots.list(firstTree),
    entriesOf(repoRoot, parent),
    listing(repoRoot, ["ls-files", "-z", "-v", "--stage"]),
  ]);
  const isExcluded = ownFileTest(repoRoot, excluded);
  const inBase = [...committed.keys()].some(isExcluded) ? await entriesOf(repoRoot, base) : undefined;
  const unrecorded = new Set(leftAlone.map(({ path }) => path));
  const submodules = new Set(staged.filter(([, [, mode]]) => mode === GITLINK).map(([path]) => path));
  // Outside a sparse checkout, or with a local edit that git was told to overlook.
  const overlooked = new Set(staged.filter(([, [tag]]) => tag !== "H").map(([path]) => path));
  const changes: Changes = { files: new Map(), entries: new Map(), filled: [] };
  for (const path of new Set([...committed.keys(), ...proven.keys(), ...submodules])) {
    const file = proven.get(path);
    if (isExcluded(path)) changes.entries.set(path, inBase?.get(path));
    else if (overlooked.has(path) && isSame(file, atFirst.get(path))) continue;
    else if (file) {
      if (!isSame(file, committed.get(path))) changes.files.set(path, file);
    } else if (!submodules.has(path)) {
      if (!unrecorded.has(path)) changes.entries.set(path, undefined);
    } else if (unrecorded.has(path)) {
      const id = await sharedCommitOf(join(repoRoot, path));
      if (id) changes.entries.set(path, { mode: GITLINK, id });
    } else {
      const inside = await readdir(join(repoRoot, path)).catch(() => undefined);
      if (!inside) changes.entries.set(path, undefined);
      else if (inside.length) changes.filled.push(path);
    }
  }
  return changes;
}

/** The tree of the new commit. It is built in an index of its own. */
async function writeTree(
  parent: string | undefined,
  snapshots: Snapshots,
  proven: string,
  { files, entries }: Changes,
  settings: GitOptions["settings"],
): Promise<string> {
  const index = resolve(snapshots.folder, `index-${randomUUID()}`);
  const options = { env: { GIT_INDEX_FILE: index }, settings: { ...settings, "core.splitIndex": "false" } };
  const git = async (args: string[], input?: Uint8Array): Promise<string> =>
    String(await runGit(snapshots.repoRoot, args, { ...options, input })).trim();
  const records = (lines: string[]): Buffer => Buffer.concat(lines.map((line) => encodePath(`${line}\0`)));
  const set = (all: Changes["entries"]): Promise<string> => {
    const none = { mode: "0", id: "0".repeat(proven.length) };
    const lines = [...all].map(([path, { mode, id } = none]) => `${mode} ${id}\t${path}`);
    return git(["update-index", "-z", "--index-info"], records(lines));
  };
  try {
    await git(["read-tree", parent ?? "--empty"]);
    await set(entries);
    await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], records([...files.keys()]));
    // git has read the disk, where a test run or an editor may have written since the snapshot.
    const outdated: Changes["entries"] = new Map();
    for (const { path } of await snapshots.changes(proven, (await snapshots.capture()).tree)) {
      const file = files.get(path);
      if (!file) continue;
      const filtering = file.mode === "120000" ? "--no-filters" : `--path=${path}`;
      const id = await git(["hash-object", "-w", "--stdin", filtering], await snapshots.get(file.id));
      outdated.set(path, { mode: file.mode, id });
    }
    if (outdated.size) await set(outdated);
    return await git(["write-tree"]);
  } finally {
    await rm(index, { force: true });
  }
}

/** An editor's `git status` holds the index for a moment now and then. */
async function stage(repoRoot: string, tree: string, settings: GitOptions["settings"], tries = 8): Promise<void> {
  try {
    await runGit(repoRoot, ["read-tree", "--reset", "-i", tree], {
      settings: { ...settings, "submodule.recurse": "false" },
    });
  } catch (error) {
    const lock = /'(.*index\.lock)'/.exec((error as Error).message)?.[1];
    if (!lock) throw error;
    if (tries === 0) throw new Error(`git's index is locked. If no git is running, delete ${lock}`);
    await sleep(250);
    return stage(repoRoot, tree, settings, tries - 1);
  }
  // It only saves the next `git status` from reading the files again.
  await runGit(repoRoot, ["update-index", "-q", "--refresh"], { settings }).catch(() => {});
}

async function requireOn(repoRoot: string, branch: string): Promise<void> {
  if (!existsSync(join(repoRoot, ".git"))) throw new Error(`${repoRoot} is no longer a git checkout`);
  const current = await currentBranch(repoRoot);
  if (current !== branch)
    throw new Error(`HEAD is ${current ? `on ${current}` : "detached"}, and no longer on ${branch}`);
  const operation = await unfinishedOperation(repoRoot);
  if (operation) throw new Error(`a ${operation} is under way`);
}

/**
 * Commit the snapshot's files as `git add` would store them, unless the branch has them already. It throws with the
 * cause if it cannot, and returns the changes that no snapshot holds, which it had to leave out.
 */
export async function commitSnapshot(snapshots: Snapshots, request: CommitRequest): Promise<Capture["leftAlone"]> {
  const { repoRoot } = snapshots;
  const { branch, committer, message, signingMs = SIGNING_MS } = request;
  await requireOn(repoRoot, branch);
  const [parent, settings, { leftAlone }] = await Promise.all([
    readTip(repoRoot, branch),
    settingsFor(repoRoot, committer),
    snapshots.capture(),
  ]);
  const changes = await changesTo(parent, snapshots, request, leftAlone);
  const tree = await writeTree(parent, snapshots, request.tree, changes, settings);
  const isNew = parent ? tree !== (await askGit(repoRoot, "rev-parse", `${parent}^{tree}`)) : changes.files.size > 0;
  if (isNew) {
    // Unlike `git commit`, this does not read commit.gpgSign.
    const args = ["commit-tree", committer.signs ? "-S" : "--no-gpg-sign", ...(parent ? ["-p", parent] : []), tree];
    const sha = String(
      await runGit(repoRoot, args, { settings, env: committer.identity, input: message, timeoutMs: signingMs }),
    );
    await requireOn(repoRoot, branch);
    await stage(repoRoot, tree, settings);
    const reason = `commit: ${message.split("\n", 1)[0]?.slice(0, 200)}`;
    await runGit(repoRoot, ["update-ref", "-m", reason, refOf(branch), sha.trim(), parent ?? ""], {
      env: committer.identity,
    });
  }
  const uncommitted = new Set(leftAlone.length ? await uncommittedPaths(repoRoot) : []);
  return [
    ...leftAlone.filter(({ path }) => uncommitted.has(path)),
    ...changes.filled.map((path) => ({ path, why: "repository" as const })),
  ];
}
