// A command in a worktree can run the source of another checkout, through an editable install, a link or a search path.
// Its result then says nothing about the worktree's files. So it is watched, and such a result is an error.
import { readFileSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { findRepository, runGit, splitFields } from "../git/git.ts";
import { otherCheckouts } from "../git/worktrees.ts";
import { isWithin, relativeTo } from "../util/paths.ts";
import { oneLine, shellQuote } from "../util/text.ts";
import { inDependencyFolder } from "./project.ts";

/** Read once, like code, so that no later change to these files alters a verdict. */
const WATCHERS = ["watch.cjs", "sitecustomize.py"].map((name) => ({
  name,
  text: readFileSync(new URL(`watchers/${name}`, import.meta.url)),
}));

const realPaths = async (paths: string[]): Promise<string[]> =>
  (await Promise.all(paths.map((path) => realpath(path).catch(() => [])))).flat();

/** Where the installed packages really are. A bundler or a runner that is not Node reads them unwatched. */
async function installedPackages(repoRoot: string): Promise<string[]> {
  const manifests = splitFields(await runGit(repoRoot, ["ls-files", "-z", ":(glob)**/package.json"]));
  const inside = async (folder: string): Promise<string[]> => {
    const names = (await readdir(folder).catch(() => [])).filter((name) => !name.startsWith("."));
    const paths = names.map((name) => (name.startsWith("@") ? inside(join(folder, name)) : [join(folder, name)]));
    return (await Promise.all(paths)).flat();
  };
  const folders = manifests.map((manifest) => join(repoRoot, dirname(manifest), "node_modules"));
  return realPaths((await Promise.all(folders.map(inside))).flat());
}

async function requireOwnSource(repoRoot: string, loaded: string[]): Promise<void> {
  const others = await realPaths(await otherCheckouts(repoRoot));
  for (const file of [...(await realPaths([...new Set(loaded)])), ...(await installedPackages(repoRoot))]) {
    const checkout = isWithin(repoRoot, file) ? undefined : others.find((root) => isWithin(root, file));
    if (!checkout || inDependencyFolder(relativeTo(checkout, file))) continue;
    const cure = /\.(py[cd]?|so|toml)$/.test(file)
      ? "An editable install, a pip install of that folder or PYTHONPATH points there. Give the worktree an environment of its own, as with --setup 'python3 -m venv .venv && .venv/bin/pip install -e . pytest' --tests-command '.venv/bin/pytest', or put its source first, as with --tests-command 'PYTHONPATH=src pytest'"
      : "A link, NODE_PATH or an absolute path points there. Install the dependencies in the worktree itself, as with --setup 'rm -rf node_modules && npm ci'";
    throw new Error(
      `The tests load source from your checkout, and not from the worktree: ${oneLine(file, 300)}. ${cure}.`,
    );
  }
}

/** A command that sets PYTHONPATH would drop Python's watcher, so it is made to add to it. */
const keepingWatcher = (command: string): string =>
  command.replace(
    /PYTHONPATH=(?<=(?:^|[;&|(\n])\s*(?:(?:export|env|\w+=\S*) +)*PYTHONPATH=)(?=[^\s;])/g,
    (assignment) => `${assignment}\${GOALPOST_WATCHERS:+$GOALPOST_WATCHERS${delimiter}}`,
  );

async function runWatched<Result>(
  repoRoot: string,
  command: string,
  shell: (command: string) => Promise<Result>,
): Promise<Result> {
  const temporary = await realpath(await mkdtemp(join(tmpdir(), "goalpost-watch-")));
  // Tools that measure coverage pass over a folder of this name.
  const folder = join(temporary, "node_modules");
  try {
    await mkdir(folder);
    const environment = [
      `export GOALPOST_WATCHERS=${shellQuote(folder)}`,
      `export NODE_OPTIONS=${shellQuote(`--require ${JSON.stringify(join(folder, "watch.cjs"))}`)}" \${NODE_OPTIONS-}"`,
      `export PYTHONPATH="$GOALPOST_WATCHERS\${PYTHONPATH:+${delimiter}$PYTHONPATH}"`,
    ];
    for (const { name, text } of [...WATCHERS, { name: "environment", text: `${environment.join("\n")}\n` }])
      await writeFile(join(folder, name), text);
    const file = shellQuote(join(folder, "environment"));
    // A sandbox may have a temporary folder of its own.
    const result = await shell(`[ ! -f ${file} ] || . ${file}\n${keepingWatcher(command)}`);
    const loaded = await readFile(join(folder, "loaded"), "utf8").catch(() => "");
    await requireOwnSource(repoRoot, loaded.split("\n").filter(Boolean));
    return result;
  } finally {
    await rm(temporary, { recursive: true, force: true, maxRetries: 3 });
  }
}

type Shell<Result> = (command: string, options?: { isTimed: boolean; isFirst?: boolean }) => Promise<Result>;

/** The shell of the worktree around `cwd`, which throws, with the cure, after a command that used another checkout's source. */
export async function onOwnSource<Result>(cwd: string, shell: Shell<Result>): Promise<Shell<Result>> {
  const repoRoot = (await findRepository(cwd))?.repoRoot;
  if (!repoRoot) return shell;
  return async (command, options) => {
    if (!options?.isTimed) return runWatched(repoRoot, command, shell);
    // The watchers would be timed too.
    if (options.isFirst) await runWatched(repoRoot, command, shell);
    return shell(command);
  };
}
