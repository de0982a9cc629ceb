// What only a recent git has. These are skipped unless the git on the PATH is 2.54 or newer.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { runGit } from "../../src/git/git.ts";
import { findUnfinishedOperation } from "../../src/snapshots/commit.ts";
import { startCommitting } from "../harness/committing.ts";
import { COMMIT, scratchRepository } from "../harness/scratch-repository.ts";

const [major, minor] = String(execFileSync("git", ["version"]))
  .match(/\d+/g)
  .map(Number);
const skip = major === 2 && minor < 54 && "git is older than 2.54";

test("a hook that is a setting does not run from our own git calls", { skip }, async () => {
  using repo = scratchRepository({ a: "1\n" });
  repo.sh(`git config user.name Dev; git config user.email dev@example.com; git config hook.Own.command 'echo >> ran; :'
    for event in pre-commit post-commit reference-transaction post-index-change; do git config --add hook.Own.event $event; done
    echo 2 > a`);
  await runGit(repo.top, ["update-index", "a"]);
  await runGit(repo.top, ["commit", "-qm", "Ours"]);
  await runGit(repo.top, ["update-ref", "refs/heads/other", "HEAD"]);
  assert.ok(!repo.has("ran"));
  repo.sh("git commit -qm Theirs --allow-empty");
  assert.ok(repo.has("ran"));
});

test("a hook that is a setting judges a claim", { skip }, async () => {
  using goal = await startCommitting({
    before: "git config hook.lint.event pre-commit; git config hook.lint.command 'grep -q 3 a'",
  });
  goal.work({ a: "2" });
  assert.equal((await goal.claim()).goal.status, "active");
  goal.work({ a: "3" });
  assert.equal((await goal.claim()).goal.status, "complete");
});

test("a revert that is under way is seen under reftable", { skip }, async () => {
  using repo = scratchRepository({ a: "1\n" }, `git init -q --ref-format=reftable; ${COMMIT}; echo 2 > a; ${COMMIT}`);
  repo.sh("git revert --no-commit HEAD");
  assert.equal(await findUnfinishedOperation(repo.top), "revert");
});
