import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { withCheckout } from "../../src/snapshots/lock.ts";
import { withTree } from "../../src/snapshots/swap.ts";
import { hasInterruptedSwap } from "../../src/snapshots/swap-records.ts";
import { replaceFile } from "../../src/util/write.ts";
import {
  COMMIT,
  corruptObject,
  filesBelow,
  goBack,
  scratchRepository,
  treeOf,
  withPermissionsEnforced,
} from "../harness/scratch-repository.ts";
import { afterWork, PATHS, recover, START, savedBy, swapElsewhere } from "./swap-fixture.ts";

test("only the named files are swapped, and they come back with their permissions", async () => {
  using repo = await afterWork();
  assert.deepEqual(await repo.during(repo.files), { result: START, conflict: undefined });
  repo.assertWorkIsBack();
  assert.equal(repo.permissions("edited keys keys/added"), "640 700 440");
  assert.equal(await recover(repo.place), "");
});

test("what the run makes anew gets its old permissions, and a folder that the user changes keeps its new ones", async () => {
  using repo = await afterWork();
  await repo.during(() => repo.sh("mkdir -m 755 keys; printf new > keys/added; chmod 751 ."));
  assert.equal(repo.permissions("keys keys/added ."), "700 440 751");
  await repo.during(() => repo.sh("touch keys; chmod 644 keys"));
  assert.equal(repo.permissions("keys"), "644");
});

test("root leaves files and folders to their owners", { skip: process.getuid() !== 0 }, async () => {
  using repo = await afterWork();
  repo.sh("chown :1 .; chown 2:2 edited; chown -R 3:3 keys");
  const owners = (...paths) =>
    paths.map((path) => fs.statSync(join(repo.top, path))).map(({ uid, gid }) => `${uid}:${gid}`);
  assert.deepEqual((await repo.during(() => owners("edited", "gone"))).result, ["2:2", "0:1"]);
  assert.deepEqual(owners("edited", "keys", "keys/added"), ["2:2", "3:3", "3:3"]);
  replaceFile(join(repo.top, "edited"), "ticked");
  repo.sh("rm -r keys");
  await goBack(repo.snapshots, repo.swap.present);
  assert.deepEqual(owners("edited", "keys", "keys/added"), ["2:2", "0:1", "0:1"]);
});

test("the way back is flushed to the disk before a file is touched", async (t) => {
  using repo = await afterWork();
  const flushed = [];
  t.mock.method(fs, "fsyncSync", () => flushed.push(repo.read("edited")));
  syncBuiltinESMExports();
  await repo.during(() => {});
  t.mock.restoreAll();
  syncBuiltinESMExports();
  // The two versions that only the store has, and the record.
  assert.deepEqual(flushed, ["new", "new", "new"]);
});

test("the versions are saved when the run closes a folder above them", async () => {
  using repo = await afterWork();
  repo.write({ "keys/deep/a": "new" });
  const changes = { present: await treeOf(repo.snapshots), paths: ["keys/deep/a"] };
  const close = () => fs.chmodSync(join(repo.top, "keys"), 0);
  const { conflict } = await withPermissionsEnforced(repo, () => repo.during(close, changes));
  repo.sh("chmod 700 keys");
  assert.deepEqual(savedBy(conflict.text), { "keys/deep/a": "file new" });
});

test("the files come back when the run throws", async () => {
  using repo = await afterWork();
  await assert.rejects(
    repo.during(() => AbortSignal.abort().throwIfAborted()),
    { name: "AbortError" },
  );
  repo.assertWorkIsBack();
});

test("the files come back when the run leaves what no snapshot can hold", async () => {
  using repo = await afterWork({ limits: { files: 3 } });
  await withPermissionsEnforced(repo, () =>
    repo.during(() => fs.writeFileSync(join(repo.top, "out"), "", { mode: 0 })),
  );
  await assert.rejects(repo.snapshots.capture());
  repo.sh("rm -f out");
  repo.assertWorkIsBack();
});

test("a commit can be the target, contents can be given, and swaps nest", async () => {
  using repo = await afterWork();
  const target = repo.sh("git rev-parse HEAD").trim();
  const inner = { target, paths: ["edited", "other"], contents: { edited: await repo.snapshots.put("mix") } };
  const { result } = await repo.during(async () => [(await repo.during(repo.files, inner)).result, repo.files()]);
  assert.deepEqual(result, [{ ...START, edited: "file mix", other: "file old" }, START]);
  repo.assertWorkIsBack();
});

test("each version of a file has an mtime in a later second", async (t) => {
  using repo = await afterWork();
  // However slow the machine, all of this happens within one second.
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  const seconds = [];
  const note = () => seconds.push(Math.floor(fs.statSync(join(repo.top, "edited")).mtimeMs / 1000));
  note();
  await repo.during(note);
  note();
  await repo.during(() => note() && repo.sh("rm edited"));
  note();
  assert.deepEqual(seconds, [...new Set(seconds)].sort());
  // A file that is absent may have been there a moment ago.
  const swappedInAt = () => Math.floor(fs.statSync(join(repo.top, "gone")).mtimeMs / 1000);
  const now = Math.floor(Date.now() / 1000);
  assert.ok((await repo.during(swappedInAt)).result > now);
});

test("an empty folder stays, and one that the swap made goes", async () => {
  using repo = scratchRepository({ "empty/a": "", "made/a": "" });
  const snapshots = await repo.open();
  const target = await treeOf(snapshots);
  repo.sh("rm -r empty/a made");
  await withTree(snapshots, { present: await treeOf(snapshots), target, paths: ["empty/a", "made/a"] }, async () => {});
  assert.deepEqual(fs.readdirSync(repo.top).sort(), [".git", "empty"]);
});

test("a file and a folder can change places, and a commit's program can be run", async () => {
  using repo = scratchRepository({ "a/x": "", b: "" }, `git init -q; chmod +x b; ${COMMIT}`);
  const start = repo.files();
  repo.sh("rm -r a b; mkdir b; touch a b/x");
  const [snapshots, work] = [await repo.open(), repo.files()];
  const [present, target] = [await treeOf(snapshots), repo.sh("git rev-parse HEAD").trim()];
  const outcome = await withTree(snapshots, { present, target, paths: ["a", "a/x", "b", "b/x"] }, async () =>
    repo.files(),
  );
  assert.deepEqual([outcome, repo.files()], [{ result: start, conflict: undefined }, work]);
});

test("an edit made meanwhile is kept, and the version from before is saved", async () => {
  using repo = await afterWork();
  const { conflict } = await repo.during(() => repo.write({ edited: "mine", gone: "mine" }));
  assert.deepEqual(repo.files(), { ...repo.work, edited: "file mine", gone: "file mine" });
  assert.deepEqual(savedBy(conflict.text), { edited: "file new" });
  assert.match(conflict.text, /^gone, edited changed .* kept\. Before the run there was no gone\./);
  assert.equal(repo.permissions("../saved"), "700");
});

test("a file that cannot go back is saved and named, also when the run throws, and the others go back", async () => {
  const warnings = [];
  using repo = await afterWork({ warn: (text) => warnings.push(text) });
  const run = () => {
    fs.mkdirSync(join(repo.top, "keys"), 0o500);
    throw new Error("It failed.");
  };
  const message = await withPermissionsEnforced(repo, () =>
    repo.during(run, { paths: PATHS.toReversed() }).catch(String),
  );
  assert.match(message, /It failed\. keys\/added could not be put back after a run \(EACCES/);
  assert.deepEqual(savedBy(message), { "keys/added": "file new" });
  assert.deepEqual(warnings, [message.replace("Error: It failed. ", "")]);
  assert.equal(repo.read("edited"), "new");
});

test("nothing runs when a file cannot be set aside", async () => {
  for (const [command, why] of [
    ["echo later > edited", /edited cannot be set aside.*changed since/],
    ["echo unrecorded > gone", /gone cannot be set aside.*no snapshot/],
    ["mkdir gone; touch gone/a", /gone cannot be set aside.*a folder/],
  ]) {
    using repo = await afterWork();
    repo.sh(command);
    const before = repo.files();
    await assert.rejects(repo.during(assert.fail), why);
    assert.deepEqual(repo.files(), before);
  }
});

test("an unrecorded file that already equals the target's is not taken away afterwards", async () => {
  using repo = await afterWork();
  repo.write({ gone: "old" });
  await repo.during(() => {});
  assert.equal(repo.read("gone"), "old");
});

test("after kill -9 and a rename of the folder, the files come back before any work", async () => {
  using repo = await afterWork();
  const kill = await swapElsewhere(repo);
  assert.equal(hasInterruptedSwap(repo.place), false);
  await assert.rejects(withCheckout(repo.place, assert.fail, { signal: AbortSignal.timeout(1) }), /abort/i);
  await kill();
  repo.sh(`touch .goalpost-${randomUUID()}.tmp; git init -q ../unrelated; mv ../project ../renamed`);
  const place = { dataDir: repo.root, cwd: join(repo.root, "renamed") };
  assert.equal(hasInterruptedSwap({ ...place, cwd: join(repo.root, "unrelated") }), false);
  assert.equal(hasInterruptedSwap(place), true);
  const warnings = [];
  const seen = await withCheckout(place, async () => filesBelow(place.cwd), { warn: (text) => warnings.push(text) });
  assert.deepEqual(seen, repo.work);
  assert.match(warnings.at(-1), /cut short\. These files are back: edited, gone, keys\/added\.$/);
  assert.equal(fs.statSync(join(place.cwd, "keys")).mode & 0o777, 0o700);
  assert.equal(hasInterruptedSwap(place), false);
});

test("no work runs while the files cannot come back, until their store is deleted", async () => {
  using repo = await afterWork();
  await (await swapElsewhere(repo))();
  repo.sh("rm -r ../locks; touch ../locks");
  await assert.rejects(withCheckout(repo.place, assert.fail), /ENOTDIR/);
  repo.sh("rm -r ../locks ../snapshots/goal/own-objects/??");
  await assert.rejects(withCheckout(repo.place, assert.fail), /added could not be put back.*To give up on them/);
  repo.sh("rm -r ../snapshots");
  assert.match(await recover(repo.place), /edited, gone, keys\/added cannot be put back/);
  assert.equal(await recover(repo.place), "");
});

test("what release 1.1 left after a kill is recovered", async () => {
  using repo = await afterWork();
  const { present, target } = repo.swap;
  await repo.snapshots.restore(present, target, PATHS);
  const blends = { edited: await repo.snapshots.put("mix") };
  const markFor = (owner) =>
    repo.write({ "../gates-running/goal-1": JSON.stringify({ store: { id: "goal", top: repo.top }, owner }) });
  repo.write({
    edited: "mix",
    "../snapshots/goal/recovery-tests.json": JSON.stringify({ agent: present, start: target, paths: PATHS, blends }),
  });
  markFor({ pid: process.ppid });
  assert.equal(await recover(repo.place), "", "that release took no lock, and its run may still be going");
  markFor({ pid: process.pid, startedAt: "0" });
  assert.equal(hasInterruptedSwap(repo.place), true);
  assert.match(await recover(repo.place), /are back/);
  repo.assertWorkIsBack();
  assert.equal(hasInterruptedSwap(repo.place), false);
});

test("a process that the run starts neither waits for the lock nor undoes the swap", async () => {
  using repo = await afterWork();
  const script = `import { withCheckout } from ${JSON.stringify(import.meta.resolve("../../src/snapshots/lock.ts"))};
    await withCheckout(${JSON.stringify(repo.place)}, async () => {}, { onWait: () => process.exit(1) });`;
  repo.write({ "../check.mjs": script });
  const run = () => {
    repo.sh(`env -i "${process.execPath}" ../check.mjs`);
    // Its parent has ended, as under a daemon, so only the environment tells whom it works for.
    const orphan = `(sleep 0.1; GOALPOST_LOCKS=${process.env.GOALPOST_LOCKS.split(" ").at(-1)} "${process.execPath}" ../check.mjs; echo $?) &`;
    assert.equal(repo.sh(orphan), "0\n");
    return repo.files();
  };
  assert.deepEqual((await withCheckout(repo.place, () => repo.during(run))).result, START);
});

test("a rename that changes only case is undone for the run, where a file answers to both names", async (t) => {
  using repo = scratchRepository({ "a.js": "1" });
  const snapshots = await repo.open();
  const target = await treeOf(snapshots);
  repo.sh("mv a.js A.js");
  // This stands in for the file systems of macOS and Windows.
  const listed = (path) =>
    fs
      .readdirSync(repo.top)
      .map((name) => join(repo.top, name))
      .find((each) => each.toLowerCase() === String(path).toLowerCase());
  for (const name of ["lstatSync", "openSync", "unlinkSync", "lchownSync", "chmodSync"]) {
    const real = fs[name];
    t.mock.method(fs, name, (path, ...rest) => real(listed(path) ?? path, ...rest));
  }
  const paths = ["a.js", "A.js"];
  const present = await treeOf(snapshots, { alsoPaths: paths });
  const outcome = await withTree(snapshots, { present, target, paths }, async () => repo.files());
  t.mock.restoreAll();
  assert.deepEqual(outcome, { result: { "a.js": "file 1" }, conflict: undefined });
  assert.deepEqual(repo.files(), { "A.js": "file 1" });
});

test("no file is touched when the way back is damaged", async () => {
  using repo = await afterWork();
  const id = repo.sh("git hash-object edited").trim();
  corruptObject(repo.snapshots, id);
  await assert.rejects(repo.during(assert.fail), /lost or damaged/);
  repo.assertWorkIsBack();
});

test("a run shows nothing if its files were put back under it", async () => {
  using repo = await afterWork();
  await assert.rejects(
    repo.during(() => recover(repo.place)),
    /put the files back during the run/,
  );
  repo.assertWorkIsBack();
});

test("files that could not go back at first are tried again before the lock is released", async () => {
  using repo = await afterWork();
  await withCheckout(repo.place, async () => {
    await assert.rejects(
      repo.during(() => repo.sh("mv ../snapshots ../away")),
      /could not be put back/,
    );
    repo.sh("mv ../away ../snapshots");
  });
  repo.assertWorkIsBack();
});

test("an unrecorded file is not mistaken for its twin in another case", {
  skip: process.platform !== "linux",
}, async () => {
  using repo = await afterWork();
  repo.write({ GONE: "old" });
  const present = await treeOf(repo.snapshots);
  repo.write({ gone: "old" });
  await repo.during(() => {}, { present, paths: ["GONE", "gone"] });
  assert.deepEqual([repo.read("gone"), repo.read("GONE")], ["old", "old"]);
});
