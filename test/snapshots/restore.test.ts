import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { replaceFile } from "../../src/util/write.ts";
import { goBack, scratchRepository, treeOf, withPermissionsEnforced } from "../harness/scratch-repository.ts";

async function started(files, options = {}) {
  const repo = scratchRepository(files);
  const snapshots = await repo.open(options);
  return Object.assign(repo, { snapshots, start: await treeOf(snapshots) });
}

const reasons = ({ kept }) => kept.map(({ path, why }) => `${path}: ${why}`).join("\n");

test("it writes, deletes, and removes only the folders that it emptied", async () => {
  using repo = await started({ a: "1", "d/b": "1", same: "1" });
  repo.sh("echo 2 > a; rm -r d; mkdir -p new/deep empty; touch new/deep/c");
  assert.deepEqual(await goBack(repo.snapshots, repo.start), {
    written: ["a", "d/b"],
    deleted: ["new/deep/c"],
    kept: [],
  });
  assert.deepEqual(fs.readdirSync(repo.top).sort(), [".git", "a", "d", "empty", "same"]);
});

test("the working directory is not removed", async () => {
  using repo = scratchRepository();
  repo.sh("mkdir here");
  const snapshots = await repo.open({ cwd: join(repo.top, "here") });
  const start = await treeOf(snapshots);
  repo.write({ "here/a": "" });
  await goBack(snapshots, start);
  assert.deepEqual(fs.readdirSync(join(repo.top, "here")), []);
});

test("a file gets a new mtime, a hard link to it is not written through, and a private file stays private", async () => {
  using repo = scratchRepository({ edited: "1", deleted: "1" });
  repo.sh("chmod 600 deleted; touch -t 200001010000 edited");
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  repo.sh("rm deleted; echo 2 > edited; chmod 600 edited; ln edited ../twin");
  await goBack(snapshots, start);
  const stats = ["edited", "deleted"].map((path) => fs.statSync(join(repo.top, path)));
  assert.deepEqual(
    stats.map(({ mode }) => mode & 0o777),
    [0o600, 0o600],
  );
  assert.ok(Date.now() - stats[0].mtimeMs < 60_000);
  assert.equal(repo.read("../twin"), "2\n");
});

test("an edit made after the present was recorded is kept", async () => {
  using repo = await started({ a: "1" });
  repo.write({ a: "2", b: "2" });
  const present = await treeOf(repo.snapshots);
  repo.write({ a: "3", b: "3" });
  assert.match(reasons(await repo.snapshots.restore(present, repo.start)), /^b: it has changed.*\na: it has changed/);
  assert.deepEqual(repo.files(), { a: "file 3", b: "file 3" });
});

test("an ignored or large file in the way is kept, as is a folder with one in it", async () => {
  using repo = await started({ ignored: "1", large: "1", folder: "1", "parent/a": "1" }, { limits: { fileBytes: 4 } });
  repo.sh("git rm -rq .");
  repo.write({
    ".git/info/exclude": "ignored\nparent",
    ignored: "2",
    large: "12345",
    "folder/ignored": "2",
    parent: "2",
  });
  const before = repo.files();
  const result = await goBack(repo.snapshots, repo.start);
  assert.match(
    reasons(result),
    /^folder: a folder.*\nignored: no snapshot.*\nlarge: no snapshot.*\nparent\/a: parent is not a folder$/,
  );
  assert.deepEqual(repo.files(), before);
});

test("empty folders make way for a file, unless pi is using one", async () => {
  const own = [];
  using repo = await started({ a: "1", b: "1" }, { ownFiles: () => own });
  repo.sh("rm a b; mkdir -p a/b/c b/sessions");
  own.push(join(repo.top, "b/sessions"));
  await goBack(repo.snapshots, repo.start);
  assert.deepEqual([repo.read("a"), repo.has("b/sessions")], ["1", true]);
});

test("nothing is written or deleted through a link", async () => {
  using repo = await started({ "d/old": "1" });
  repo.sh("rm d/old; echo 2 > d/new");
  const present = await treeOf(repo.snapshots);
  repo.sh("mv d ../outside; ln -s ../outside d");
  await repo.snapshots.restore(present, repo.start);
  assert.deepEqual(fs.readdirSync(join(repo.root, "outside")), ["new"]);
});

test("an ignored link to itself in the place of a folder is kept", async () => {
  using repo = await started({ "d/a": "1" });
  repo.sh("rm -r d; ln -s d d; echo d > .git/info/exclude");
  assert.equal(reasons(await goBack(repo.snapshots, repo.start)), "d/a: d is not a folder");
});

test("nothing is written in a nested repository or over one of pi's files", async () => {
  const own = [];
  using repo = await started({ "d/a": "1", receipt: "1" }, { ownFiles: () => own });
  repo.sh("git rm -rq .; git init -q d");
  own.push(join(repo.top, "receipt"));
  assert.match(reasons(await goBack(repo.snapshots, repo.start)), /^d\/a: .*nested repository\nreceipt: pi/);
  assert.deepEqual(repo.files(), {});
});

test("a file that was only ignored or large at the time is not deleted, but a new one beside it is", async () => {
  const files = { ".gitignore": "*.db\nout/", "only/a.db": "", "out/a": "", large: "x".repeat(21) };
  using repo = await started(files, { limits: { fileBytes: 20 } });
  repo.write({ ".gitignore": "", large: "small", "only/new": "" });
  const { deleted, kept } = await goBack(repo.snapshots, repo.start);
  assert.deepEqual([deleted, kept.map(({ path }) => path)], [["only/new"], ["large", "only/a.db", "out/a"]]);
});

test("an ignored folder in the place of a tracked file is not deleted once it is visible", async () => {
  using repo = scratchRepository({ a: "" });
  repo.sh("rm a; mkdir a; touch a/b; echo a/ > .gitignore");
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  repo.write({ ".gitignore": "" });
  assert.match(reasons(await goBack(snapshots, start)), /^a\/b: it may have existed/);
});

test("undoing a restore of an older .gitignore keeps the files that the newer one hid", async () => {
  using repo = await started({ ".gitignore": "" });
  repo.write({ ".gitignore": ".env", ".env": "secret" });
  const [before, present] = [repo.files(), await treeOf(repo.snapshots)];
  await repo.snapshots.restore(present, repo.start);
  await goBack(repo.snapshots, present);
  assert.deepEqual(repo.files(), before);
});

test("named paths are swapped out and back in, ignored ones too", async () => {
  using repo = await started({ ".gitignore": "*.snap", test: "old", source: "old", "a.snap": "old" });
  repo.write({ test: "new", source: "new", "a.snap": "new" });
  const [before, paths] = [repo.files(), ["test", "a.snap"]];
  const agents = await treeOf(repo.snapshots, { alsoPaths: paths });
  await repo.snapshots.restore(agents, repo.start, paths);
  assert.deepEqual([repo.read("test"), repo.read("source"), repo.has("a.snap")], ["old", "new", false]);
  await repo.snapshots.restore(await treeOf(repo.snapshots, { alsoPaths: paths }), agents, paths);
  assert.deepEqual(repo.files(), before);
});

test("a restore that fails halfway says where the files are, and can be undone", async () => {
  using repo = await started({ a: "1", "locked/b": "1" });
  repo.sh("echo 2 > a; echo 2 > locked/b; chmod 555 locked");
  const [before, present] = [repo.files(), await treeOf(repo.snapshots)];
  const failure = await withPermissionsEnforced(repo, () => repo.snapshots.restore(present, repo.start).catch(String));
  repo.sh("chmod 755 locked");
  assert.match(failure, new RegExp(`after 1 of 2 files: EACCES.*${present}`));
  await goBack(repo.snapshots, present);
  assert.deepEqual(repo.files(), before);
});

test("files and folders come back with their permissions, and nobody gains access", async () => {
  using repo = scratchRepository({ plain: "", tool: "", group: "1", closed: "1", "keys/deep/a": "", "fixed/b": "" });
  repo.sh("chmod 664 plain closed fixed/b; chmod 750 tool; chmod 640 group; chmod 440 keys/deep/a");
  repo.sh("chmod 700 keys; chmod 775 keys/deep; chmod 550 fixed");
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  repo.sh(
    "chmod 700 fixed; rm -rf plain tool keys fixed; echo 2 | tee group closed; chmod 666 group; chmod 600 closed",
  );
  await goBack(snapshots, start);
  assert.equal(
    repo.permissions("plain tool group closed keys keys/deep keys/deep/a fixed"),
    "664 750 640 600 700 775 440 550",
  );
  repo.sh("chmod 700 fixed");
});

test("a tree that names a path in .git writes nothing there", async () => {
  using repo = await started({ a: "1" });
  const folder = repo.sh("git mktree", `100644 blob ${repo.sh("git hash-object a").trim()}\tplanted\n`).trim();
  const target = repo.sh("git mktree", `040000 tree ${folder}\t.git\n`).trim();
  assert.equal(reasons(await goBack(repo.snapshots, target)), ".git/planted: it is not a file of the project");
  assert.ok(!repo.has(".git/planted"));
});

test("a file that was ever private in a snapshot comes back private, and an executable bit alone comes back", async () => {
  using repo = await started({ key: "1", tool: "1" });
  for (const permissions of [600, 666]) {
    repo.sh(`chmod 644 tool; chmod ${permissions} key`);
    await repo.snapshots.capture();
  }
  repo.sh("rm key; chmod +x tool");
  assert.deepEqual((await goBack(repo.snapshots, repo.start)).written, ["key", "tool"]);
  assert.equal(repo.permissions("key"), "600");
});

test("a file that the user named is not replaced if it is read-only or no regular file", () => {
  using repo = scratchRepository({ fixed: "1" }, "chmod 444 fixed; mkfifo pipe");
  // Root may write anything, and the check goes by the real user, which only a process of its own can give up.
  const script = `import { replaceFile } from ${JSON.stringify(import.meta.resolve("../../src/util/write.ts"))};
    if (process.getuid() === 0) process.setuid("nobody");
    replaceFile("fixed", "2");`;
  repo.sh("chmod 777 . ..");
  assert.throws(() => repo.sh(`"${process.execPath}" --input-type=module`, script), /EACCES.*access/);
  assert.throws(() => replaceFile(join(repo.top, "pipe"), "2"), /not a regular file/);
  assert.deepEqual(repo.files(), { fixed: "file 1", pipe: "special" });
});

test("a write that fails leaves the old file and no draft", (t) => {
  using repo = scratchRepository({ plan: "1" }, "true");
  t.mock.method(fs, "renameSync", () => assert.fail("The disk is full."));
  assert.throws(() => replaceFile(join(repo.top, "plan"), "2"), /full/);
  assert.deepEqual(repo.files(), { plan: "file 1" });
});
