// The default tests gate loses no file in its run of the start, and that run excuses nothing that the change broke.
import assert from "node:assert/strict";
import { it } from "node:test";
import { judgeLight } from "../../src/gates/tests/light/light.ts";
import { Bench, needs } from "../gates/tests-bench.ts";
import { assertStatus } from "../harness/lab.ts";
import { block, claim, shell } from "../harness/replies.ts";
import { filesBelow } from "../harness/scratch-repository.ts";
import { declare, FIX, makeTestFile, openProject } from "../pi/plain-project.ts";

const RED = { "test/red.test.js": makeTestFile('test("was red", () => assert.fail());') };
/** The command runs before the tests, but only on the files of the start. */
const atStart = (command) => ({
  ...RED,
  "package.json": JSON.stringify({ scripts: { pretest: "sh before.sh", test: "node --test" } }),
  "before.sh": `if grep -q 'n . 3' math.js; then ${command}; fi\n`,
});
const readSaved = (warnings) => filesBelow(/ (\S+\/saved\/[\w-]+)/.exec(warnings)[1]);

it("puts back an ignored file that was set aside and then written anew", async () => {
  await using lab = await openProject({
    files: { ...atStart("echo default > data/settings.json"), ".gitignore": "data\n", "data/settings.json": "mine" },
    worker: [shell(`${FIX}; echo {} > settings.json`), claim],
  });
  const run = await lab.run("/goal Ship");
  assert.equal(lab.read("data/settings.json"), "mine");
  assert.match(readSaved(run.warnings)["data/settings.json"], /default/);
});

it("keeps a save of a new file that is made during the run of the start", async () => {
  await using lab = await openProject({
    files: atStart("echo saved > notes.txt"),
    worker: [shell(`${FIX}; echo draft > notes.txt`), claim],
  });
  const run = await lab.run("/goal Ship");
  assert.match(run.warnings, /notes\.txt/);
  assert.match(readSaved(run.warnings)["notes.txt"], /saved/);
});

it("restores the agent's version of a file that the start generates", async () => {
  await using lab = await openProject({
    files: { ...atStart("echo regenerated > table.js"), "table.js": "old" },
    worker: [shell(`${FIX}; echo new > table.js`), claim, block("x")],
  });
  const run = await lab.run("/goal Ship");
  assert.equal(lab.read("table.js"), "new\n");
  assertStatus(run, "complete");
  assert.match(readSaved(run.warnings)["table.js"], /regenerated/);
});

it("counts a test that an upgrade broke against the change, until the user approves", async () => {
  await using lab = await openProject({
    files: {
      "package.json": '{ "scripts": { "test": "node --test" }, "dependencies": { "lib": "4" } }',
      ".gitignore": "node_modules\n",
      "node_modules/lib/index.js": "exports.version = 4;",
      "test/lib.test.js": makeTestFile('test("uses lib", () => assert.equal(require("lib").version, 4));'),
    },
    worker: [shell("sed -i s/4/5/ package.json node_modules/lib/index.js"), claim, declare("uses lib")],
  });
  assertStatus(await lab.run("/goal Ship"), "blocked");
  assert.match(lab.requests[2].news, /Claim refused[\s\S]*uses lib[\s\S]*dependencies/);
  assertStatus(await lab.goal("approve"), "complete");
});

it("still excuses an old failure when package.json changes but its dependencies do not", async () => {
  await using lab = await openProject({
    files: RED,
    worker: [shell(`sed -i 's/^{/{ "version": "2.0.0",/' package.json`), claim],
  });
  assertStatus(await lab.run("/goal Ship"), "complete");
});

async function judge(command, before, after, limitSeconds) {
  using bench = Bench.create(before);
  const snapshots = await bench.snapshots();
  const goal = { log: [{ event: { type: "snapshot" }, turn: 0 }], snapshots: [await snapshots.capture()] };
  bench.write(after);
  const files = { snapshots, ...(await snapshots.capture()) };
  const config = { command, isTyped: true, files: [], noWorse: true, isLight: true };
  return await judgeLight({ config, history: [] }, await bench.context({ goal, files }), limitSeconds);
}

const SCRIPT = { "run.sh": ". ./source.sh; echo 1..1; echo $result 1 - works" };
const judgeScript = (before, after, limitSeconds) =>
  judge("sh run.sh", { ...SCRIPT, "source.sh": before }, { "source.sh": after }, limitSeconds);

for (const [name, source] of [
  ["does not compile", "echo error >&2; exit 1"],
  ["fails a test", "result='not ok'"],
])
  it(`refuses a change that ${name}, although the start is too slow`, async () => {
    assert.match((await judgeScript("sleep 600 || exit", source, 3)).refusal ?? "", /^tests/);
  });

it("refuses a new failing test that is reported under an unchanged file", needs("cargo -V"), async () => {
  const before = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": "pub mod math;\n",
    "src/math.rs": "pub fn one() -> u8 { missing }\n",
  };
  const after = { "src/math.rs": "pub fn one() -> u8 { 1 }\n#[test]\nfn is_two() {\n    assert_eq!(one(), 2);\n}\n" };
  const { refusal, explanation } = await judge("cargo test --offline", before, after, 120);
  assert.ok(refusal, explanation);
  assert.match(explanation, /is_two/);
});

it("stops a hang although the start takes over a third of the limit", async () => {
  const { refusal } = await judgeScript("sleep 2.5; result=ok", "sleep 60; result=ok", 7);
  assert.match(refusal ?? "", /did not end within/);
});
