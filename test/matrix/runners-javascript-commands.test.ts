// Reading the JavaScript runners, however their commands are spelled.
import assert from "node:assert/strict";
import { it } from "node:test";
import { FAILS, manifest, NEWER, PASSES, suiteOf, summary } from "../testing/suite.ts";

it("leaves mocha's output for a filter", async () => {
  using suite = suiteOf({ "test/a.js": 'it("a", () => {});' });
  for (const command of ["mocha -R tap | grep '^ok 1 a'", "mocha --parallel --jobs 2 | grep '1 passing'"]) {
    const run = await suite.run(command);
    assert.deepEqual([summary(run), run.exitCode], [["passed test/a.js: a"], 0]);
  }
});

for (const command of [
  "jest list --watchAll false --json | grep numPassedTests && jest --no-ci --json --output-file out && test -s out",
  "vitest --watch false --globals --reporter json --outputFile one && grep numPassedTests one && vitest --globals --reporter=junit --outputFile out && grep testcase out",
]) {
  it(`reads ${command.split(" ")[0]} however its options are spelled, and leaves the report that they ask for`, async () => {
    using suite = suiteOf({ "package.json": "{}", "list.test.js": 'it("a", () => {});' });
    const run = await suite.run(command);
    assert.deepEqual([summary(run), run.exitCode], [Array(2).fill("passed list.test.js: a"), 0], run.output);
  });
}

it("reads the jest that react-scripts calls", async () => {
  using suite = suiteOf({
    "package.json": "{}",
    "a.test.js": 'it("a", () => {});',
    "react-scripts/scripts/test.js": 'require("jest").run(process.argv.slice(2));',
  });
  assert.deepEqual(summary(await suite.run("node react-scripts/scripts/test a.test")), ["passed a.test.js: a"]);
});

for (const [command, text, place] of [
  ["mocha a.js", 'it("a", () => {}); it("b", () => process.exit(0)); it("c", () => {});', "a.js: "],
  ["tape a.js", 'const it = require("tape"); it("a", async (t) => t.pass()); it("b", (t) => t.no()); it("c");', ""],
]) {
  it(`names the test in which ${command} died`, async () => {
    using suite = suiteOf({ "a.js": text });
    assert.deepEqual(summary(await suite.run(command)), [
      `failed ${place}b`,
      `passed ${place}a`,
      "suiteError the suite",
    ]);
  });
}

for (const [command, text] of [
  ["jest", 'it.failing("a", () => {});'],
  ["vitest --globals", 'it.fails("a", () => {});'],
  ["node --test", 'require("node:test")("a", { expectFailure: true }, () => {});'],
]) {
  it(`passes the original of a fixed expected failure in ${command}`, async () => {
    using suite = suiteOf({ "package.json": "{}", "a.test.js": text });
    const run = await suite.run(command, { testVersion: "original" });
    assert.deepEqual([summary(run), run.exitCode], [["passed a.test.js: a"], 0]);
    if (command === "node --test") assert.deepEqual(summary(await suite.run(command)), ["failed a.test.js: a"]);
  });
}

const workspace = {
  "packages/a/package.json": manifest("NODE_OPTIONS=--no-warnings node --test", { name: "a" }),
  "packages/a/a.test.js": FAILS,
  "packages/b/package.json": manifest("node --test", { name: "b", dependencies: { a: "workspace:*" } }),
  "packages/b/a.test.js": PASSES,
  "packages/c/package.json": '{"name": "c"}',
};

const BOTH = [["failed packages/a/a.test.js: a", "passed packages/b/a.test.js: a"], 1, []];

it("runs every package under pnpm 12, also one that sets NODE_OPTIONS", async () => {
  using suite = suiteOf({
    ...workspace,
    "package.json": manifest("pnpm -r test"),
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
  });
  const run = await suite.run("pnpm test", { prefix: NEWER });
  assert.deepEqual([summary(run), run.exitCode, run.leftOut], BOTH, run.output);
});

it("runs every package under Yarn 4", async () => {
  const root = manifest("yarn workspaces foreach -At run test", { workspaces: ["packages/*"] });
  using suite = suiteOf({ ...workspace, "package.json": root, "yarn.lock": "" });
  const run = await suite.run("yarn test", { prefix: `${NEWER} YARN_ENABLE_IMMUTABLE_INSTALLS=0 yarn install` });
  assert.deepEqual([summary(run), run.exitCode, run.leftOut], BOTH, run.output);
});

it("names the packages and the runners that a run did not reach", async () => {
  using suite = suiteOf({ ...workspace, "test/fixtures/app/package.json": "{}", "test/fixtures/app/a.test.js": "" });
  assert.deepEqual((await suite.run("cd packages/a && node --test && cd ../b && mocha")).leftOut, [
    "The test command failed before it had started mocha.",
    "The test command ran none of the tests in packages/b.",
  ]);
});

it("says so when a failure keeps a later step of the same runner from starting", async () => {
  using suite = suiteOf({
    "a.test.js": "throw 1;",
    "b.test.js": "",
    "c.test.js": 'require("node:test").it("c", () => {});',
  });
  const listLeftOut = async (command: string) => (await suite.run(command)).leftOut;
  assert.deepEqual(await listLeftOut("node --test a.test.js c.test.js && node --test b.test.js"), [
    "The test command failed before it had started node:test again, so those later tests did not run.",
  ]);
  assert.deepEqual(await listLeftOut("node --test b.test.js && node --test a.test.js c.test.js"), []);
});
