// The rules of the tests gate, and the reading of runs behind them, with no runner.
import assert from "node:assert/strict";
import { it } from "node:test";
import { Check } from "typebox/value";
import { tests } from "../../src/gates/tests/gate.ts";
import type { ExistingTest } from "../../src/gates/tests/verdict/existing-tests.ts";
import { classifyChange, findHowShown, needsApproval } from "../../src/gates/tests/verdict/rules.ts";
import { compareRun, type Expectation } from "../../src/testing/compare/compare.ts";
import { combineReruns, needsRerun } from "../../src/testing/compare/flaky.ts";
import { matchTests } from "../../src/testing/compare/match.ts";
import { inferOutcomes } from "../../src/testing/compare/outcomes.ts";
import { describeProblems } from "../../src/testing/compare/problems.ts";
import { listTestNames, normalizeName } from "../../src/testing/names.ts";
import { groupEntries, hasFailures, type TestResult, type TestRun } from "../../src/testing/results.ts";

const result = (name: string, status = "passed", file = "a.js", rest = {}) =>
  ({ file, name, status, ...rest }) as TestResult;
function makeRun(entries: TestResult[], output = "", exitCode?: number): TestRun {
  const results = groupEntries(entries);
  return { status: "complete", ...results, exitCode: exitCode ?? Number(hasFailures(results)), output, leftOut: [] };
}
const expecting = (entries: TestResult[], testFiles: Expectation["testFiles"] = "same"): Expectation => ({
  expected: groupEntries(entries),
  testFiles,
  noWorse: false,
});
const old = (atBaseline: string, original: ExistingTest["original"], rest = {}): ExistingTest => ({
  expected: result("a"),
  atBaseline: result("a", atBaseline),
  original,
  mayFail: false,
  isExcluded: false,
  ...rest,
});
function compareWithRerun(expectation: Expectation, firstRun: TestResult[], secondRun: TestResult[]) {
  const policy = { isKnownToPass: () => true, isForeseen: () => false };
  const first = compareRun(makeRun(firstRun), expectation);
  return needsRerun(first, policy) ? combineReruns(first, compareRun(makeRun(secondRun), expectation), policy) : first;
}
const config = { command: "", isTyped: false, files: [], noWorse: false };

it("gives each changed test its kind, and says which need approval", () => {
  const inline = { expected: result("a", "passed", "lib.rs", { isInline: true }) };
  for (const [test, newForm, kind, needs] of [
    [old("failed", "passes"), "passed", "moved", [false, false]],
    [old("passed", "fails"), "failed", "rewritten", [true, false]],
    [old("failed", "fails"), "failed", "weakened", [true, true]],
    [old("passed", "fails"), "did not load", "weakened", [true, true]],
    [old("passed", "did not run", inline), "failed", "weakened", [true, true]],
    [old("passed", "passes"), undefined, "removed", [true, true]],
    [old("failed", "did not run", { isExcluded: true }), "failed", "removed", [false, false]],
  ] as const) {
    const asked = [false, true].map((mayChange) => needsApproval(test, kind, { ...config, mayChange }));
    assert.deepEqual([classifyChange(test, newForm), asked], [kind, needs]);
  }
});

it("tells how a test shows the change", () => {
  for (const [test, edits, without, how, isInline] of [
    [undefined, "undone", "failed", "failed"],
    [undefined, "undone", "did not load", "did not load"],
    [undefined, "undone", "skipped", undefined],
    [old("passed", "passes"), "undone", "did not load", undefined],
    [old("failed", "passes"), "none", "passed", "failed"],
    [old("failed", "passes"), "undone", "did not run", "failed"],
    [old("failed", "passes"), "undone", "passed", undefined],
    [old("failed", "passes"), "undone", "skipped", undefined],
    [old("failed", "passes"), "kept", "did not run", undefined],
    [old("failed", "fails"), "none", "failed", undefined, true],
  ] as const)
    assert.equal(findHowShown(result("a", "passed", "a.js", { isInline }), test, edits, without), how);
});

it("excuses a test that fails in only one of two runs, unless the second broke off", () => {
  const results = [result("a"), result("b"), result("c")];
  const twice = (first: TestResult[], second: TestResult[]) => {
    const { problems, flaky, run } = compareWithRerun(expecting(results), first, second);
    assert.equal(run.exitCode, Number(problems.length > 0));
    return [problems.map(({ kind, test }) => `${kind} ${test?.name}`), flaky.map(({ name }) => name)];
  };
  const first = [result("a", "failed"), result("b"), result("c")];
  assert.deepEqual(twice(first, [result("a"), result("b", "failed"), result("c")]), [[], ["a", "b"]]);
  assert.deepEqual(twice(first, first), [["failed a"], []]);
  assert.deepEqual(twice(first, [result("b", "failed"), result("c")]), [["failed b", "missing a"], []]);
});

it("never excuses a new test, in either of two runs", () => {
  const results = [result("old")];
  for (const runs of [
    [
      ["failed", "failed"],
      ["passed", "passed"],
    ],
    [
      ["failed", "passed"],
      ["passed", "failed"],
    ],
  ]) {
    const [first, second] = runs.map(([old, added]) => [result("old", old), result("new", added)]);
    const { problems } = compareWithRerun(expecting(results, "edited"), first, second);
    assert.equal(problems.at(-1)?.test?.name, "new");
  }
});

it("tells a load error and a crash from a run that says nothing", () => {
  const now = [result("old"), result("new"), result("other", "passed", "b.js")];
  const query = {
    tests: now,
    neededFiles: ["a.js", "b.js", "help.js", "of-b.js", "package.json"],
    isNew: ({ name }) => name !== "old",
    listOwnFiles: ({ file }) => (file === "b.js" ? [file, "of-b.js"] : [file]),
  };
  const outcomes = (results: TestResult[], output = "") =>
    now.map(inferOutcomes(makeRun(results, output, 1), query)).join();
  const stopped = result("", "suiteError", "");
  assert.equal(outcomes([result("", "suiteError"), now[2]]), "did not load,did not load,passed");
  assert.equal(outcomes([now[0], result("", "suiteError"), now[2]]), "passed,failed,passed");
  assert.equal(
    outcomes([result("", "suiteError", "a.js", { message: "test failed" }), now[2]]),
    "did not run,failed,passed",
  );
  assert.equal(outcomes([stopped], "Error in /work/b.js:3"), "did not run,did not run,did not load");
  assert.equal(outcomes([], "help.js(1,1): error"), "did not load,did not load,did not load");
  // A file that stops the run, or a helper that only it needs, says nothing of the other files.
  for (const output of ["at help.js:1\nat b.js:3", "of-b.js(1,1): error"])
    assert.equal(outcomes([stopped], output), "did not run,did not run,did not load");
  const marked = [stopped, result("", "suiteError"), result("", "suiteError", "b.js")];
  assert.equal(outcomes(marked, "error\n --> b.js:3:1"), "did not run,did not run,did not load");
  assert.equal(outcomes([stopped], "> mocha a.js\nsee package.json"), "did not run,did not run,did not run");
  assert.equal(
    outcomes([result("old", "failed"), result("new", "failed", "a.js", { didNotRun: true })]),
    "failed,did not run,did not run",
  );
});

it("does not take a new case for one that is now skipped", () => {
  const now = [result("case 1", "skipped"), result("case 2")];
  assert.deepEqual([...matchTests([result("case 1")], now, "edited").earlier.keys()], [now[0]]);
});

it("knows a test by the names that are typed for it", () => {
  const knows = (test: TestResult, name: string) => listTestNames(test, [test.file]).includes(normalizeName(name));
  for (const name of ["a.js: math > Adds", "adds", "math adds", "math › adds", "a.js > math"])
    assert.ok(knows(result("math > Adds"), name), name);
  assert.ok(knows(result("T::test_a[1]", "passed", "t.py"), "t.py::T::test_a"));
  assert.ok(knows(result("TestA/small", "passed", "a_test.go"), "TestA"));
  for (const name of ["add", "b.js: adds", ""]) assert.ok(!knows(result("math > Adds"), name), name);
});

it("gives the cause first, and few of the tests that it hid", () => {
  const results = Array.from({ length: 40 }, (_, n) => result(`case ${n}`));
  const run = makeRun([], "cannot find x", 1);
  const lines = describeProblems(compareRun(run, expecting(results)).problems, run).split("\n");
  assert.deepEqual([lines[1], lines.length, lines.at(-1)], ["  cannot find x", 7, "and 36 more of the same"]);
});

it("says once what keeps several files from running", () => {
  const run = makeRun([result("", "suiteError", "a.rs"), result("", "suiteError", "b.rs")], "cannot find x");
  const { problems } = compareRun(run, expecting([]));
  assert.equal(describeProblems(problems, run), "CANNOT RUN a.rs\n  cannot find x\nCANNOT RUN b.rs");
});

it("keeps --prove and --tests-may-change, whether the goal or a flag has them", () => {
  const both = { ...config, prove: true, mayChange: true };
  assert.deepEqual([tests.merge(config, both), tests.merge(both, config)], [both, both]);
});

it("reports a result that an older release stored", () => {
  const none = { first: [], total: 0 };
  const counts = { passed: 1, failed: 0, skipped: 0 };
  const stored = {
    counts,
    fixed: none,
    added: none,
    flaky: none,
    problems: none,
    replaced: { first: ["a"], total: 1 },
  };
  assert.ok(Check(tests.schema.result, stored) && Check(tests.schema.config, config));
  assert.match(
    tests.describe({ config, result: stored, history: [] }).card.join("\n"),
    /1 passed; nothing broke.*\n.*renamed or replaced: a/,
  );
});
