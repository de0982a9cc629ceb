// --prove: what shows a change, and what a refusal says.
import assert from "node:assert/strict";
import { it } from "node:test";
import { tests } from "../../src/gates/tests/gate.ts";
import {
  accepted,
  append,
  Bench,
  DIRECT,
  declare,
  edit,
  FIX,
  green,
  PROVE,
  red,
  refused,
  shownIn,
  TEST,
  table,
} from "./tests-bench.ts";

const SHOW = append('it("five", () => assert.equal(math.double(5), 10));');
const NEW_MODULE = `touch src/half.js; ${edit(TEST, '1s,^,require("../src/half.js");,')}`;

table("a package's entry points", { ...green, "package.json": '{ "name": "calc", "exports": {} }' }, PROVE, [
  [
    "a missing export",
    `${edit("package.json", 's,{},{ "./math": "./src/math.js" },')}; ${append('it("exports", () => require("calc/math"));')}`,
    ["exports failed"],
  ],
]);

table("on a green suite", green, PROVE, [
  ["nothing", "true", /no file has changed[\s\S]*refactoring.*--tests/, 1],
  ["a test alone", append('it("new", () => {});'), /no file outside the tests has changed/, 2],
  ["a fix alone", FIX, /no test was added/, 1],
  ["a test that passes anyway", `${FIX}; ${append('it("new", () => {});')}`, /pass without the change \(.*new\)/],
  [
    "a test that skips itself there",
    `${FIX}; ${append('it("new", { skip: math.double(1) > 2 }, () => {});')}`,
    /skipped without/,
  ],
  [
    "a stronger old test",
    `${FIX}; ${edit(TEST, "s/math.add(1, 2), 3/math.add(1, math.double(1)), 3/")}`,
    ["adds failed"],
  ],
  ["a new import beside a new test", `${NEW_MODULE}; ${append('it("new", () => {});')}`, ["new did not load"]],
  [
    "a dependency, which stays",
    `echo 1 > package-lock.json; echo 1 > README; ${append('it("new", () => require("../package-lock.json"));')}`,
    /pass without/,
  ],
  [
    "a deleted file",
    `rm package.json; rm .gitignore; ${append('it("gone", () => assert(!require("fs").existsSync(".gitignore")));')}`,
    ["gone failed"],
  ],
]);

it("counts new cases that cannot load in an old test once it is declared, and says so", async () => {
  using bench = Bench.create(green);
  await bench.open(PROVE);
  refused(
    await bench.try(NEW_MODULE, declare("ads")),
    /an old test that only cannot load[\s\S]*cases to an old test in test\/math.test.js.*changed_tests[\s\S]*declared "ads"/,
  );
  const result = accepted(await bench.try(NEW_MODULE, declare("adds")));
  assert.deepEqual([shownIn(result), result.changed?.total], [[`${TEST} did not load`], 0]);
});

it("tells tests that fail from those that cannot load, and lists each once", async () => {
  using bench = Bench.create(green);
  await bench.open(PROVE);
  const half = `touch src/half.js; echo 'require("../src/half.js"); require("node:test")("half", () => {});' > test/half.test.js`;
  const result = accepted(await bench.try(`${FIX}; ${SHOW}; ${half}; ${append('it("idle", () => {});')}`));
  assert.deepEqual(tests.describe({ ...bench.state(), result }).card, [
    "tests: 4 passed; nothing broke; without the change, 1 test fails and 1 cannot load",
    `tests that fail without the change: ${TEST}: five`,
    "tests that cannot load without the change: test/half.test.js: half",
    `tests also added: ${TEST}: idle`,
  ]);
});

table("on a red suite", red, PROVE, [
  ["a fix", FIX, ["doubles failed"], 1],
  ["a fix and a test", `${FIX}; ${SHOW}`, ["doubles failed", "five failed"], 3],
  [
    "a fix whose test is then emptied",
    `${FIX}; ${edit(TEST, "s/assert.equal(math.double(4), 8)/{}/")}`,
    /no test was added/,
  ],
]);

table("with an excluded file", red, { ...PROVE, "tests-files": [`!${TEST}`] }, [
  ["a fix", FIX, ["doubles failed"], 1],
  ["a test bent to the bug", `echo 1 > README; ${edit(TEST, "s/(4), 8/(4), 12/")}`, /no test shows/],
]);

table(
  "on a suite that could not load",
  { ...green, [TEST]: `require("../src/half.js");${green[TEST]}`, ".gitignore": "node_modules\n" },
  PROVE,
  [
    ["the missing code", "touch src/half.js", ["adds did not load"], 3],
    ["what was only not installed", "touch src/half.js README; echo half.js > .git/info/exclude", /no test shows/],
  ],
);

it("shows nothing when the starting source gives no report, and ends on the agent's source", async () => {
  using bench = Bench.create({ ...green, ".gitignore": "node_modules\nbuilt\n" });
  await bench.open({
    ...PROVE,
    "tests-command": ["cp src/math.js built; grep -q five test/* && grep -q '3;' built && exit 1; node --test"],
  });
  refused(await bench.try(`${FIX}; ${SHOW}`), /reported no test/);
  assert.match(bench.read("built"), /n \* 2/);
});

it("does not let a pass under another config, or the baseline run, stand for a proof", async () => {
  using bench = Bench.create(green);
  const reusablePass = await bench.open(DIRECT);
  assert.equal(tests.describe(bench.state(reusablePass.result)).shown, "nothing broke; no file changed");
  assert.equal((await bench.prepare({ prove: ["true"] })).retakesBaseline, false);
  refused(await bench.claim({ reusablePass }), /no file has changed/);
  const { refusal, summary, explanation } = await bench.open(PROVE);
  assert.match(String(refusal), /no file has changed/);
  assert.deepEqual(
    [summary, explanation],
    ["tests 1/1", "Baseline: 1 of 1 test passed.\nYour change will need a test that fails without it."],
  );
});

it("says of plain --tests no more than it showed", async () => {
  using bench = Bench.create(green);
  await bench.open(DIRECT);
  const result = accepted(await bench.try(`${FIX}; ${SHOW}`));
  assert.deepEqual([shownIn(result), bench.runs], [[], 2]);
  assert.match(
    tests.describe({ ...bench.state(), result }).card[0],
    /nothing broke; no test is known to show the change/,
  );
});

it("tells in one run whether the files are worse than at the start", async () => {
  using bench = Bench.create(red);
  await bench.open(DIRECT);
  const why = async (change: string) => {
    bench.sh(`git checkout -q .; ${change}`);
    return (await tests.run(bench.state(), await bench.context({ purpose: "item" }))).refusal;
  };
  bench.runs = 0;
  assert.equal(await why(edit(TEST, 's/"adds"/"sums"/')), undefined);
  assert.match(String(await why(edit("src/math.js", "s/a + b/a - b/"))), /FAILED .*adds/);
  assert.match(String(await why(edit(TEST, '/"adds"/d'))), /MISSING .*adds/);
  assert.match(String(await why(SHOW)), /FAILED .*five/);
  assert.equal(bench.runs, 4);
});
