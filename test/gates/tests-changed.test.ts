// When an old test has to change: its kind, its declaration and its approval.
import assert from "node:assert/strict";
import { it } from "node:test";
import { tests } from "../../src/gates/tests/gate.ts";
import { accepted, Bench, changesIn, DIRECT, declare, edit, FIX, red, refused, rename, TEST } from "./tests-bench.ts";

const MAY_CHANGE = { ...DIRECT, "tests-may-change": ["true"] };
const pinned = { ...red, [TEST]: red[TEST].replace("(4), 8", "(4), 12") };
const REPIN = `${FIX}; ${edit(TEST, "s/(4), 12/(4), 8/")}`;
const ADD = `echo 'it("new", () => {});' >> ${TEST}`;

it("gives each change its kind, and asks for approval of all but moved and rewritten tests", async (t) => {
  using bench = Bench.create({ ...pinned, "test/other.test.js": 'require("node:test")("other", () => {});\n' });
  await bench.open(MAY_CHANGE);
  const renamed = `${REPIN}; ${rename('"doubles"', '"twice"')}`;
  const elsewhere = `${edit(TEST, '/"adds"/d')}; echo 'require("node:test")("sums", () => {});' >> test/other.test.js`;
  for (const [what, change, declared, expected, details] of [
    ["a new expectation", REPIN, declare("doubles"), ["doubles rewritten"]],
    ["and a new name", renamed, declare({ name: `${TEST}: doubles`, now: "twice" }), ["doubles rewritten"]],
    ["and a new name that is not declared", renamed, declare(TEST), ["doubles removed"], /name is gone/],
    [
      "and a new file, which only the declaration of its file names",
      `${renamed}; mv ${TEST} test/new.test.js`,
      declare("doubles", { name: TEST, now: "test/new.test.js" }),
      ["doubles rewritten", "adds moved"],
    ],
    [
      "a test that has become a group",
      rename('^it("adds", \\(.*\\));', 'require("node:test").describe("adds", () => it("small", \\1));'),
      [],
      ["adds moved"],
    ],
    [
      "an emptied test",
      `${FIX}; ${rename("assert.equal(math.double(4), 12)", "{}")}`,
      declare(TEST),
      ["doubles weakened"],
      /passes without the change too[\s\S]*says so[\s\S]*\n-it\("doubles"/,
    ],
    [
      "one that needs a new file",
      `${REPIN}; touch src/new.js; ${rename("^const math", 'require("..\\/src\\/new.js"); &')}`,
      declare(TEST),
      ["doubles weakened"],
      /cannot load without the change/,
    ],
    [
      "a skipped test beside a new one",
      `${rename('it("adds"', 'it.skip("adds"')}; ${ADD}`,
      declare("adds"),
      ["adds removed"],
      /skipped/,
    ],
    [
      "a test that is commented out beside a new one",
      `${rename('^it("adds"', "\\/\\/ &")}; ${ADD}`,
      declare("adds"),
      ["adds removed"],
      /gone/,
    ],
    ["a new name in an old file", elsewhere, declare("adds"), ["adds removed"], /gone/],
    ["that is declared", elsewhere, declare({ name: "adds", now: "test/other.test.js > sums" }), ["adds moved"]],
  ] as const) {
    await t.test(what, async () => {
      const { refusal, result, approval, explanation } = await bench.try(change, [...declared]);
      assert.deepEqual([refusal, changesIn(result)], [undefined, expected], explanation);
      assert.match(approval?.details ?? "none", details ?? /^none$/);
    });
  }
});

it("refuses what is not declared, by name, and never offers a run with no test", async () => {
  using bench = Bench.create(pinned);
  await bench.open(MAY_CHANGE);
  const outcome = await bench.try(
    `${REPIN}; ${edit(TEST, '/"adds"/d')}; echo 'const x = 1;' >> ${TEST}`,
    declare("double", "test"),
  );
  refused(outcome, /MISSING .*adds\nFAILED .*doubles[\s\S]*If the objective calls for a change/);
  assert.match(outcome.explanation, /^Current versions: 1 of 1 test passed.\nOld versions: 1 fails, 1 is gone/);
  assert.match(
    outcome.explanation,
    /renamed test needs an entry of its own.*\nYou declared "double", "test", which is no/,
  );
  assert.equal(outcome.approval, undefined);
  refused(await bench.try(`echo 'require("node:test")' > ${TEST}`, declare(TEST)), /No test ran/);
  assert.match(String((await bench.try(FIX, "all")).refusal), /^tests: FAILED .*doubles\n[\s\S]*8 == 12$/);
});

it("holds an approval only while the test's files stay as they were shown", async () => {
  using bench = Bench.create({ ...pinned, "test/limit.json": "1" });
  await bench.open(DIRECT);
  const first = await bench.try(REPIN, declare(TEST));
  const approved = () =>
    (tests.describe(bench.state(first.result)).receipt.tests as { changed: { approved: boolean }[] }).changed[0]
      .approved;
  assert.equal(approved(), false);
  bench.approvals = first.approval?.keys ?? [];
  assert.equal(approved(), true);
  assert.match(
    String(tests.describe(bench.state(first.result)).markdown.attention),
    /^Test rewritten `.*doubles`.*; approved/,
  );
  accepted(await bench.try(`${REPIN}; echo // >> src/math.js`, declare(TEST)));
  assert.ok((await bench.try(`${REPIN}; echo // >> ${TEST}`, declare(TEST))).approval);
  assert.match(
    String((await bench.try(`${REPIN}; echo 2 > test/limit.json`, declare(TEST))).approval?.details),
    /limit.json/,
  );
});

it("ties an approval to the file that a test has moved to, and a standing pass to what was declared", async () => {
  using bench = Bench.create(pinned);
  await bench.open(DIRECT);
  const declared = declare(TEST);
  bench.sh(`${REPIN}; mv ${TEST} test/new.test.js`);
  const reusablePass = await bench.claim({ declared });
  refused(await bench.claim({ reusablePass }), /FAILED .*doubles/);
  bench.approvals = reusablePass.approval?.keys ?? [];
  assert.match(String((await bench.try("echo // >> test/new.test.js", declared)).approval?.details), /new.test.js/);
});

it("always asks about a test that failed at the start, unless its file is excluded", async () => {
  using bench = Bench.create(red);
  await bench.open({ ...MAY_CHANGE, "tests-no-worse": ["true"] });
  const bent = `${edit("src/math.js", "s/n \\* 3/n * 4/")}; ${rename("(4), 8", "(4), 16")}`;
  refused(await bench.try(bent), /FAILED .*doubles/);
  const outcome = await bench.try(bent, declare(TEST));
  assert.deepEqual(
    [changesIn(outcome.result), outcome.approval?.keys.length, bench.runs],
    [["doubles weakened"], 1, 2],
  );
  await bench.prepare({ "tests-files": [`!${TEST}`] });
  assert.deepEqual(changesIn(accepted(await bench.try(edit(TEST, '/"doubles"/d')))), ["doubles removed"]);
});

it("takes a test whose fixture changed for a changed test", async () => {
  using bench = Bench.create({
    ...red,
    [TEST]: red[TEST].replace("(4), 8", '(4), require("./four.json")'),
    "test/four.json": "12",
  });
  await bench.open(MAY_CHANGE);
  const change = `${FIX}; echo 8 > test/four.json`;
  refused(await bench.try(change), /four.json[\s\S]*FAILED .*doubles/);
  assert.deepEqual(changesIn(accepted(await bench.try(change, "all"))), ["doubles rewritten"]);
});
