// Snapshots in each kind of repository.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { COMMIT, filesBelow, goBack, scratchRepository, treeOf } from "../harness/scratch-repository.ts";

const CLONE = "git config uploadpack.allowFilter true; git clone -q file://$PWD ../other";

for (const [kind, setUp] of Object.entries({
  "a worktree": "git worktree add -q ../other",
  "a repository with no commit": "git init -q ../other; cp -r a d ../other",
  "a sha256 repository": `git init -q --object-format=sha256 ../other; cp -r a d ../other; cd ../other; ${COMMIT}`,
  "a shallow clone": `${COMMIT}; ${CLONE} --depth 1`,
  "a sparse, partial clone": `${CLONE} --filter=blob:none --sparse; mkdir ../other/d; cp d/b ../other/d`,
  "a sparse index": `${CLONE}; cd ../other; git sparse-checkout set --sparse-index none`,
  "a merge with conflicts": `${CLONE}; echo x > a; ${COMMIT}; cd ../other; echo y > a; ${COMMIT}; ! git pull --no-rebase`,
}))
  test(`${kind} is restored`, async () => {
    using repo = scratchRepository({ a: "1", "d/b": "2" });
    repo.sh(setUp);
    const cwd = join(repo.root, "other");
    const snapshots = await repo.open({ cwd });
    const [before, start] = [filesBelow(cwd), await treeOf(snapshots)];
    repo.sh("cd ../other; rm -rf a d; echo 3 > new");
    assert.deepEqual((await goBack(snapshots, start)).kept, []);
    assert.deepEqual(filesBelow(cwd), before);
    const ownTree = "export GIT_INDEX_FILE=$PWD/../index; git -c core.sparseCheckout=false add -A; git write-tree";
    assert.equal(start, repo.sh(`cd ../other; ${ownTree}`).trim());
  });
