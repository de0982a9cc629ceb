import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readlinkSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { explainTakenName, requireBranchName } from "../../src/git/branches.ts";
import { findRepository } from "../../src/git/git.ts";
import { listDoubtfulFiles, listReasonsToKeepWorktree, recordCommandRun } from "../../src/git/worktree-losses.ts";
import {
  chooseWorktreePath,
  findEnclosingWorktree,
  isUnused,
  locateWorktreeRecord,
  makeWorktree,
  remakeWorktree,
  removeWorktree,
  startBranch,
} from "../../src/git/worktrees.ts";
import { findSetupCommand } from "../../src/testing/default-setup.ts";
import { COMMIT, filesBelow, scratchRepository } from "../harness/scratch-repository.ts";

const SUBMODULE = `git init -q ../lib; (cd ../lib; echo 1 > f; ${COMMIT}); git -c protocol.file.allow=always submodule -q add ../lib`;
const lacksGitCrypt = spawnSync("git-crypt", ["--version"]).status !== 0;
const lacksLfs = !process.env.CI && spawnSync("git", ["lfs", "version"]).status !== 0;

async function made(repo, carried = [], branch = "night") {
  mkdirSync(repo.home, { recursive: true });
  const { commonDir } = await findRepository(repo.top);
  const path = chooseWorktreePath(repo.top, branch);
  const recordFile = locateWorktreeRecord(repo.home, commonDir, branch);
  const base = repo.sh("git rev-parse HEAD").trim();
  const worktree = await makeWorktree({ path, recordFile, branch, base, checkout: repo.top, commonDir }, carried);
  await startBranch(worktree);
  return { ...worktree, sh: (command) => repo.sh(`cd '${path}'; ${command}`) };
}

test("a worktree has HEAD's files and those that are carried, runs no hook, and leaves the checkout alone", async () => {
  using repo = scratchRepository({ a: "1", "PLAN.md": "old", "sub/b": "" });
  repo.write({ a: "mine", "PLAN.md": "new", ".git/hooks/post-checkout": `#!/bin/sh\ntouch '${repo.top}/ran'\n` });
  repo.sh("chmod +x .git/hooks/post-checkout");
  const before = repo.files();
  const { path, sh } = await made(repo, ["PLAN.md"], "fix/$(id)'ü");
  assert.deepEqual(filesBelow(path), { a: "file 1", "PLAN.md": "file new", "sub/b": "file " });
  assert.equal(sh("git symbolic-ref HEAD"), "refs/heads/fix/$(id)'ü\n");
  assert.deepEqual(repo.files(), before);
  assert.equal(findEnclosingWorktree(join(path, "sub")).checkout, repo.top);
  assert.equal(findEnclosingWorktree(repo.top), undefined);
});

test("a worktree lies beside the checkout or in worktreeDir, and names that differ have different folders", async () => {
  using repo = scratchRepository();
  assert.equal((await made(repo, [], "fix/a")).path, `${repo.top}.fix-a`);
  assert.match((await made(repo, [], "fix-a")).path, /project\.fix-a-\w{6}$/);
  assert.equal(chooseWorktreePath(repo.top, "b", `${repo.root}/trees`), `${repo.root}/trees/project.b`);
  assert.throws(() => chooseWorktreePath(repo.top, "b", `${repo.top}/trees`), /inside this checkout.*worktreeDir/);
});

test("a folder of the user's in the worktree's place is named, and never deleted", async () => {
  using repo = scratchRepository();
  const lost = await made(repo, [], "lost");
  repo.sh(
    "rm -r ../project.lost; for name in lost night; do mkdir ../project.$name; touch ../project.$name/mine; done",
  );
  await assert.rejects(made(repo), /project\.night, and something else is there.*worktreeDir/);
  await assert.rejects(remakeWorktree(lost, repo.top), /project\.lost, and something else is there/);
  const below = { ...lost, recordFile: `${lost.recordFile}2`, path: `${lost.path}/mine/night` };
  await assert.rejects(makeWorktree(below, []), /cannot be made at .*worktreeDir/);
  await removeWorktree(lost);
  assert.deepEqual([repo.has("../project.lost/mine"), repo.has("../project.night/mine")], [true, true]);
  assert.deepEqual(filesBelow(repo.home), {});
});

test("a worktree of release 1.2 is known by the record beside it", async () => {
  using repo = scratchRepository();
  const path = join(repo.root, "goalpost/worktrees/project-1/night");
  repo.sh(`git worktree add -q '${path}'`);
  const record = { path, branch: "night", checkout: repo.top, commonDir: `${repo.top}/.git`, maker: { pid: 1 } };
  repo.write({ "../goalpost/worktrees/project-1/night.json": JSON.stringify(record) });
  assert.deepEqual(findEnclosingWorktree(path), { ...record, recordFile: `${path}.json` });
});

test("an unlocked git-crypt repository is unlocked in the worktree too", { skip: lacksGitCrypt }, async () => {
  const files = { ".gitattributes": "secret filter=git-crypt diff=git-crypt\n", secret: "made-up" };
  using repo = scratchRepository(files, `git init -q; git-crypt init; ${COMMIT}`);
  const { sh } = await made(repo);
  assert.equal(sh("cat secret; git status --porcelain"), "made-up");
  assert.match(sh(`echo more >> secret; ${COMMIT}; git cat-file blob HEAD:secret`), /^\0GITCRYPT/);
});

test("a name that git forbids, or that is taken here or on a remote, is refused", async () => {
  using repo = scratchRepository();
  for (const name of [
    "-f",
    "a b",
    "a..b",
    "HEAD",
    "@",
    "@{-1}",
    "a/",
    "a//b",
    "x.lock",
    "refs/heads/x",
    "a\0b",
    "a\nb",
  ])
    await assert.rejects(requireBranchName(repo.top, name), /not a name that git allows/, name);
  await requireBranchName(repo.top, "fix/#12;größe");
  repo.sh("git branch fix; git branch feat/x; git update-ref refs/remotes/origin/theirs HEAD");
  assert.match(await explainTakenName(repo.top, "fix"), /fix already exists\./);
  assert.match(await explainTakenName(repo.top, "fix/a"), /fix already exists, and git cannot have fix\/a/);
  assert.match(await explainTakenName(repo.top, "feat"), /feat\/x already exists/);
  assert.match(await explainTakenName(repo.top, "theirs"), /exists on origin/);
  repo.sh("git tag v1; git tag fixes/1");
  assert.match(await explainTakenName(repo.top, "v1"), /tag v1 already exists/);
  assert.equal(await explainTakenName(repo.top, "fixes"), undefined);
});

test(".worktreeinclude copies ignored files only, and no link leads back to the checkout", async () => {
  const include = "\ufeff# local\r\n.env*\r\nnode_modules/\r\nnotes.txt\r\n!.env.big\r\n";
  using repo = scratchRepository({ ".gitignore": ".env*\nnode_modules\nsecrets\n", "pkg/index.js": "" });
  repo.write({ ".worktreeinclude": include, ".env": "A", ".env.big": "", "notes.txt": "", "secrets/dev": "S" });
  repo.sh(`chmod 600 .env; mkdir node_modules; ln -s ../pkg node_modules/relative; ln -s "$PWD/pkg" node_modules/absolute
    ln -s secrets/dev .env.dev; ln -s ../../tool node_modules/outside`);
  const { path } = await made(repo);
  const files = filesBelow(path);
  assert.deepEqual(
    [files[".env"], files[".env.dev"], files[".env.big"], files["notes.txt"]],
    ["file A", "file S", undefined, undefined],
  );
  assert.equal(statSync(join(path, ".env")).mode & 0o777, 0o600);
  for (const name of ["relative", "absolute"])
    assert.equal(realpathSync(join(path, "node_modules", name)), join(path, "pkg"));
  assert.equal(readlinkSync(join(path, "node_modules/outside")), join(repo.root, "tool"));
});

test("submodules come from the checkout, with no network", async () => {
  using repo = scratchRepository({}, `git init -q; ${SUBMODULE}; ${COMMIT}; rm -rf ../lib`);
  const { path, sh } = await made(repo);
  assert.equal(sh("cat lib/f; git status --porcelain"), "1\n");
  assert.deepEqual(await listReasonsToKeepWorktree(path, "night"), []);
  sh(`(cd lib; echo 2 > f; ${COMMIT}); ${COMMIT}`);
  assert.match((await listReasonsToKeepWorktree(path, "night")).join(), /submodule has commits.*lib/);
  assert.equal(repo.sh("cat lib/f; git status --porcelain"), "1\n");
});

test("LFS files have their contents", { skip: lacksLfs }, async () => {
  using repo = scratchRepository(
    { "a.bin": "data" },
    `git init -q; git lfs install --local; git lfs track '*.bin'; ${COMMIT}`,
  );
  assert.equal(readFileSync(join((await made(repo)).path, "a.bin"), "utf8"), "data");
});

test("a worktree that cannot be made leaves nothing", async () => {
  const failing = "git config filter.x.smudge false; git config filter.x.required true";
  using repo = scratchRepository({ ".gitattributes": "a filter=x", a: "" }, `git init -q; ${COMMIT}; ${failing}`);
  await assert.rejects(made(repo), /could not be made.*smudge filter x failed/s);
  assert.deepEqual(
    [filesBelow(repo.home), repo.sh("git worktree list | wc -l; git branch | wc -l").match(/\d/g)],
    [{}, ["1", "1"]],
  );
});

test("a worktree is unused while it is half made or as it was made", async () => {
  using repo = scratchRepository({ a: "1" });
  repo.write({ "PLAN.md": "new" });
  const worktree = await made(repo, ["PLAN.md"]);
  assert.ok(await isUnused(worktree));
  for (const [work, undo] of [
    ["touch b", "rm b"],
    ["echo > PLAN.md", `cp '${repo.top}/PLAN.md' .`],
    [COMMIT, "true"],
  ]) {
    worktree.sh(work);
    assert.deepEqual(
      [await isUnused(worktree), await isUnused({ ...worktree, copies: undefined })],
      [false, true],
      work,
    );
    worktree.sh(undo);
  }
});

test("a worktree that was deleted by hand is made again on its branch", async () => {
  using repo = scratchRepository({ a: "1" });
  const worktree = await made(repo);
  worktree.sh(`echo 2 > a; ${COMMIT}`);
  repo.sh("git tag night");
  rmSync(worktree.path, { recursive: true });
  await remakeWorktree(worktree, repo.top);
  assert.equal(worktree.sh("cat a; git symbolic-ref HEAD"), "2\nrefs/heads/night\n");
});

test("each kind of work that a removal would lose is named", async () => {
  using repo = scratchRepository({ ".gitignore": ".env\nbuilt\n", ".worktreeinclude": ".env\n", ".env": "A" });
  const { path, sh } = await made(repo);
  const reasons = async () => (await listReasonsToKeepWorktree(path, "night")).join("; ");
  sh("touch .env");
  assert.equal(await reasons(), "");
  sh("echo B > .env; touch notes; git checkout -q --detach; git worktree lock .");
  assert.match(await reasons(), /uncommitted work: notes; .*changed: \.env; its HEAD is detached.*; it is locked/);
  sh("rm .git");
  assert.match(await reasons(), /git cannot read it/);
});

test("an ignored file keeps the worktree, unless a command made it, it is a cache, or the checkout has it", async () => {
  using repo = scratchRepository({ ".gitignore": "*.db\ndist\n.env\nnode_modules\ntarget\n", ".env": "A" });
  const { path, sh } = await made(repo);
  const reasons = async () => (await listReasonsToKeepWorktree(path, "night")).join("; ");
  sh("echo mine > early.db; sleep 0.05");
  const start = Date.now();
  sh("mkdir dist; touch dist/a dist/b generated; echo tested >> early.db");
  recordCommandRun(path, { goalRanFrom: start, start, end: Date.now() });
  sh(
    "sleep 0.05; mkdir -p node_modules/a target; touch node_modules/a/b target/CACHEDIR.TAG target/app; printf A > .env",
  );
  assert.match(await reasons(), /^it has ignored files that neither .* made: early\.db$/);
  sh("rm early.db; echo mine > dist/b; touch dist/c; echo B > .env");
  assert.match(await reasons(), /made: \.env, dist\/b, dist\/c$/);
  sh('git config core.hooksPath "$PWD/hooks"');
  assert.match(await reasons(), /point into it: core\.hookspath$/);
});

test("a file is doubtful if only its place or only its time says that a tool wrote it", async () => {
  using repo = scratchRepository({ ".gitignore": "*.db\nnode_modules\n__pycache__\n", local: "" });
  const { path, sh } = await made(repo);
  const start = Date.now();
  sh("mkdir -p node_modules/a; touch node_modules/a/index.js node_modules/a/patched.js during.db during.txt");
  recordCommandRun(path, { goalRanFrom: start, start, end: Date.now() });
  sh(`sleep 0.05; echo mine | tee node_modules/notes node_modules/a/patched.js local; git update-index --skip-worktree local
    mkdir __pycache__; touch __pycache__/a.pyc ../stored; ln ../stored node_modules/linked`);
  assert.deepEqual(await listReasonsToKeepWorktree(path, "night"), []);
  const doubtful = ["during.db", "during.txt", "local", "node_modules/a/patched.js", "node_modules/notes"];
  assert.deepEqual((await listDoubtfulFiles(path)).sort(), doubtful);
});

test("a removal keeps the branch and the user's other worktrees, and takes nothing that is no worktree", async () => {
  using repo = scratchRepository({ a: "" }, `git init -q; ${COMMIT}; git worktree add -q ../away; rm -r ../away`);
  const [whole, gone] = [await made(repo), await made(repo, [], "gone")];
  rmSync(gone.path, { recursive: true });
  for (const worktree of [whole, gone, whole]) await removeWorktree(worktree);
  assert.deepEqual(filesBelow(repo.home), {});
  assert.deepEqual(repo.sh("git worktree list").match(/away\]|night|gone/g), ["away]"]);
  assert.match(repo.sh("git branch"), /gone.*night/s);
  await removeWorktree({ ...whole, path: repo.top });
  assert.ok(existsSync(join(repo.top, "a")));
});

const lockUv = (table, name) =>
  `[[package]]\nname = "app"\nsource = { editable = "." }\n\n[package.${table}]\ndocs = [\n    { name = "sphinx" },\n]\n${name} = [\n    { name = "pytest" },\n]\n`;

for (const [files, folder, command] of [
  [{ "package.json": "{}" }, "", undefined],
  [{ "package-lock.json": "" }, "", "npm ci"],
  [{ "package-lock.json": "", "pnpm-lock.yaml": "" }, "", "pnpm install --frozen-lockfile"],
  [{ "package-lock.json": "", "yarn.lock": "", "package.json": '{"packageManager": "npm@10.0.0"}' }, "", "npm ci"],
  [{ "yarn.lock": "# yarn lockfile v1\n" }, "", "yarn install --frozen-lockfile"],
  [{ "yarn.lock": "\n__metadata:\n" }, "", "yarn install --immutable"],
  [{ "bun.lock": "", "uv.lock": "" }, "", "bun install --frozen-lockfile && uv sync --frozen"],
  [{ "uv.lock": lockUv("optional-dependencies", "tests") }, "", "uv sync --frozen --extra tests"],
  [{ "uv.lock": lockUv("dev-dependencies", "ci") }, "", "uv sync --frozen --group ci"],
  [{ "uv.lock": lockUv("dev-dependencies", "dev") }, "", "uv sync --frozen"],
  [{ "package-lock.json": "", "packages/a/package.json": "{}" }, "packages/a", "(cd ../.. && npm ci)"],
] as const)
  test(`the default set-up for ${Object.keys(files).join(" and ")} is ${command ?? "none"}`, () => {
    using repo = scratchRepository(files, "true");
    assert.equal(findSetupCommand(repo.top, join(repo.top, folder)), command);
  });
