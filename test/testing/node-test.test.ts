// Running a test command, on the cheapest runner. test/matrix has the others.
import assert from "node:assert/strict";
import { it } from "node:test";
import { FAILS, PASSES, suiteOf, summary } from "./suite.ts";

it("runs under a strict shell, whose options hold for the command", async () => {
  using suite = suiteOf({ "a.test.js": FAILS });
  const run = await suite.run("node --test | cat; echo 'went on'", { prefix: "unset NODE_OPTIONS; set -euo pipefail" });
  assert.deepEqual([summary(run), run.exitCode], [["failed a.test.js: a"], 1]);
  assert.doesNotMatch(run.output, /went on/);
});

it("counts no reporter in node:test's coverage", async () => {
  using suite = suiteOf({ "a.js": "exports.a = 1;", "a.test.js": `require("./a.js"); ${PASSES}` });
  const run = await suite.run("node --test --experimental-test-coverage --test-coverage-lines=100");
  assert.equal(run.exitCode, 0, run.output);
});

it("reads node:test beside a reporter of NODE_OPTIONS, under a shell whose cd prints", async () => {
  using suite = suiteOf({ "a.test.js": PASSES });
  const prefix = 'cd() { builtin cd "$@" && pwd; }';
  const run = await suite.run("NODE_OPTIONS=--test-reporter=tap node --test | grep '^ok 1'", { prefix });
  assert.deepEqual([summary(run), run.exitCode], [["passed a.test.js: a"], 0]);
});

it("reads a runner behind a shell script that overwrites NODE_OPTIONS", async () => {
  using suite = suiteOf({ "a.test.js": PASSES, "ci.sh": "export NODE_OPTIONS=--no-warnings\nnode --test\n" });
  assert.deepEqual(summary(await suite.run("sh ci.sh")), ["passed a.test.js: a"]);
});
