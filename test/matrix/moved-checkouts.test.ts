// Recovering a killed swap after its checkout was moved, copied or replaced.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { filesBelow } from "../harness/scratch-repository.ts";
import { afterWork, recover, savedBy, swapElsewhere } from "../snapshots/swap-fixture.ts";

for (const [how, command, name] of [
  ["moved to another disk", "cp -a project moved; rm -r project", "moved"],
  ["moved to another disk and linked", "cp -a project moved; rm -r project; ln -s moved project", "project"],
  ["moved to another disk and back", "cp -a project moved; rm -r project; mv moved project", "project"],
  // A killed swap leaves git's index locked, and git itself advises deleting that lock.
  [
    "renamed, and given a new branch",
    "mv project moved; rm moved/.git/index.lock; git -C moved checkout -qb other",
    "moved",
  ],
])
  test(`the files come back to a folder that was ${how}`, async () => {
    using repo = await afterWork();
    await (await swapElsewhere(repo))();
    repo.sh(`cd ..; ${command}`);
    const cwd = join(repo.root, name);
    assert.match(await recover({ dataDir: repo.root, cwd }), /are back/);
    assert.deepEqual(filesBelow(cwd), repo.work);
  });

test("a copy does not take the original's files, and a fresh clone in its place is told where they are", async () => {
  using repo = await afterWork();
  await (await swapElsewhere(repo))();
  repo.sh("cp -a . ../copy");
  assert.equal(await recover({ dataDir: repo.root, cwd: join(repo.root, "copy") }), "");
  repo.sh("cd ..; rm -r project; git clone -q copy project");
  const told = await recover(repo.place);
  assert.equal(repo.sh("git status --short"), "");
  assert.match(told, /Another folder took this one's place/);
  assert.deepEqual(savedBy(told), { edited: "file new", "keys/added": "file new" });
});
