// The rules of the tests gate, and the reading of runs behind them, with no runner.
import assert from "node:assert/strict";
import { it } from "node:test";
import { Check } from "typebox/value";
import { tests } from "../../src/gates/tests/gate.ts";
import { howShown, kindOf, needsApproval, type OldTest } from "../../src/gates/tests/rules.ts";
import { fatesIn } from "../../src/testing/compare/cut-short.ts";
import { pair } from "../../src/testing/compare/pairing.ts";
import { describe } from "../../src/testing/compare/problems.ts";
import { allowingFlakes, compare } from "../../src/testing/compare/runs.ts";
import { namesOf, normal } from "../../src/testing/names.ts";
import { isFailure, type TestResult } from "../../src/testing/results.ts";

const result = (name: string, status = "passed", file = "a.js", rest = {}) =>
  ({ file, name, status, ...rest }) as TestResult;
const runOf = (results: TestResult[], output = "", exitCode = Number(results.some(isFailure))) => ({
  results,
  exitCode,
  output,
  hasReport: true,
});
const old = (atStart: string, original: OldTest["original"], rest = {}): OldTest => ({
  test: result("a"),
  atStart: result("a", atStart),
  original,
  mayFail: false,
  isFreed: false,
  ...rest,
});
const terms = { command: "", isTyped: false, files: [], noWorse: false };

it("gives each changed test its kind, and says which need approval", () => {
  const inline = { test: result("a", "passed", "lib.rs", { isInline: true }) };
  for (const [test, newForm, kind, needs] of [
    [old("failed", "passes"), "passed", "moved", [false, false]],
    [old("passed", "fails"), "failed", "rewritten", [true, false]],
    [old("failed", "fails"), "failed", "weakened", [true, true]],
    [old("passed", "fails"), "did not load", "weakened", [true, true]],
    [old("passed", "did not run", inline), "failed", "weakened", [true, true]],
    [old("passed", "passes"), undefined, "removed", [true, true]],
    [old("failed", "did not run", { isFreed: true }), "failed", "removed", [false, false]],
  ] as const) {
    const asked = [false, true].map((mayChange) => needsApproval(test, kind, { ...terms, mayChange }));
    assert.deepEqual([kindOf(test, newForm), asked], [kind, needs]);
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
    assert.equal(howShown(result("a", "passed", "a.js", { isInline }), test, edits, without), how);
});

it("excuses a test that fails in only one of two runs, unless the second broke off", async () => {
  const results = [result("a"), result("b"), result("c")];
  const twice = async (...runs: TestResult[][]) => {
    const attempt = async () => compare(runOf(runs.shift() ?? []), { results, files: "same", noWorse: false });
    const { problems, flaky, run } = await allowingFlakes(
      attempt,
      () => true,
      () => false,
    );
    assert.equal(run.exitCode, Number(problems.length > 0));
    return [problems.map(({ kind, test }) => `${kind} ${test?.name}`), flaky.map(({ name }) => name)];
  };
  const first = [result("a", "failed"), result("b"), result("c")];
  assert.deepEqual(await twice(first, [result("a"), result("b", "failed"), result("c")]), [[], ["a", "b"]]);
  assert.deepEqual(await twice(first, first), [["failed a"], []]);
  assert.deepEqual(await twice(first, [result("b", "failed"), result("c")]), [["failed b", "missing a"], []]);
});

it("never excuses a new test, in either of two runs", async () => {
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
    const attempt = async () => {
      const [old, added] = runs.shift() ?? [];
      return compare(runOf([result("old", old), result("new", added)]), { results, files: "edited", noWorse: false });
    };
    const { problems } = await allowingFlakes(
      attempt,
      () => true,
      () => false,
    );
    assert.equal(problems.at(-1)?.test?.name, "new");
  }
});

it("tells a load error and a crash from a run that says nothing", () => {
  const now = [result("old"), result("new"), result("other", "passed", "b.js")];
  const fates = (results: TestResult[], output = "") =>
    now
      .map(
        fatesIn(
          runOf(results, output, 1),
          now,
          ["a.js", "b.js", "help.js", "package.json"],
          ({ name }) => name !== "old",
        ),
      )
      .join();
  const stopped = result("", "broken", "");
  assert.equal(fates([result("", "broken"), now[2]]), "did not load,did not load,passed");
  assert.equal(fates([now[0], result("", "broken"), now[2]]), "passed,failed,passed");
  assert.equal(fates([result("", "broken", "a.js", { message: "test failed" }), now[2]]), "did not run,failed,passed");
  assert.equal(fates([stopped], "Error in /work/b.js:3"), "did not run,did not run,did not load");
  assert.equal(fates([], "help.js(1,1): error"), "did not load,did not load,did not load");
  assert.equal(fates([stopped], "> mocha a.js\nsee package.json"), "did not run,did not run,did not run");
  assert.equal(
    fates([result("old", "failed"), result("new", "failed", "a.js", { didNotRun: true })]),
    "failed,did not run,did not run",
  );
});

it("does not take a new case for one that is now skipped", () => {
  const now = [result("case 1", "skipped"), result("case 2")];
  assert.deepEqual([...pair([result("case 1")], now, "edited").earlier.keys()], [now[0]]);
});

it("knows a test by the names that are typed for it", () => {
  const knows = (test: TestResult, name: string) => namesOf(test, [test.file]).includes(normal(name));
  for (const name of ["a.js: math > Adds", "adds", "math adds", "math › adds", "a.js > math"])
    assert.ok(knows(result("math > Adds"), name), name);
  assert.ok(knows(result("T::test_a[1]", "passed", "t.py"), "t.py::T::test_a"));
  assert.ok(knows(result("TestA/small", "passed", "a_test.go"), "TestA"));
  for (const name of ["add", "b.js: adds", ""]) assert.ok(!knows(result("math > Adds"), name), name);
});

it("gives the cause first, and few of the tests that it hid", () => {
  const results = Array.from({ length: 40 }, (_, n) => result(`case ${n}`));
  const run = runOf([], "cannot find x", 1);
  const lines = describe(compare(run, { results, files: "same", noWorse: false }).problems, run).split("\n");
  assert.deepEqual([lines[1], lines.length, lines.at(-1)], ["  cannot find x", 7, "and 36 more of the same"]);
});

it("says once what keeps several files from running", () => {
  const run = runOf([result("", "broken", "a.rs"), result("", "broken", "b.rs")], "cannot find x");
  const { problems } = compare(run, { results: [], files: "same", noWorse: false });
  assert.equal(describe(problems, run), "CANNOT RUN a.rs\n  cannot find x\nCANNOT RUN b.rs");
});

it("keeps --prove and --tests-may-change, whether the goal or a flag has them", () => {
  const both = { ...terms, prove: true, mayChange: true };
  assert.deepEqual([tests.merge(terms, both), tests.merge(both, terms)], [both, both]);
});

it("reports a proof that an older release stored", () => {
  const none = { first: [], total: 0 };
  const counts = { passed: 1, failed: 0, skipped: 0 };
  const proof = { counts, fixed: none, added: none, flaky: none, problems: none, replaced: { first: ["a"], total: 1 } };
  assert.ok(Check(tests.schema.result, proof) && Check(tests.schema.config, terms));
  assert.match(
    tests.describe({ config: terms, result: proof, history: [] }).card.join("\n"),
    /1 passed; nothing broke.*\n.*renamed or replaced: a/,
  );
});
