import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { guardSetup, startGuard } from "../../src/engine/gate-runs/setup-guard.ts";
import { COMMIT, filesBelow, scratchRepository } from "../harness/scratch-repository.ts";

const writeHook = (folder, word) =>
  `mkdir -p ${folder}; printf '#!/bin/sh\\necho ${word} > ran\\n' > ${folder}/pre-commit; chmod +x ${folder}/pre-commit`;
const SHARED_HOOKS = '"$(git rev-parse --git-common-dir)/hooks"';
const WHICH_HOOK = "rm -f ran; git commit -q --allow-empty -m x; cat ran";

function withWorktrees(...names) {
  const add = names.map((name) => `git worktree add -q ../${name}`).join("; ");
  const repo = scratchRepository({ a: "" }, `git init -q; ${COMMIT}; ${writeHook(".git/hooks", "mine")}; ${add}`);
  const inside = (name, command) => repo.sh(`cd ../${name}; ${command}`);
  const guard = (name, job) => guardSetup({ dataDir: repo.home, cwd: join(repo.root, name) }, "true", job);
  return Object.assign(repo, { inside, guard });
}

for (const [kind, setUp] of [
  ["writes the shared hooks", `test -z "$(git config core.hooksPath)"; ${writeHook(SHARED_HOOKS, "theirs")}`],
  ["sets a relative hooks path", `${writeHook(".husky", "theirs")}; git config core.hooksPath .husky`],
  ["sets an absolute hooks path", `${writeHook("hooks", "theirs")}; git config core.hooksPath "$PWD/hooks"`],
])
  test(`a set-up that ${kind} has its hooks in the worktree alone, each time that it runs`, async () => {
    using repo = withWorktrees("night");
    const hooks = filesBelow(join(repo.top, ".git/hooks"));
    for (const _ of [1, 2]) {
      await repo.guard("night", async () => repo.inside("night", setUp));
      assert.deepEqual([repo.sh(WHICH_HOOK), repo.inside("night", WHICH_HOOK)], ["mine\n", "theirs\n"]);
      assert.deepEqual(filesBelow(join(repo.top, ".git/hooks")), hooks);
    }
  });

test("config is put back after a set-up that fails, but a branch that the user pushed meanwhile keeps its remote", async () => {
  using repo = withWorktrees("night");
  repo.sh("git config --add a.list 1; git config --add a.list 2; git config a.gone yes");
  const setUp = "git config --replace-all a.list 3; git config --unset a.gone; git config branch.x.remote up; false";
  await assert.rejects(repo.guard("night", async () => repo.inside("night", setUp)));
  assert.equal(
    repo.sh("git config --get-regexp '^(a|branch)\\.'"),
    "a.list 1\na.list 2\na.gone yes\nbranch.x.remote up\n",
  );
  assert.equal(repo.inside("night", "git config a.list"), "3\n");
});

test("set-ups in two worktrees at once each keep their own hooks", async () => {
  using repo = withWorktrees("one", "two");
  const install = (name) => repo.guard(name, async () => repo.inside(name, writeHook(SHARED_HOOKS, name)));
  await Promise.all([install("one"), install("two")]);
  const ran = ["project", "one", "two"].map((name) => repo.inside(name, WHICH_HOOK));
  assert.deepEqual(ran, ["mine\n", "one\n", "two\n"]);
});

for (const [kind, command] of [
  [
    "writes hooks that name it",
    `mv ${SHARED_HOOKS}/pre-commit ${SHARED_HOOKS}/old; ${writeHook(SHARED_HOOKS, "'\"$PWD\"'")}`,
  ],
  ["sets an absolute hooks path", 'git config core.hooksPath "$PWD"'],
  ["sets a hooks path that only it has", "mkdir .husky; git config core.hooksPath .husky"],
])
  test(`another command in a worktree that ${kind} is undone, and what the user sets meanwhile stays`, async () => {
    using repo = withWorktrees("night");
    const hooks = filesBelow(join(repo.top, ".git/hooks"));
    const endGuard = await startGuard({ dataDir: repo.home, cwd: join(repo.root, "night") });
    repo.inside("night", command);
    repo.sh(`git config a.mine ${repo.root}/night-2`);
    await endGuard();
    assert.deepEqual([repo.sh(WHICH_HOOK), repo.sh("git config a.mine")], ["mine\n", `${repo.root}/night-2\n`]);
    assert.deepEqual(filesBelow(join(repo.top, ".git/hooks")), hooks);
  });
