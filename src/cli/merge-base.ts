// The commit that a change is judged against, and its files in the checkout for the length of the baseline's run.
import { lstatSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { runGit } from "../git/git.ts";
import { ignoredPaths } from "../snapshots/project.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import { type Conflict, type Swap, withTree } from "../snapshots/swap.ts";
import { covers, encodePath, foldersAbove, onDisk, splitPaths } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { UsageError } from "./terminal.ts";

/** A partial clone has yet to fetch the base's files. */
const MAY_FETCH = { GIT_NO_LAZY_FETCH: undefined };
const SUBMODULE = "160000";
const LOCKFILE = /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.lockb?)$/;

const ask = async (folder: string, ...args: string[]): Promise<string> =>
  String(await runGit(folder, args, { alsoOk: [1] })).trim();

async function whyNoMergeBase(cwd: string, ref: string, isKnown: boolean): Promise<string> {
  const isShallow = (await ask(cwd, "rev-parse", "--is-shallow-repository")) === "true";
  const remotes = (await ask(cwd, "remote")).split("\n").filter(Boolean);
  const remote = remotes.find((name) => ref.startsWith(`${name}/`));
  const branch = remote && ref.slice(remote.length + 1).replace(/[~^].*/, "");
  const what = remote ? [remote, `${branch}:refs/remotes/${remote}/${branch}`] : ["--tags", remotes[0] ?? "origin"];
  const fetch = ["git", "fetch", ...(isShallow ? ["--unshallow"] : []), ...what].map(shellQuote).join(" ");
  const problem = isKnown ? "shares no history with HEAD" : "names no commit";
  return [
    `--base ${ref} ${problem}${isShallow ? " in this shallow clone" : ""}.`,
    (isShallow || (remote && !isKnown)) && `Fetch it with:\n  ${fetch}`,
    isShallow && "With actions/checkout, set fetch-depth: 0.",
    // A CI job's clone has no local branch for the base, even after a fetch.
    !isKnown && !remote && remotes[0] && `A branch of the remote is named as in ${remotes[0]}/main.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export async function mergeBaseWith(cwd: string, ref: string): Promise<string> {
  if (/^\^|\.\./.test(ref)) throw new UsageError(`--base takes one branch or commit, and ${ref} is a range.`);
  const commitOf = (name: string) => ask(cwd, "rev-parse", "--verify", "-q", "--end-of-options", `${name}^{commit}`);
  const [base, head] = await Promise.all([commitOf(ref).catch(() => ""), commitOf("HEAD")]);
  if (!head) throw new UsageError("This repository has no commit to compare with.");
  const mergeBase = base && (await ask(cwd, "merge-base", base, head));
  if (!mergeBase) throw new UsageError(await whyNoMergeBase(cwd, ref, base !== ""));
  return mergeBase;
}

export async function requireFolderAt(commit: string, cwd: string): Promise<void> {
  if (!(await ask(cwd, "rev-parse", "--verify", "-q", `${commit}:./`)))
    throw new UsageError("The merge base does not have this folder. Run goalpost verify from a folder above it.");
}

/** The files as a checkout of the commit would write them: through its own attributes, autocrlf and filters such as LFS. */
async function checkedOut(snapshots: Snapshots, commit: string, paths: string[], signal: AbortSignal) {
  const contents: Record<string, string> = Object.create(null);
  if (!paths.length) return contents;
  const folder = await mkdtemp(join(tmpdir(), "goalpost-base-"));
  const options = {
    env: { ...MAY_FETCH, GIT_INDEX_FILE: join(folder, "index") },
    settings: { "core.sparseCheckout": "false", "core.splitIndex": "false" },
    signal,
  };
  try {
    await runGit(snapshots.repoRoot, ["read-tree", commit], options);
    const input = encodePath(paths.join("\0"));
    await runGit(snapshots.repoRoot, ["checkout-index", `--prefix=${folder}/files/`, "-z", "--stdin"], {
      ...options,
      input,
    });
    for (const path of paths) contents[path] = await snapshots.put(await readFile(onDisk(`${folder}/files`, path)));
    return contents;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** All that differs from the merge base, be it committed, staged, unstaged or untracked. Paths start at the root. */
export interface Change {
  mergeBase: string;
  tracked: string[];
  untracked: string[];
  submodules: string[];
  /** Those of `tracked` that are regular files in the merge base. */
  baseFiles: string[];
}

export async function changeSince(mergeBase: string, repoRoot: string, signal: AbortSignal): Promise<Change> {
  const git = async (...args: string[]) => splitPaths(await runGit(repoRoot, args, { env: MAY_FETCH, signal }));
  const [raw, listed] = await Promise.all([
    git("diff", "--raw", "-z", "--no-renames", "--no-relative", "--ignore-submodules=untracked", mergeBase, "--"),
    git("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"),
  ]);
  const tagged = (tag: string): string[] => listed.filter((line) => line[0] === tag).map((line) => line.slice(2));
  const outsideSparse = new Set(
    tagged("S").filter((path) => !lstatSync(onDisk(repoRoot, path), { throwIfNoEntry: false })),
  );
  const changes = raw
    .flatMap((line, index) => (index % 2 ? [] : [{ modes: line.slice(1).split(" ", 2), path: raw[index + 1] ?? "" }]))
    .filter(({ path }) => !outsideSparse.has(path));
  const having = (isWanted: (modes: string[]) => boolean | undefined): string[] =>
    changes.filter(({ modes }) => isWanted(modes)).map(({ path }) => path);
  return {
    mergeBase,
    tracked: having((modes) => !modes.includes(SUBMODULE)),
    untracked: tagged("?").filter((path) => !path.endsWith("/")),
    submodules: having((modes) => modes.includes(SUBMODULE)),
    baseFiles: having(([atBase]) => atBase?.startsWith("100")),
  };
}

interface BaseOverlay extends Swap {
  unswapped: string[];
}

async function overlayOf(snapshots: Snapshots, change: Change, signal: AbortSignal): Promise<BaseOverlay> {
  const { mergeBase, tracked, untracked, submodules, baseFiles } = change;
  // A file of the base that the change has git ignore is still in the way.
  const { tree, leftAlone } = await snapshots.capture({ alsoPaths: tracked, signal });
  const left = new Set([...submodules, ...leftAlone.map(({ path }) => path)]);
  const isSwapped = (path: string): boolean => !covers(left, path);
  const all = [...new Set([...submodules, ...tracked, ...untracked])];
  return {
    present: tree,
    target: mergeBase,
    paths: all.filter(isSwapped),
    contents: await checkedOut(snapshots, mergeBase, baseFiles.filter(isSwapped), signal),
    unswapped: all.filter((path) => !isSwapped(path)),
  };
}

/** The overlay keeps an edit that is made during the run. One to a lockfile is a package manager's, and of the base. */
async function keepingLockfiles<Result>(
  snapshots: Snapshots,
  paths: string[],
  run: () => Promise<Result>,
): Promise<Result> {
  const alsoPaths = paths.filter((path) => LOCKFILE.test(path));
  if (!alsoPaths.length) return run();
  const before = await snapshots.capture({ alsoPaths });
  try {
    return await run();
  } finally {
    await snapshots.restore((await snapshots.capture({ alsoPaths })).tree, before.tree, alsoPaths);
  }
}

export interface AtMergeBase {
  /** Changed submodules, and changed files too large to set aside. Both sides run with them as they are now. */
  unswapped: string[];
  /** Changed files that git ignores while the base's are in place, as the index that tracked them is not. */
  hidden: string[];
  /** What only the change has git ignore, such as a new build folder. These are no files of the base. */
  foreign: string[];
}

/** Run with the merge base's files in place. It throws unless all of the checkout's tracked files are back afterwards. */
export async function withMergeBase<Result>(
  snapshots: Snapshots,
  change: Change,
  signal: AbortSignal,
  run: (base: AtMergeBase) => Promise<Result>,
): Promise<{ result: Result; conflict: Conflict | undefined }> {
  const { unswapped, ...overlay } = await overlayOf(snapshots, change, signal);
  const { project } = snapshots.store;
  const changesIgnores = overlay.paths.some((path) => basename(path) === ".gitignore");
  const ignoredNow = changesIgnores ? await ignoredPaths(project) : [];
  const outcome = await withTree(snapshots, overlay, async () => {
    const ignoredThen = new Set(await ignoredPaths(project));
    const laid = new Set(overlay.paths.flatMap((path) => [path, ...foldersAbove(path)]));
    const foreign = ignoredNow.filter((path) => !covers(ignoredThen, path) && !laid.has(path));
    const hidden = change.baseFiles.filter((path) => covers(ignoredThen, path));
    return keepingLockfiles(snapshots, overlay.paths, () => run({ unswapped, hidden, foreign }));
  });
  // An untracked file that the base's run makes again is output, such as the report of an earlier run.
  if (outcome.conflict?.hasHeadMoved || outcome.conflict?.paths.some((path) => change.tracked.includes(path)))
    throw new Error(`Nothing was judged. ${outcome.conflict.text}`);
  return outcome;
}
