import assert from "node:assert/strict";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { withCheckout } from "../../src/snapshots/lock.ts";
import { withTree } from "../../src/snapshots/swap.ts";
import { COMMIT, scratchRepository, treeOf } from "../harness/scratch-repository.ts";
import { afterWork, recover, savedBy, swapElsewhere } from "./swap-fixture.ts";

const AS_USER = "git -c user.name=Test -c user.email=test@example.com";
const isLocked = (repo) => fs.existsSync(join(repo.top, ".git/index.lock"));

test("git records nothing during a swap, and can still be asked", async () => {
  using repo = await afterWork();
  await repo.during(() => {
    for (const command of [`${AS_USER} commit -am oops`, "git add -A"])
      assert.match(repo.sh(`${command} 2>&1 || true`), /index\.lock/);
    assert.equal(repo.sh("git status --porcelain"), " M other\n");
  });
  assert.equal(isLocked(repo), false);
  repo.assertWorkIsBack();
});

test("a lock that git holds is left to it", async () => {
  using repo = await afterWork();
  repo.write({ ".git/index.lock": "DIRC" });
  await repo.during(() => {});
  assert.equal(repo.read(".git/index.lock"), "DIRC");
});

test("after kill -9 the lock names the way out, which works in a folder that was renamed", async () => {
  using repo = await afterWork();
  await (await swapElsewhere(repo))();
  assert.match(repo.read(".git/index.lock"), /^ {2}goalpost list$/m);
  repo.sh("mv ../project ../renamed");
  await recover({ ...repo.place, cwd: join(repo.root, "renamed") });
  fs.renameSync(join(repo.root, "renamed"), repo.top);
  assert.equal(isLocked(repo), false);
  repo.assertWorkIsBack();
});

test("an unrelated commit after kill -9 keeps no file away", async () => {
  using repo = await afterWork();
  await (await swapElsewhere(repo))();
  repo.sh(`rm .git/index.lock; ${AS_USER} commit -qm unrelated other`);
  assert.match(await recover(repo.place), /These files are back: edited, gone, keys\/added\.$/);
  repo.assertWorkIsBack();
});

test("only a file that was committed meanwhile stays away", async () => {
  using repo = await afterWork();
  repo.sh(COMMIT);
  const { conflict } = await repo.during(() => repo.sh(`rm .git/index.lock; ${AS_USER} commit -qm oops edited`));
  assert.deepEqual(repo.files(), { ...repo.work, edited: "file old" });
  assert.deepEqual(savedBy(conflict.text), { edited: "file new" });
  assert.match(conflict.text, /^HEAD moved .* changes edited\./);
});

test("a file goes back if the user's own version was committed", async () => {
  using repo = await afterWork();
  repo.sh("git add -A");
  const { conflict } = await repo.during(() => repo.sh(`rm .git/index.lock; ${AS_USER} commit -qm staged`));
  assert.equal(conflict, undefined);
  repo.assertWorkIsBack();
});

test("the files go back once a full disk has room again", async (t) => {
  using repo = await afterWork();
  const write = fs.writeFileSync;
  function fillDisk() {
    t.mock.method(fs, "writeFileSync", (path, ...rest) => {
      if (String(path).startsWith(repo.top)) throw new Error("ENOSPC: no space left on device, write");
      return write(path, ...rest);
    });
  }
  await assert.rejects(
    withCheckout(repo.place, () => repo.during(fillDisk)),
    /The disk is full.*goalpost list/,
  );
  assert.equal(isLocked(repo), true);
  t.mock.restoreAll();
  syncBuiltinESMExports();
  await recover(repo.place);
  repo.assertWorkIsBack();
  assert.equal(isLocked(repo), false);
});

test("a snapshot shows a submodule's new commit and its edits, and a restore leaves it alone", async () => {
  using repo = scratchRepository({ a: "" });
  repo.sh(`git init -q ../lib; cd ../lib; echo 1 > n; ${COMMIT}`);
  repo.sh(`git -c protocol.file.allow=always submodule add -q ../lib lib; ${COMMIT}`);
  const snapshots = await repo.open();
  const trees = [await treeOf(snapshots)];
  repo.sh("touch lib/n lib/untracked");
  assert.equal(await treeOf(snapshots), trees[0]);
  for (const command of ["echo 2 > lib/n", "echo 3 > lib/n", `cd lib; ${COMMIT}`]) {
    repo.sh(command);
    trees.push(await treeOf(snapshots));
    const [{ path, status }] = await snapshots.changes(trees.at(-2), trees.at(-1));
    assert.deepEqual([path, status], ["lib", "changed"]);
  }
  await snapshots.restore(trees.at(-1), trees[0]);
  await withTree(snapshots, { present: trees.at(-1), target: trees[0], paths: ["lib"] }, async () => {});
  assert.equal(repo.read("lib/n"), "3\n");
});
