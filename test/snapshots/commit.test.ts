import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listCommitsSince } from "../../src/git/branches.ts";
import { rememberUsersFilters } from "../../src/git/status.ts";
import { commitIndex, pinSettings, readCommitter, requireOnBranch } from "../../src/snapshots/commit.ts";
import { CommitRules, readCommitBaseline } from "../../src/snapshots/commit-baseline.ts";
import { stageSnapshot } from "../../src/snapshots/stage.ts";
import { COMMIT, scratchRepository, treeOf } from "../harness/scratch-repository.ts";
import { needs } from "../testing/suite.ts";

const INIT = "git init -q -b main; git config user.name Dev; git config user.email dev@example.com";
const SUBMODULE = `git init -q ../lib; (cd ../lib; echo 1 > f; ${COMMIT}); git -c protocol.file.allow=always submodule -q add ../lib`;

/** A goal has begun in a repository. `commit` commits the files as they are, or an earlier snapshot of them. */
async function begun(files = { a: "1\n" }, before = "", after = "") {
  const repo = scratchRepository(files, [INIT, before, COMMIT, after].filter(Boolean).join("; "));
  const snapshots = await repo.open();
  const [firstTree, committer] = [await treeOf(snapshots), await readCommitter(repo.top)];
  await rememberUsersFilters({ repoRoot: repo.top });
  const base = repo.sh("git rev-parse -q --verify HEAD || true").trim() || undefined;
  const rules = new CommitRules(snapshots, await readCommitBaseline(snapshots), await snapshots.list(firstTree), []);
  /** It returns the paths of the work that is left out. */
  async function commit({ tree = undefined, excluded = [], ...more } = {}) {
    await requireOnBranch(repo.top, "main");
    const isOwnFile = (path) => excluded.includes(path);
    const settings = await pinSettings(repo.top, committer);
    const request = { tree: tree ?? (await treeOf(snapshots)), firstTree, base, isOwnFile, rules, settings };
    const leftOut = await stageSnapshot(snapshots, request);
    await commitIndex(repo.top, { committer, branch: "main", message: "Work\n", ...more });
    return leftOut.filter(({ isWork }) => isWork).map(({ path }) => path);
  }
  return Object.assign(repo, {
    snapshots,
    commit,
    subjects: async () => (await listCommitsSince(repo.top, base, "main")).map(({ subject }) => subject),
    changed: () => repo.sh(`git diff --name-status --no-renames ${base} main`),
    status: () => repo.sh("git status --porcelain"),
  });
}

test("a commit holds the snapshot, whatever was written since, and the agent's own commits stay", async () => {
  using repo = await begun({ a: "1\n", gone: "", run: "", "dir/x": "", ".gitignore": "*.log\n" });
  repo.sh("echo 2 > a; git commit -qam Mine; echo 3 > a; rm -r gone dir; echo > dir; chmod +x run; ln -s a link");
  repo.sh(`echo > out.log; echo > "$(printf 'caf\\351')"; echo > ':(top)*'; echo proven > new`);
  const tree = await treeOf(repo.snapshots);
  repo.sh("echo later > a; rm new; echo > coverage");
  assert.deepEqual(await repo.commit({ tree }), []);
  assert.equal(repo.sh("git rev-parse HEAD^{tree}").trim(), tree);
  assert.deepEqual(await repo.subjects(), ["Mine", "Work"]);
  assert.equal(repo.status(), " M a\n D new\n?? coverage\n");
  await repo.commit({ tree });
  assert.equal((await repo.subjects()).length, 2, "the same files make no second commit");
});

test("files are stored as git add stores them: line ends, LFS and modes", async () => {
  const attributes = { ".gitattributes": "*.txt text eol=crlf\n", "same.txt": "a\r\n", run: "" };
  using repo = await begun(attributes, "git config filter.up.clean 'tr a-z A-Z'; git config core.fileMode false");
  repo.sh(
    "printf 'b\\r\\n' > new.txt; chmod +x run; echo '*.up filter=up' >> .gitattributes; echo x > x.up; echo y > y.up",
  );
  const tree = await treeOf(repo.snapshots);
  const added = repo.sh("cp .git/index ../index; export GIT_INDEX_FILE=../index; git add -A; git write-tree");
  repo.sh("echo later > y.up");
  await repo.commit({ tree });
  assert.equal(repo.sh("git rev-parse HEAD^{tree}"), added);
  assert.equal(repo.sh("git show HEAD:new.txt HEAD:y.up"), "b\nY\n");
});

test("a receipt is left out, even after the agent has committed it", async () => {
  using repo = await begun();
  repo.sh("echo 2 > a; echo {} > receipt.json; git add -A; git commit -qm Mine; echo > .env");
  await repo.commit({ excluded: ["receipt.json", ".env"] });
  assert.equal(repo.changed(), "M\ta\n");
  assert.ok(repo.has("receipt.json"));
});

test("what the user had git overlook stays out, and what the agent hides from git goes in", async () => {
  const overlook = "git sparse-checkout set in; echo secret > local; git update-index --assume-unchanged local";
  using repo = await begun({ a: "1\n", local: "", "in/x": "", "out/y": "" }, "", overlook);
  repo.sh("git update-index --assume-unchanged a; echo 2 > a");
  await repo.commit();
  assert.equal(repo.changed(), "M\ta\n");
  assert.deepEqual([repo.status(), repo.has("out"), repo.read("local")], ["", false, "secret\n"]);
});

test("the user's identity and signer apply, and no hook, filter or signer of the agent's runs", async () => {
  const signing = `ssh-keygen -q -t ed25519 -N '' -f ../key; git config gpg.format ssh; git config user.signingKey "$PWD/../key"`;
  using repo = await begun(undefined, "", `${signing}; git config commit.gpgSign true`);
  repo.write({ ".gitattributes": "a filter=own\n", a: "2\n", "../own": `#!/bin/sh\ntouch '${repo.root}/ran'\n` });
  repo.sh(`chmod +x ../own; own=$PWD/../own
    for hook in pre-commit commit-msg post-commit reference-transaction post-index-change; do cp $own .git/hooks/$hook; done
    for key in filter.own.clean gpg.ssh.program; do git config $key $own; done
    git config user.name Agent; git config commit.gpgSign false`);
  await repo.commit();
  assert.ok(!existsSync(join(repo.root, "ran")));
  assert.match(repo.sh("git cat-file commit HEAD"), /\nauthor Dev .*\ncommitter Dev .*\ngpgsig -----BEGIN SSH/);
  assert.equal(repo.sh("git cat-file blob HEAD:a"), "2\n");
});

test("a message is text", async () => {
  using repo = await begun();
  const message = '# --amend $(touch ran) `id` "größe" %s\n\n-m body\n';
  repo.sh("echo 2 > a");
  await repo.commit({ message });
  assert.equal(repo.sh("git log -1 --format=%B"), `${message}\n`);
});

const signer = (script: string): string =>
  `printf '#!/bin/sh\\n${script}\\n' > ../sign; chmod +x ../sign; git config gpg.program "$PWD/../sign"; git config commit.gpgSign true`;

for (const [name, before, during, cause] of [
  ["a locked index", "", "touch .git/index.lock", /index is locked.*index\.lock/],
  ["a signer that fails", signer("exit 1"), "", /failed to sign/],
  ["a signer that asks at the terminal", signer("read word </dev/tty || exit 1"), "", /failed to sign/],
  ["a signer that waits", signer("echo $$ > ../pid; exec sleep 60"), "", /no answer in 1 s.*signer/],
  ["another branch", "", "git checkout -qb other", /HEAD is on other, and no longer on main/],
  ["a detached HEAD", "", "git checkout -q --detach", /HEAD is detached/],
  ["a merge", "", "git rev-parse HEAD > .git/MERGE_HEAD", /a merge is under way/],
] as const)
  test(`${name} fails the commit by name, and leaves the files and the branch`, async () => {
    using repo = await begun(undefined, "", before);
    repo.sh(`echo 2 > a; ${during}`);
    await assert.rejects(repo.commit({ signingMs: name.endsWith("waits") ? 1000 : undefined }), cause);
    assert.deepEqual([await repo.subjects(), repo.read("a")], [[], "2\n"]);
    if (!name.endsWith("waits")) return;
    const pid = readFileSync(join(repo.root, "pid"), "utf8").trim();
    assert.match(repo.sh(`ps -o stat= -p ${pid} || true`), /^Z?\s*$/, "the signer is ended");
  });

test("a commit that was killed before the branch moved is made by the next", async () => {
  using repo = await begun();
  repo.sh("echo 2 > a; touch .git/refs/heads/main.lock");
  await assert.rejects(repo.commit(), /main\.lock/);
  repo.sh("rm .git/refs/heads/main.lock");
  await repo.commit();
  assert.deepEqual([await repo.subjects(), repo.status()], [["Work"], ""]);
});

test("a large file and a submodule's contents are left out and named, unless they are unchanged", async () => {
  using repo = await begun({ a: "1\n", grows: "" }, `${SUBMODULE}; truncate -s 11M old`);
  repo.sh("echo 2 > a");
  assert.deepEqual(await repo.commit(), []);
  repo.sh("truncate -s 11M new grows; echo 2 > lib/f; git init -q nested");
  assert.deepEqual((await repo.commit()).sort(), ["grows", "lib", "nested", "new"]);
  assert.equal(repo.changed(), "M\ta\n");
});

test("a large file under LFS is committed", needs("git lfs version"), async () => {
  using repo = await begun(undefined, "git lfs install --local; git lfs track '*.bin'");
  repo.sh("truncate -s 12M asset.bin");
  assert.deepEqual([await repo.commit(), repo.status()], [[], ""]);
  assert.match(repo.sh("git cat-file blob HEAD:asset.bin"), /^size 12582912$/m);
});

test("a sparse clone without blobs commits, and fetches nothing", async () => {
  const reclone = `git clone -q --bare . ../origin; git -C ../origin config uploadpack.allowFilter true; find . -mindepth 1 -delete
    git clone -q --filter=blob:none --sparse -c user.name=Dev -c user.email=dev@example.com "file://$PWD/../origin" .; rm -rf ../origin`;
  using repo = await begun({ a: "1\n", "docs/guide": "far away" }, "", reclone);
  repo.sh("echo 2 > a");
  await repo.commit();
  assert.equal(repo.changed(), "M\ta\n");
});

test("a submodule moves only to a commit that its remote has", async () => {
  using repo = await begun(undefined, SUBMODULE);
  repo.sh(`(cd ../lib; echo 2 > f; ${COMMIT}); git -C lib pull -q`);
  assert.deepEqual([await repo.commit(), repo.changed()], [[], "M\tlib\n"]);
  repo.sh(`cd lib; echo 3 > f; ${COMMIT}`);
  assert.deepEqual(await repo.commit(), ["lib"]);
  repo.sh("git submodule -q deinit -f lib; echo 4 > lib/f");
  assert.deepEqual(await repo.commit(), ["lib"]);
  assert.equal((await repo.subjects()).length, 1);
});

test("the first commit of a repository", async () => {
  using repo = await begun({}, "", "git update-ref -d HEAD");
  await repo.commit();
  assert.deepEqual(await repo.subjects(), []);
  repo.sh("echo 1 > a");
  await repo.commit();
  assert.deepEqual([await repo.subjects(), repo.status()], [["Work"], ""]);
});

test("an identity that git would have to make up is none", async () => {
  using repo = scratchRepository({}, "git init -q; git config user.name Dev");
  assert.equal(await readCommitter(repo.top), undefined);
});
