// A real repository in a temporary folder, with a folder for stores beside it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { withoutGitVariables } from "../../src/git/git.ts";
import { openSnapshots } from "../../src/snapshots/open.ts";

// The developer's own settings and ignore rules stay out of the tests.
Object.assign(process.env, { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", XDG_CONFIG_HOME: devNull });

const ENV = {
  ...process.env,
  ...withoutGitVariables(/^GIT_CONFIG_/),
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

export const COMMIT = "git add -A; git commit -qm change --allow-empty";
export const PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now";

/** Every file and link below the folder, as "mode contents" by path. Names and contents are read as Latin-1. */
export function filesBelow(top, describe = describeContents, folder = "") {
  const at = (path) => Buffer.concat([Buffer.from(`${top}/`), Buffer.from(path, "latin1")]);
  const found = {};
  for (const name of fs.readdirSync(at(folder), "latin1").filter((name) => name !== ".git")) {
    const stats = fs.lstatSync(at(folder + name));
    if (stats.isDirectory()) Object.assign(found, filesBelow(top, describe, `${folder}${name}/`));
    else found[folder + name] = describe(at(folder + name), stats);
  }
  return found;
}

function describeContents(path, stats) {
  if (stats.isSymbolicLink()) return `link ${fs.readlinkSync(path, "latin1")}`;
  return stats.isFile() ? `${stats.mode & 0o100 ? "exec" : "file"} ${fs.readFileSync(path, "latin1")}` : "special";
}

export function scratchRepository(files = {}, setUp = `git init -q; ${COMMIT}`) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "goalpost-store-")));
  const top = join(root, "project");
  const home = join(root, "snapshots");
  const repo = {
    root,
    top,
    home,
    sh: (command, input = undefined) =>
      execFileSync("sh", ["-ec", command], { cwd: top, env: ENV, input, encoding: "utf8", stdio: "pipe" }),
    write(contents) {
      for (const [path, data] of Object.entries(contents)) {
        fs.mkdirSync(dirname(join(top, path)), { recursive: true });
        fs.writeFileSync(join(top, path), data);
      }
    },
    read: (path) => fs.readFileSync(join(top, path), "utf8"),
    has: (path) => fs.existsSync(join(top, path)),
    files: () => filesBelow(top),
    permissions: (paths) =>
      paths
        .split(" ")
        .map((path) => (fs.statSync(join(top, path)).mode & 0o777).toString(8))
        .join(" "),
    /** The contents and times of all in .git. */
    gitState: () =>
      filesBelow(join(top, ".git"), (path, { mtimeMs }) => [
        mtimeMs,
        createHash("sha1").update(fs.readFileSync(path)).digest("hex"),
      ]),
    open: (options = {}) => openSnapshots({ storesDir: home, id: "goal", cwd: top, ownFiles: () => [], ...options }),
    [Symbol.dispose]: () => fs.rmSync(root, { recursive: true }),
  };
  fs.mkdirSync(top);
  repo.write(files);
  repo.sh(setUp);
  return repo;
}

/** The file of one of the objects that a store has copied. */
export const ownObjectFile = ({ folder }, id) => join(folder, "own-objects", id.slice(0, 2), id.slice(2));

/** Git makes its objects read-only. */
export function corruptObject(snapshots, id, data = Buffer.alloc(0)) {
  fs.rmSync(ownObjectFile(snapshots, id));
  fs.writeFileSync(ownObjectFile(snapshots, id), data);
}

export const treeOf = async (snapshots, options = {}) => (await snapshots.capture(options)).tree;

export const pathsNow = async (snapshots, options = {}) => [
  ...(await snapshots.list(await treeOf(snapshots, options))).keys(),
];

export const textIn = async (snapshots, tree, path) =>
  String(await snapshots.get((await snapshots.list(tree)).get(path).id));

export const goBack = async (snapshots, target) => snapshots.restore(await treeOf(snapshots), target);

/** Root may read and write anything, so there the action runs as the user "nobody". */
export async function withPermissionsEnforced(repo, action) {
  if (process.geteuid() !== 0) return action();
  repo.sh("chown -R nobody ..");
  // Git is started in the folder of Node's program, which "nobody" may be unable to reach.
  const { execPath } = process;
  process.execPath = join(repo.root, "node");
  process.seteuid("nobody");
  try {
    return await action();
  } finally {
    process.seteuid(0);
    process.execPath = execPath;
    repo.sh("chown -R 0 ..");
  }
}
