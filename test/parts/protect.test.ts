import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { filesUnchanged, takeSnapshot } from "../../src/gates/protect.ts";
import { Lab, writeFiles } from "../harness/lab.ts";

const files = {
  ".gitignore": "*.log\ncache/\n",
  "package.json": "{}",
  "app/[id]/page.ts": "",
  "src/a.test.ts": "",
  "test/.hidden": "",
  "test/a b.ts": "",
  "test/deep/é.ts": "",
  "test/out.log": "",
  "test/cache/x.ts": "",
};
const TESTS = ["test/.hidden", "test/a b.ts", "test/deep/é.ts"];

async function changed(lab, snapshot): Promise<string[]> {
  const stored = JSON.parse(JSON.stringify(snapshot));
  return (await filesUnchanged({ goal: { gates: { protect: [stored] } }, proof: {}, ctx: { cwd: lab.project } })).proof
    .changed;
}

it("matches globs, folders and plain paths, less what git ignores", async () => {
  await using lab = await Lab.open({ files });
  lab.commitAll();
  for (const [globs, expected] of [
    [["test/**"], TESTS],
    [["test"], TESTS],
    [["./test/"], TESTS],
    [[join(lab.project, "test/**")], TESTS],
    [["test/*.ts"], ["test/a b.ts"]],
    [
      ["**/*.test.ts", "package.json"],
      ["package.json", "src/a.test.ts"],
    ],
    [["{src,test}/*.ts"], ["src/a.test.ts", "test/a b.ts"]],
    [["app/[id]"], ["app/[id]/page.ts"]],
    [["test", "!test/deep"], TESTS.slice(0, 2)],
  ])
    assert.deepEqual(Object.keys((await takeSnapshot(lab.project, globs)).digests).sort(), expected, String(globs));
  await assert.rejects(takeSnapshot(lab.project, ["test/**", "**/*.log"]), /"\*\*\/\*\.log" matches no file/);
});

it("finds changed, deleted and new files, by the ignore rules of the start", async () => {
  await using lab = await Lab.open({ files });
  lab.git("init", "-q");
  lab.git("add", "-f", "test/out.log");
  const snapshot = await takeSnapshot(lab.project, ["test/**"]);
  writeFiles(lab.project, { "test/new.log": "", "test/cache/y.ts": "", "test/.hidden": "" });
  assert.deepEqual(await changed(lab, snapshot), []);
  writeFiles(lab.project, { "test/out.log": "tracked", "test/new.ts": "", ".gitignore": "new.ts" });
  rmSync(join(lab.project, "test/deep"), { recursive: true });
  assert.deepEqual(await changed(lab, snapshot), [
    "test/deep/é.ts (deleted)",
    "test/out.log (changed)",
    "test/new.ts (new)",
  ]);
});

it("follows links, and not round a loop", async () => {
  await using lab = await Lab.open({ files: { "test/a": "", "shared/b": "" } });
  for (const [target, name] of [
    ["../shared", "in"],
    [".", "loop"],
    ["nowhere", "broken"],
  ])
    symlinkSync(target, join(lab.project, "test", name));
  const snapshot = await takeSnapshot(lab.project, ["test"]);
  writeFiles(lab.project, { "shared/b": "x" });
  assert.deepEqual(await changed(lab, snapshot), ["test/in/b (changed)"]);
});

it("refuses more than 100,000 matches", async () => {
  const hundreds = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`real/${index}`, ""]));
  await using lab = await Lab.open({ files: { ...hundreds, "many/one": "" } });
  for (let index = 0; index < 250; index++) symlinkSync("../real", join(lab.project, "many", String(index)));
  await assert.rejects(takeSnapshot(lab.project, ["many/**"]), /past 100,000 files/);
});
