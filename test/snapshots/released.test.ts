// Stores that the released code wrote. test/fixtures/record-store.ts says how. Release 1.0 had no snapshots.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { withCheckout } from "../../src/snapshots/lock.ts";
import { identifyCheckout, listAllSwaps } from "../../src/snapshots/swap-records.ts";
import { goBack, scratchRepository, textIn, treeOf } from "../harness/scratch-repository.ts";

function unpack(release) {
  const fixture = JSON.parse(fs.readFileSync(new URL(`../fixtures/store-${release}.json`, import.meta.url), "utf8"));
  const repo = scratchRepository({}, fixture.setUp);
  for (const [path, data] of Object.entries(fixture.files)) {
    repo.write({ [`../${path}`]: Buffer.from(atob(String(data)).replaceAll("ROOT", repo.root), "latin1") });
  }
  repo.sh("mkdir ../snapshots/goal/refs");
  return Object.assign(repo, { start: fixture.start, end: fixture.end, blob: fixture.blob });
}

for (const release of ["1.1", "1.2"]) {
  test(`a store of release ${release} is read, restored and added to`, async () => {
    using repo = unpack(release);
    const snapshots = await repo.open();
    assert.deepEqual(
      (await snapshots.changes(repo.start, repo.end)).map(({ path, status }) => `${path} ${status}`),
      ["edited changed", "gone deleted"],
    );
    assert.equal(String(await snapshots.get(repo.blob)), "bulk");

    repo.write({ ".gitignore": "", "ignored.log": "kept", later: "later" });
    const later = await treeOf(snapshots);
    await goBack(snapshots, repo.end);
    assert.deepEqual(repo.files(), {
      ".gitignore": "file *.log\n",
      edited: "file new",
      "ignored.log": "file kept",
      "keys/a": "file secret",
    });
    assert.equal(repo.permissions("keys/a"), "600");
    assert.equal(await treeOf(snapshots), repo.end);
    assert.equal(await textIn(snapshots, later, "later"), "later");
  });
}

test("a run of release 1.2 that was killed during a swap is recovered", async () => {
  using repo = unpack("1.2");
  // The record is of another folder and process than these.
  const [{ file, ...record }] = listAllSwaps(repo.root);
  const owner = { pid: process.pid, startedAt: "0" };
  fs.writeFileSync(file, JSON.stringify({ ...record, owner, identity: identifyCheckout(repo.top) }));
  const files = await withCheckout({ dataDir: repo.root, cwd: repo.top }, async () => repo.files());
  assert.deepEqual(files, { ".gitignore": "file *.log\n", edited: "file new" });
  assert.deepEqual(listAllSwaps(repo.root), []);
});
