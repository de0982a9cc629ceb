// Asking git about ignore rules that are no longer on disk: they are laid out in a temporary, empty repository.
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve, sep } from "node:path";
import { fieldsOf, runGit } from "./git.ts";

/** Inside a git hook these are set, and would point git at the user's repository. */
export const NO_REPOSITORY_ENV = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_INDEX_FILE: undefined,
};

const OPTIONS = {
  env: { ...NO_REPOSITORY_ENV, GIT_LITERAL_PATHSPECS: undefined, GIT_FLUSH: "0" },
  settings: {
    "core.excludesFile": "",
    "core.ignoreCase": "false",
    "core.precomposeUnicode": "false",
    "core.longpaths": "true",
  },
};

export interface Layout {
  setRules(folder: string, text: string): Promise<void>;
  /** Those of the entries that git ignores. */
  ignored<Asked extends { path: string; isFolder: boolean }>(entries: Asked[]): Promise<Set<Asked>>;
}

export async function withLayout<Result>(cwd: string, use: (layout: Layout) => Promise<Result>): Promise<Result> {
  const realCwd = await realpath(cwd);
  // The layout mirrors absolute paths, so that folders above the working directory have a place in it.
  const mirrored = (path: string): string =>
    `./${resolve(realCwd, path)
      .replace(/^(\w):/, "$1")
      .replaceAll(sep, "/")
      .replace(/^\/+/, "")}`;
  // Until there is a rule, nothing is ignored and git is not needed.
  let root: string | undefined;

  async function setRules(folder: string, text: string): Promise<void> {
    if (!root) {
      root = await mkdtemp(join(tmpdir(), "pi-goalpost-ignores-"));
      await runGit(root, ["init", "--quiet", "--template="], OPTIONS);
    }
    await mkdir(join(root, mirrored(folder)), { recursive: true });
    await writeFile(join(root, mirrored(folder), ".gitignore"), text);
  }

  async function ask(top: string, paths: string[]): Promise<Set<string>> {
    if (!paths.length) return new Set();
    const input = `${paths.join("\0")}\0`;
    const args = ["check-ignore", "--no-index", "--stdin", "-z"];
    return new Set(fieldsOf(await runGit(top, args, { ...OPTIONS, input, alsoOk: [1] })));
  }

  const ignored: Layout["ignored"] = async (entries) => {
    const top = root;
    if (!top) return new Set();
    const asked = entries.map((entry) => ({ entry, path: mirrored(entry.path), slash: entry.isFolder ? "/" : "" }));
    const suspected = await ask(
      top,
      asked.map(({ path, slash }) => path + slash),
    );
    const suspects = asked.filter(({ path, slash }) => suspected.has(path + slash));
    // To git, "dist/" also matches the rule "dist/*". Only a folder that exists gets an exact answer.
    const folders = suspects.filter(({ slash }) => slash).map(({ path }) => path);
    await Promise.all(folders.map((path) => mkdir(join(top, path), { recursive: true })));
    const confirmed = await ask(top, folders);
    return new Set(suspects.filter(({ path, slash }) => !slash || confirmed.has(path)).map(({ entry }) => entry));
  };

  try {
    return await use({ setRules, ignored });
  } finally {
    if (root) await rm(root, { recursive: true, force: true });
  }
}
