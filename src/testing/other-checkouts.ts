// Catching a command in a worktree that runs the source of another checkout.
//
// That happens through an editable install, a link or a search path, and the result then says nothing about the
// worktree. So Node and Python load a watcher that notes the files they ran, and such a result is an error.
import { readFileSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { findRepository, runGit, splitFields } from "../git/git.ts";
import { listOtherCheckouts } from "../git/worktrees.ts";
import { isWithin, relativeTo } from "../util/paths.ts";
import { oneLine, shellQuote } from "../util/text.ts";
import { isInDependencyFolder } from "./project.ts";

/** These are read once, like code, so that no later change to them alters a verdict. */
const WATCHERS = ["javascript/watch.cjs", "python/sitecustomize.py"].map((path) => ({
  name: basename(path),
  contents: readFileSync(new URL(`runners/${path}`, import.meta.url)),
}));

const PYTHON_FILE = /\.(py[cd]?|so|toml)$/;
const PYTHON_ADVICE =
  "An editable install, a pip install of that folder or PYTHONPATH points there. Give the worktree an environment of its own, as with --setup 'python3 -m venv .venv && .venv/bin/pip install -e . pytest' --tests-command '.venv/bin/pytest', or put its source first, as with --tests-command 'PYTHONPATH=src pytest'";
const NODE_ADVICE =
  "A link, NODE_PATH or an absolute path points there. Install the dependencies in the worktree itself, as with --setup 'rm -rf node_modules && npm ci'";

/** `PYTHONPATH=` with a value, where a command begins or after `export`, `env` or another assignment. */
const PYTHONPATH_ASSIGNMENT = /PYTHONPATH=(?<=(?:^|[;&|(\n])\s*(?:(?:export|env|\w+=\S*) +)*PYTHONPATH=)(?=[^\s;])/g;

/** Paths that do not exist are left out. */
async function resolveLinks(paths: string[]): Promise<string[]> {
  const resolved = await Promise.all(paths.map((path) => realpath(path).catch(() => [])));
  return resolved.flat();
}

/** The packages in a node_modules folder, and in its scopes. */
async function listPackages(folder: string): Promise<string[]> {
  const packages: string[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    if (name.startsWith("@")) packages.push(...(await listPackages(join(folder, name))));
    else if (!name.startsWith(".")) packages.push(join(folder, name));
  }
  return packages;
}

async function listInstalledPackages(repoRoot: string): Promise<string[]> {
  const manifests = splitFields(await runGit(repoRoot, ["ls-files", "-z", ":(glob)**/package.json"]));
  const folders = manifests.map((manifest) => join(repoRoot, dirname(manifest), "node_modules"));
  return (await Promise.all(folders.map(listPackages))).flat();
}

async function requireOwnSource(repoRoot: string, loaded: string[]): Promise<void> {
  const checkouts = await resolveLinks(await listOtherCheckouts(repoRoot));
  // Every installed package counts as loaded, because a bundler or a runner that is not Node reads them unwatched.
  const used = new Set([...loaded, ...(await listInstalledPackages(repoRoot))]);
  for (const file of await resolveLinks([...used])) {
    if (isWithin(repoRoot, file)) continue;
    const checkout = checkouts.find((root) => isWithin(root, file));
    if (!checkout || isInDependencyFolder(relativeTo(checkout, file))) continue;
    const advice = PYTHON_FILE.test(file) ? PYTHON_ADVICE : NODE_ADVICE;
    throw new Error(
      `The tests load source from your checkout, and not from the worktree: ${oneLine(file, 300)}. ${advice}.`,
    );
  }
}

/** A command that sets PYTHONPATH would drop Python's watcher, so it is rewritten to add to the variable. */
function keepPythonWatcher(command: string): string {
  const watchers = `\${GOALPOST_WATCHERS:+$GOALPOST_WATCHERS${delimiter}}`;
  return command.replace(PYTHONPATH_ASSIGNMENT, (assignment) => assignment + watchers);
}

async function runWatched<Result>(
  repoRoot: string,
  command: string,
  shell: (command: string) => Promise<Result>,
): Promise<Result> {
  const temporary = await realpath(await mkdtemp(join(tmpdir(), "goalpost-watch-")));
  // Coverage tools leave out what is in a folder of this name.
  const folder = join(temporary, "node_modules");
  try {
    await mkdir(folder);
    const environment = [
      `export GOALPOST_WATCHERS=${shellQuote(folder)}`,
      `export NODE_OPTIONS=${shellQuote(`--require ${JSON.stringify(join(folder, "watch.cjs"))}`)}" \${NODE_OPTIONS-}"`,
      `export PYTHONPATH="$GOALPOST_WATCHERS\${PYTHONPATH:+${delimiter}$PYTHONPATH}"`,
    ];
    for (const { name, contents } of WATCHERS) await writeFile(join(folder, name), contents);
    await writeFile(join(folder, "environment"), `${environment.join("\n")}\n`);
    const file = shellQuote(join(folder, "environment"));
    // A sandbox may have a temporary folder of its own, in which the file is missing.
    const result = await shell(`[ ! -f ${file} ] || . ${file}\n${keepPythonWatcher(command)}`);
    const loaded = await readFile(join(folder, "loaded"), "utf8").catch(() => "");
    await requireOwnSource(repoRoot, loaded.split("\n").filter(Boolean));
    return result;
  } finally {
    await rm(temporary, { recursive: true, force: true, maxRetries: 3 });
  }
}

type WatchedShell<Result> = (
  command: string,
  options?: { label?: string | undefined; isTimed?: boolean; isFirst?: boolean },
) => Promise<Result>;

/** Wraps a worktree's shell, so that it throws after a command that used another checkout's source. */
export async function watchForOtherCheckouts<Result>(
  cwd: string,
  shell: WatchedShell<Result>,
): Promise<WatchedShell<Result>> {
  const repoRoot = (await findRepository(cwd))?.repoRoot;
  if (!repoRoot) return shell;
  return async (command, options) => {
    const runAsLabelled = (watched: string) => shell(watched, { ...options, label: options?.label ?? command });
    if (!options?.isTimed) return runWatched(repoRoot, command, runAsLabelled);
    // The watchers would slow a timed command, so it is watched once, in a run of its own.
    if (options.isFirst) await runWatched(repoRoot, command, runAsLabelled);
    return shell(command, options);
  };
}
