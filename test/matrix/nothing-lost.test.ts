// Random trees and edits on real git. SEED and RUNS in the environment explore further.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import * as fc from "fast-check";
import { encodePath } from "../../src/util/paths.ts";
import { COMMIT, scratchRepository, treeOf } from "../harness/scratch-repository.ts";

const FILE_BYTES = 40;
const ODD_NAMES = ['-n "q"\n*', process.platform === "linux" ? "é\udcff" : "[x]"];

const name = fc.constantFrom("a", "a", "b", "x.log", ...ODD_NAMES);
const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((names) => names.join("/"));
const text = fc.constantFrom("", "one\n", "two\r\n", "\0\xff", "L".repeat(FILE_BYTES + 1));
const edit = fc.oneof(
  { weight: 5, arbitrary: fc.record({ path, text, mode: fc.constantFrom(0o644, 0o755, 0o600) }) },
  fc.record({ path, link: fc.constantFrom("a", "../outside", "../../outside", "nowhere") }),
  fc.record({ path }),
  {
    weight: 2,
    arbitrary: fc.record({
      path: fc.constantFrom(".gitignore", "a/.gitignore"),
      text: fc.constantFrom("", "*.log", "a", "b/", "*\n!.gitignore", "*"),
    }),
  },
);
const edits = fc.array(edit, { minLength: 2, maxLength: 7 });

/** Whatever is in the way goes, so files become folders and folders become files. */
function apply(top, { path, text, mode, link }) {
  const at = (relative) => encodePath(`${top}/${relative}`);
  const [folder, inner] = path.split("/");
  if (inner && !fs.lstatSync(at(folder), { throwIfNoEntry: false })?.isDirectory()) {
    remove(at(folder));
    fs.mkdirSync(at(folder));
  }
  remove(at(path));
  if (link) fs.symlinkSync(link, at(path));
  else if (text !== undefined) fs.writeFileSync(at(path), text, { mode, encoding: "latin1" });
}

function remove(path) {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats && fs.unlinkSync(path);
  for (const name of fs.readdirSync(path, "buffer")) remove(Buffer.concat([path, Buffer.from("/"), name]));
  fs.rmdirSync(path);
}

const asLatin1 = (path) => encodePath(path).toString("latin1");
const overlap = (a, b) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);

async function record(repo, snapshots) {
  const tree = await treeOf(snapshots);
  return { tree, disk: repo.files(), held: [...(await snapshots.list(tree)).keys()].map(asLatin1) };
}

/** Restore, and hold the result against the disk as it was at both times. */
async function checkedRestore(repo, snapshots, present, target) {
  const kept = (await snapshots.restore(present.tree, target.tree)).kept.map(({ path }) => asLatin1(path));
  const disk = repo.files();
  const unrecorded = Object.keys(present.disk).filter((path) => !present.held.includes(path));
  const hiddenThen = Object.keys(target.disk).filter((path) => !target.held.includes(path));
  const spared = present.held.filter((path) => !target.held.includes(path) && path in disk);
  for (const path of unrecorded) assert.equal(disk[path], present.disk[path], `${path} was not recorded`);
  for (const path of spared) assert.ok(kept.includes(path), `${path} was neither deleted nor reported`);
  for (const path of hiddenThen.filter((path) => path in present.disk))
    assert.equal(disk[path], present.disk[path], `${path} was only hidden`);
  for (const path of target.held.filter((path) => disk[path] !== target.disk[path])) {
    const isBlocked = [...unrecorded, ...spared].some((other) => overlap(path, other));
    assert.ok(isBlocked && kept.includes(path), `${path} did not come back`);
  }
  for (const path of Object.keys(disk))
    assert.ok(path in present.disk || target.held.includes(path), `${path} is litter`);
  return kept;
}

test("any snapshot comes back, a second restore undoes the first, and nothing else changes", async () => {
  const story = fc.asyncProperty(
    edits,
    fc.array(edits, { minLength: 2, maxLength: 3 }),
    fc.nat(),
    async (committed, rounds, pick) => {
      using repo = scratchRepository({}, "git init -q --template=; mkdir ../outside");
      for (const each of committed) apply(repo.top, each);
      repo.sh(COMMIT);
      const gitState = repo.gitState();
      const snapshots = await repo.open({ limits: { fileBytes: FILE_BYTES } });
      const states = [];
      for (const round of rounds) {
        for (const each of round) apply(repo.top, each);
        states.push(await record(repo, snapshots));
      }
      const present = states.pop();
      await checkedRestore(repo, snapshots, present, states[pick % states.length]);
      const between = await record(repo, snapshots);
      const kept = await checkedRestore(repo, snapshots, between, present);
      const disk = repo.files();
      for (const [path, contents] of Object.entries(present.disk))
        assert.ok(disk[path] === contents || kept.includes(path), `${path} was lost by the undo`);
      assert.deepEqual(repo.gitState(), gitState);
      assert.deepEqual(fs.readdirSync(`${repo.root}/outside`), []);
    },
  );
  await fc.assert(story, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 30) });
});
