import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { TooLargeError } from "../../src/snapshots/open.ts";
import { INDEX_FILE } from "../../src/snapshots/store.ts";
import {
  COMMIT,
  goBack,
  pathsNow,
  scratchRepository,
  textIn,
  treeOf,
  withPermissionsEnforced,
} from "../harness/scratch-repository.ts";

test("a clean project has the tree of its commit, from any working directory", async () => {
  using repo = scratchRepository({ "a.b": "1", "a/b": "2", a0: "3", "é/x": "4" });
  const snapshots = await repo.open({ cwd: join(repo.top, "a") });
  const [head, tree] = repo.sh("git rev-parse HEAD HEAD^{tree}").split("\n");
  repo.sh("git checkout -qb work");
  assert.deepEqual(await snapshots.capture(), { tree, head, branch: "refs/heads/work", leftAlone: [] });
  repo.sh("git checkout -q --detach");
  assert.equal((await snapshots.capture()).branch, undefined);
  assert.equal(snapshots.repoRoot, repo.top);
});

test("it holds what is tracked or not ignored at that moment", async () => {
  using repo = scratchRepository({ "tracked.log": "", gone: "" });
  const snapshots = await repo.open();
  repo.sh("rm gone; touch new.log fresh");
  assert.deepEqual(await pathsNow(snapshots), ["fresh", "new.log", "tracked.log"]);
  repo.write({ ".git/info/exclude": "*.log" });
  assert.deepEqual(await pathsNow(snapshots), ["fresh", "tracked.log"]);
});

test("assume-unchanged and skip-worktree hide no edit", async () => {
  using repo = scratchRepository({ a: "1", b: "1" });
  const snapshots = await repo.open();
  repo.sh("git update-index --assume-unchanged a; git update-index --skip-worktree b; printf 2 > a; printf 3 > b");
  const tree = await treeOf(snapshots);
  assert.deepEqual([await textIn(snapshots, tree, "a"), await textIn(snapshots, tree, "b")], ["2", "3"]);
});

const editKeepingTimes = (repo, path, text) => repo.sh(`printf ${text} > "${path}"; touch -t 200001010000 "${path}"`);

/** Git compares whole seconds, so it sees no change in a file's ctime until the next one. */
const waitForNextSecond = () => setTimeout(1020 - (Date.now() % 1000));

test("an edit that keeps the size and the mtime is seen within the same second, by this process and the next", async () => {
  using repo = scratchRepository({ a: "1" }, "git init -q");
  const snapshots = await repo.open();
  for (const [index, each] of [snapshots, snapshots, snapshots, await repo.open(), await repo.open()].entries()) {
    editKeepingTimes(repo, "a", index);
    assert.equal(await textIn(each, await treeOf(each), "a"), String(index));
  }
});

test("git finds the changes among old files, and no other file is looked at", async (t) => {
  const files = { untouched: "", "é\n": "1", "d/a": "1", b: "1", c: "1", gone: "1", key: "" };
  using repo = scratchRepository(files, "git init -q; git add d");
  for (const path of ["é\n", "d/a", "b", "c"]) editKeepingTimes(repo, path, "1");
  // No file seems recent from now on.
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 3_600_000 });
  const snapshots = await repo.open();
  const textNow = async (path) => textIn(snapshots, await treeOf(snapshots), path);
  await withPermissionsEnforced(repo, async () => {
    await snapshots.capture();
    fs.chmodSync(join(repo.top, "d"), 0);
    await assert.rejects(snapshots.capture(), /EACCES/);
    fs.chmodSync(join(repo.top, "d"), 0o700);
  });
  await snapshots.capture();
  t.mock.timers.reset();
  await waitForNextSecond();
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 3_600_000 });

  editKeepingTimes(repo, "é\n", "2");
  repo.sh("rm gone; echo new > new; chmod 600 key");
  const lstat = t.mock.method(fs, "lstatSync");
  const tree = await treeOf(snapshots);
  assert.ok(!lstat.mock.calls.some(({ arguments: [path] }) => String(path).endsWith("untouched")));
  assert.equal(await textIn(snapshots, tree, "é\n"), "2");
  assert.deepEqual([...(await snapshots.list(tree)).keys()], ["b", "c", "d/a", "key", "new", "untouched", "é\n"]);
  repo.sh("rm key");
  await goBack(snapshots, tree);
  assert.equal(repo.permissions("key"), "600");

  editKeepingTimes(repo, "b", "2");
  t.mock.timers.tick(1);
  await (await repo.open()).capture();
  assert.equal(await textNow("b"), "2", "another process has used the index");
  editKeepingTimes(repo, "c", "2");
  fs.rmSync(join(snapshots.folder, INDEX_FILE));
  assert.equal(await textNow("c"), "2");
});

test("names that git refuses on other file systems are stored", { skip: process.platform !== "linux" }, async () => {
  using repo = scratchRepository();
  repo.write({ "git~1": "", ".git /a": "" });
  assert.deepEqual(await pathsNow(await repo.open()), [".git /a", "git~1"]);
});

test("bytes are exact whatever git is told, and none of the repository's programs runs", async () => {
  const files = { crlf: "a\r\nb\r\n", lf: "a\n", ident: "$Id: x $\n", wide: Buffer.from("\ufeffa", "utf16le") };
  using repo = scratchRepository(files);
  repo.write({
    ".gitattributes": "* text eol=crlf ident filter=spy diff=spy\nwide working-tree-encoding=UTF-16\nlf -diff",
  });
  repo.sh(`printf '#!/bin/sh\\ntouch ${repo.root}/ran' > ../spy; chmod +x ../spy lf
    for key in filter.spy.clean filter.spy.smudge diff.spy.textconv diff.external core.fsmonitor
    do git config $key ${repo.root}/spy; done
    git config core.autocrlf true; git config core.fileMode false`);
  const before = repo.files();
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  repo.sh("rm crlf ident wide lf; echo b > lf");
  assert.match(String(await snapshots.patch(start, await treeOf(snapshots), "lf")), /^-a\n\+b$/m);
  await goBack(snapshots, start);
  assert.deepEqual(repo.files(), before);
  assert.ok(!repo.has("../ran"));
});

test("large files and nested repositories are named and left out", async () => {
  using repo = scratchRepository(
    { small: "1234", large: "12345", "module/a": "" },
    `(cd module; git init -q; ${COMMIT}); git init -q; ${COMMIT}`,
  );
  repo.sh("git init -q nested; touch nested/a");
  const snapshots = await repo.open({ limits: { fileBytes: 4 } });
  const { tree, leftAlone } = await snapshots.capture({ alsoPaths: ["nested/a"] });
  assert.deepEqual([...(await snapshots.list(tree)).keys()], ["small"]);
  assert.deepEqual(leftAlone.map(({ path, why }) => `${path} ${why}`).sort(), [
    "large large",
    "module repository",
    "nested repository",
  ]);
});

test("a FIFO is skipped, and nothing is read through a folder that became a link", async () => {
  using repo = scratchRepository({ pipe: "", "folder/secret": "" });
  repo.sh("rm pipe; mkfifo pipe; mv folder ../outside; ln -s ../outside folder");
  assert.deepEqual(await pathsNow(await repo.open()), ["folder"]);
});

test("pi's own files, their drafts and the stores are left out, however they are spelled", async () => {
  using repo = scratchRepository({
    a: "",
    "out/r.json": "",
    [`out/.goalpost-${crypto.randomUUID()}.tmp`]: "",
    "sessions/s/1.jsonl": "",
  });
  repo.sh("ln -s project ../alias");
  const alias = join(repo.root, "alias");
  const ownFiles = () => [join(alias, "out/r.json"), join(alias, "sessions"), repo.root];
  const snapshots = await repo.open({ storesDir: join(alias, "agent/stores"), ownFiles });
  assert.deepEqual(await pathsNow(snapshots), ["a"]);
});

test("alsoPaths are in that capture only, and must be in the project", async () => {
  using repo = scratchRepository({ ".gitignore": "*.log", "a.log": "" });
  const snapshots = await repo.open();
  const alsoPaths = ["a.log", "absent", ".gitignore"];
  assert.deepEqual(await pathsNow(snapshots, { alsoPaths }), [".gitignore", "a.log"]);
  assert.deepEqual(await pathsNow(snapshots), [".gitignore"]);
  for (const path of ["../x", "/x", ".git/config"])
    await assert.rejects(snapshots.capture({ alsoPaths: [path] }), /not the path of a file in the project/);
});

test("too many files stop a capture", async () => {
  using repo = scratchRepository({ a: "", b: "" });
  const snapshots = await repo.open({ limits: { files: 2 } });
  await snapshots.capture();
  repo.write({ c: "" });
  await assert.rejects(snapshots.capture(), TooLargeError);
});

test("too much new content stops a capture before any is stored, and committed content is free", async () => {
  using repo = scratchRepository({ committed: "c".repeat(5000) });
  const snapshots = await repo.open({ limits: { storedBytes: 1000 } });
  await snapshots.capture();
  repo.write({ a: "a".repeat(600), b: "b".repeat(600) });
  await assert.rejects(snapshots.capture(), TooLargeError);
  await assert.rejects(snapshots.get(repo.sh("git hash-object a").trim()), /is missing/);
});

test("stored content adds up over captures and processes", async () => {
  using repo = scratchRepository();
  const captureWith = async (letter) => {
    repo.write({ a: letter.repeat(600) });
    await (await repo.open({ limits: { storedBytes: 1000 } })).capture();
  };
  await captureWith("a");
  await captureWith("a");
  await assert.rejects(captureWith("b"), TooLargeError);
});

test("an unreadable file is an error that names it", async () => {
  using repo = scratchRepository({ locked: "" });
  repo.sh("chmod 0 locked");
  const snapshots = await repo.open();
  await assert.rejects(withPermissionsEnforced(repo, snapshots.capture), /locked.*Permission denied/);
});

for (const [what, change, expected] of [
  ["vanishes", "rm b", ["a"]],
  ["becomes a folder", "rm b; mkdir b; touch b/c", ["a", "b/c"]],
])
  test(`a file that ${what} during a capture does not fail it`, async () => {
    using repo = scratchRepository({ a: "", b: "" }, "git init -q");
    let isChanged = false;
    // A file's limit is asked for after it is found, and before git reads it.
    const findFileBytes = (path) => {
      if (path === "b" && !isChanged) repo.sh(change);
      isChanged ||= path === "b";
      return undefined;
    };
    assert.deepEqual(await pathsNow(await repo.open({ limits: { findFileBytes } })), expected);
  });

test("an aborted capture rejects, and the next one works", async () => {
  using repo = scratchRepository({ a: "" });
  const snapshots = await repo.open();
  await assert.rejects(snapshots.capture({ signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.deepEqual(await pathsNow(snapshots), ["a"]);
});

test("changes count lines, and git applies the patch", async () => {
  using repo = scratchRepository({ edited: "a\nb\n", gone: "a\n", binary: "\0a", kind: "a\n" });
  const snapshots = await repo.open();
  const [before, start] = [repo.files(), await treeOf(snapshots)];
  repo.sh("rm gone kind; ln -s edited kind");
  repo.write({ edited: "a\nc\nd\n", binary: "\0b", "*": "a\n" });
  const end = await treeOf(snapshots);
  assert.deepEqual(
    (await snapshots.changes(start, end)).map((change) => Object.values(change).join(" ")),
    ["* added 1 0", "binary changed 0 0", "edited changed 2 1", "gone deleted 0 1", "kind changed 1 1"],
  );
  assert.equal(String(await snapshots.patch(start, end, "*")).match(/^diff /gm).length, 1);
  repo.sh("git apply --reverse", await snapshots.patch(start, end));
  assert.deepEqual(repo.files(), before);
});

test("a name that is not UTF-8 can be handed back to patch and restore", {
  skip: process.platform !== "linux",
}, async () => {
  using repo = scratchRepository();
  const snapshots = await repo.open();
  const start = await treeOf(snapshots);
  repo.sh(`echo odd > "$(printf 'a\\377')"; echo plain > ab`);
  const end = await treeOf(snapshots);
  const { path } = (await snapshots.changes(start, end))[1];
  assert.deepEqual(String(await snapshots.patch(start, end, path)).match(/^\+\w+/gm), ["+odd"]);
  await snapshots.restore(end, start, [path]);
  assert.deepEqual(Object.keys(repo.files()), ["ab"]);
});
