// A store's life: what it copies, how it is repaired, and when it is deleted.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runGit } from "../../src/git/git.ts";
import { pruneStores } from "../../src/snapshots/open.ts";
import { INDEX_FILE } from "../../src/snapshots/store.ts";
import { withTree } from "../../src/snapshots/swap.ts";
import {
  COMMIT,
  corruptObject,
  goBack,
  ownObjectFile,
  PRUNE,
  pathsNow,
  scratchRepository,
  textIn,
  treeOf,
} from "../harness/scratch-repository.ts";

const objectFile = (gitDir, id) => join(gitDir, "objects", id.slice(0, 2), id.slice(2));

test("there are no snapshots outside a repository, and an id must be a plain name", async () => {
  using repo = scratchRepository({}, "true");
  assert.equal(await repo.open(), undefined);
  for (const id of ["", "..", "a/b"]) await assert.rejects(repo.open({ id }), /cannot be the name/);
});

test("the store is private, is made by the first capture, and copies nothing that is committed", async () => {
  using repo = scratchRepository({ a: "1" });
  const snapshots = await repo.open();
  assert.ok(!fs.existsSync(repo.home));
  await snapshots.capture();
  assert.equal(fs.statSync(snapshots.folder).mode & 0o777, 0o700);
  assert.ok(!fs.existsSync(ownObjectFile(snapshots, repo.sh("git hash-object a").trim())));
});

test("goals and worktrees copy only their own changes, and deleting one's store harms no other", async () => {
  using repo = scratchRepository({ committed: "1" });
  repo.sh("git worktree add -q ../other; echo work | tee new > ../other/new");
  const [first, second] = [
    await repo.open({ id: "first" }),
    await repo.open({ id: "second", cwd: join(repo.root, "other") }),
  ];
  const tree = await treeOf(first);
  assert.equal(await treeOf(second), tree);
  const ids = repo.sh("git hash-object committed new").trim().split("\n");
  for (const each of [first, second])
    assert.deepEqual(
      ids.map((id) => fs.existsSync(ownObjectFile(each, id))),
      [false, true],
    );
  fs.rmSync(first.folder, { recursive: true });
  assert.equal(repo.sh(`git --git-dir=${second.folder} archive ${tree} | tar -xO`), "1work\n");
});

test("a corrupt index or tree is made again", async (t) => {
  using repo = scratchRepository();
  repo.write({ "d/a": "1" });
  // A recent file would have its trees written again anyway.
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 3_600_000 });
  const snapshots = await repo.open();
  const tree = await treeOf(snapshots);
  for (const garbage of ["", "x".repeat(100)]) {
    fs.writeFileSync(join(snapshots.folder, INDEX_FILE), garbage);
    assert.equal(await treeOf(snapshots), tree);
  }
  corruptObject(snapshots, repo.sh(`git --git-dir=${snapshots.folder} rev-parse ${tree}:d`).trim());
  await assert.rejects(snapshots.list(tree), /lost or damaged/);
  await snapshots.capture();
  assert.equal(await textIn(snapshots, tree, "d/a"), "1");
});

test("git's inherited variables do not redirect it", async (t) => {
  using repo = scratchRepository({ ".gitignore": "*.log", a: "" });
  using other = scratchRepository({ b: "" });
  repo.sh("touch tracked.log; git add -f tracked.log");
  const gitDir = join(other.top, ".git");
  const variables = {
    GIT_DIR: gitDir,
    GIT_WORK_TREE: other.top,
    GIT_INDEX_FILE: join(gitDir, "index"),
    GIT_OBJECT_DIRECTORY: join(gitDir, "objects"),
  };
  Object.assign(process.env, variables);
  t.after(() => Object.keys(variables).map((name) => delete process.env[name]));
  assert.deepEqual(await pathsNow(await repo.open()), [".gitignore", "a", "tracked.log"]);
});

test("staged work and later commits outlive a hard reset and a prune", async () => {
  using repo = scratchRepository({ a: "base" });
  repo.sh("git tag base; echo staged > b; git add b");
  await (await repo.open()).capture();
  repo.sh(`echo committed > a; ${COMMIT}`);
  const snapshots = await repo.open();
  const [before, tree] = [repo.files(), await treeOf(snapshots)];
  repo.sh(`git reset -q --hard base; ${PRUNE}`);
  await goBack(snapshots, tree);
  assert.deepEqual(repo.files(), before);
});

test("when borrowed contents vanish, a new capture is whole and a restore that needs them touches nothing", async () => {
  using repo = scratchRepository({ kept: "kept", lost: "lost" });
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  for (const id of repo.sh("git hash-object kept lost").trim().split("\n"))
    fs.rmSync(objectFile(join(repo.top, ".git"), id));
  repo.write({ lost: "edited", added: "" });
  const before = repo.files();
  assert.equal(await textIn(snapshots, await treeOf(snapshots), "kept"), "kept");
  await assert.rejects(goBack(snapshots, start), /lost or damaged/);
  assert.deepEqual(repo.files(), before);
});

test("a lost store says so, and the next capture makes it again", async () => {
  using repo = scratchRepository();
  repo.write({ "d/a": "1" });
  const snapshots = await repo.open();
  const [tree, id] = [await treeOf(snapshots), await snapshots.put("data")];
  assert.equal(String(await snapshots.get(id)), "data");
  fs.rmSync(repo.home, { recursive: true });
  const isLost = ({ message }) => message.includes(`store at ${snapshots.folder} is lost or damaged`);
  await assert.rejects(snapshots.list(tree), isLost);
  assert.equal(await textIn(snapshots, await treeOf(snapshots), "d/a"), "1");
  await assert.rejects(snapshots.get(id), isLost);
});

test("a file whose stored copy is corrupt is not deleted until a capture has stored it again", async () => {
  using repo = scratchRepository();
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  repo.write({ a: "work" });
  const present = await treeOf(snapshots);
  const [own, other] = [repo.sh("git hash-object a").trim(), await snapshots.put("lies")];
  corruptObject(snapshots, own, fs.readFileSync(ownObjectFile(snapshots, other)));
  await assert.rejects(snapshots.restore(present, start), /lost or damaged/);
  assert.equal(repo.read("a"), "work");
  assert.deepEqual((await goBack(snapshots, start)).deleted, ["a"]);
});

test("calls that overlap run in their order", async () => {
  using repo = scratchRepository({ a: "1" });
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  repo.write({ a: "2" });
  const present = await treeOf(snapshots);
  const [, after] = await Promise.all([snapshots.restore(present, start), treeOf(snapshots)]);
  assert.equal(after, start);
});

test("another process can share the store, and be killed in the middle of a capture", async () => {
  using repo = scratchRepository();
  const script = `
    import fs from "node:fs";
    import { openSnapshots } from ${JSON.stringify(import.meta.resolve("../../src/snapshots/open.ts"))};
    const snapshots = await openSnapshots({ storesDir: process.argv[1], id: "goal", cwd: ".", ownFiles: () => [] });
    for (let count = 0; ; count++) {
      fs.writeFileSync("theirs", String(count));
      console.log((await snapshots.capture()).tree);
    }`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script, repo.home], { cwd: repo.top });
  const exit = once(child, "exit");
  const snapshots = await repo.open();
  const captureOurs = async (text) => {
    repo.write({ ours: text });
    assert.equal(await textIn(snapshots, await treeOf(snapshots), "ours"), text);
  };
  try {
    await Promise.race([once(child.stdout, "data"), exit]);
    for (const text of "abcde") await captureOurs(text);
  } finally {
    child.kill("SIGKILL");
  }
  assert.deepEqual(await exit, [null, "SIGKILL"]);
  await captureOurs("after");
});

test("stores are pruned 30 days after their last capture, unless a swap needs them", async () => {
  using repo = scratchRepository({ a: "1" });
  await pruneStores(repo.home, Date.now());
  const [tree] = await Promise.all(["old", "recovering", "used"].map(async (id) => treeOf(await repo.open({ id }))));
  repo.write({ a: "22" });
  const present = await treeOf(await repo.open({ id: "recovering" }));
  repo.sh("find ../snapshots -exec touch -t 200001010000 {} +");
  await (await repo.open({ id: "used" })).capture();
  const inDays = (days) => Date.now() + days * 86_400_000;
  const recovering = await repo.open({ id: "recovering" });
  await withTree(recovering, { present, target: tree, paths: ["a"] }, async () => {
    await pruneStores(repo.home, inDays(29));
    assert.deepEqual(fs.readdirSync(repo.home).sort(), ["recovering", "used"]);
    await pruneStores(repo.home, inDays(31));
    assert.deepEqual(fs.readdirSync(repo.home), ["recovering"]);
  });
});

test("contents that vanish are stored again, though their files are old and unchanged", async (t) => {
  using repo = scratchRepository({ borrowed: "1" });
  repo.write({ copied: "2" });
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 3_600_000 });
  const snapshots = await repo.open();
  await snapshots.capture();
  const [copied, borrowed] = repo.sh("git hash-object copied borrowed").split("\n");
  for (const [path, file] of [
    ["copied", ownObjectFile(snapshots, copied)],
    ["borrowed", objectFile(join(repo.top, ".git"), borrowed)],
  ]) {
    fs.rmSync(file);
    assert.equal(await textIn(snapshots, await treeOf(snapshots), path), repo.read(path));
  }
});

test("a git that says it is older than 2.32 is refused by name", () => {
  using repo = scratchRepository({ "../old/git": "#!/bin/sh\necho 'git version 2.31.8 (Apple Git-1)'" });
  const script = `import { findRepository } from ${JSON.stringify(import.meta.resolve("../../src/git/git.ts"))};
    await findRepository(".");`;
  assert.throws(
    () => repo.sh(`chmod +x ../old/git; PATH=${repo.root}/old "${process.execPath}" --input-type=module`, script),
    /needs git 2\.32 or newer, and this is git version 2\.31\.8/,
  );
});

test("git has a process group of its own, so that a terminal's Ctrl-C cannot stop a restore", async () => {
  using repo = scratchRepository();
  // A group has the id of its leader, and the alias's parent is git.
  const settings = { "alias.lead": "!kill -0 -$PPID && echo leader; :" };
  assert.equal(String(await runGit(repo.top, ["lead"], { settings })), "leader\n");
});
