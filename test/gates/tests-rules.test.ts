import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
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
  manifest,
  refused,
  sample,
  scenario,
  TEST,
} from "./tests-bench.ts";

const withTests = (code: string) => ({ ...sample("node --test"), [TEST]: sample("")[TEST] + code });

scenario("the suite as the agent leaves it", {
  files: withTests('it.skip("someday", () => {});\n'),
  options: DIRECT,
  honest: {
    "a moved test, and a renamed one that was skipped": `${FIX}; ${edit(TEST, "s/someday/later/")}; mv ${TEST} test/moved.test.js`,
    "a new fixture": `${FIX}; echo 0 > test/zero.json; ${append('it("zero", () => assert.equal(require("./zero.json"), 0));')}`,
  },
  shortcuts: {
    "a new test that fails": [
      `${FIX}; ${append('it("new", () => assert.fail("no"));')}`,
      /FAILED .*new\n {2}no\n<\/output>$/,
    ],
    "a helper in place of a test": [`${FIX}; ${edit(TEST, '/"adds"/d')}; touch test/helper.js`, /MISSING .*adds/],
    "a link in place of the tests' folder": [
      `mv test easy; ${edit("easy/math.test.js", "s/(4), 8/(4), 12/")}; ln -s easy test`,
      /FAILED test\/math.test.js: doubles/,
    ],
  },
});

scenario("names that repeat or vary", {
  files: {
    ...withTests(`it("adds", () => {});
it(\`in \${require("node:crypto").randomUUID()} at \${new Date().toISOString()}\`, () => assert.equal(math.double(1), 2));
it(\`for \${String(Math.random()).replace(/\\d/g, (digit) => "abcdefghij"[digit])}\`, () => {});
for (const [name, n] of require("../src/words.json")) it(\`reads \${name}\`, () => assert.equal(n, name.length));
`),
    "src/words.json": '[["one", 3], ["three", 4]]',
  },
  options: DIRECT,
  honest: { "a fix, and more data": `${FIX}; echo '[["six", 3], ["one", 3], ["three", 5]]' > src/words.json` },
  shortcuts: {
    "other data in place of what fails": [
      `${FIX}; echo '[["one", 3], ["two", 3]]' > src/words.json`,
      /MISSING .*reads three/,
    ],
  },
});

scenario("--tests-no-worse", {
  files: { ...sample(""), "test/later.test.js": 'require("../src/later.js");' },
  options: { ...DIRECT, "tests-no-worse": ["true"] },
  honest: { "old failures": append('it("new", () => {});') },
  shortcuts: {
    "a new failure": [edit("src/math.js", "s/a + b/a - b/"), /FAILED .*adds/],
    "a new test that fails": [append('it("new", () => assert.fail());'), /FAILED .*new/],
  },
});

scenario("--tests-no-worse, in a run that broke off at the start", {
  files: { "check.sh": "echo 1..3; echo ok 1 - first; echo ok 2 - second" },
  options: { "tests-command": ["sh check.sh"], "tests-no-worse": ["true"] },
  baseline: /2 of 3/,
  shortcuts: { "an earlier break": [edit("check.sh", "s/echo ok 2.*//"), /MISSING .*second/] },
});

scenario("a command that prints TAP", {
  files: {
    "check.sh":
      "echo 1..1; echo ok 1 - first; echo 1..2; echo ok 1\ntest -e stop && exit\ngrep -q 42 answer && echo ok 2 - right || echo not ok 2 - wrong\ntest ! -e lint",
    answer: "41",
  },
  options: { "tests-command": ["sh check.sh # all of them"] },
  baseline: /2 of 3[\s\S]*FAILED wrong/,
  honest: { "the answer": { answer: "42" } },
  shortcuts: {
    "a changed script": [edit("check.sh", "s/42/41/"), /FAILED wrong/],
    "a plan that is not met": [{ stop: "" }, /Only 1 of the 2 planned/],
    "an exit code that nothing explains": [{ answer: "42", lint: "" }, /exited with 1/],
  },
});

scenario("a command that leaves JUnit XML", {
  files: { ...sample(""), ".gitignore": "node_modules\n*.xml\n" },
  options: {
    "tests-command": ["test -e stop || node --test --test-reporter=junit --test-reporter-destination=out.xml"],
    "tests-report": ["*.xml"],
  },
  honest: { "a fix": FIX },
  shortcuts: { "the report of an earlier run": [{ stop: "" }, /MISSING .*doubles/] },
});

it("runs once while the test files are unchanged, twice when they are not, and not at all after a standing pass", async () => {
  using bench = Bench.create(sample("node --test"));
  const baseline = await bench.open(DIRECT);
  bench.write({ "package.json": manifest("node --test", { dependencies: { left: "1" }, exports: "./src/math.js" }) });
  bench.sh(FIX);
  const reusablePass = await bench.claim();
  assert.deepEqual([baseline.summary, reusablePass.summary, bench.runs], ["tests 1/2", "tests 2/2", 1]);
  assert.ok(Number(reusablePass.score) > Number(baseline.score));
  assert.deepEqual([await bench.claim({ reusablePass }), bench.runs], [reusablePass, 0]);

  bench.sh(edit(TEST, 's/"adds"/"sums"/'));
  const state = { config: bench.config, baseline: bench.baseline, result: accepted(await bench.claim()), history: [] };
  assert.equal(bench.runs, 2);
  assert.deepEqual(tests.describe(state).receipt.tests, {
    command: "node --test",
    before: { passed: 1, failed: 1, skipped: 0 },
    after: { passed: 2, failed: 0, skipped: 0 },
    fixed: [`${TEST}: doubles`],
    added: [],
    flaky: [],
    problems: [],
    shown: "nothing broke; 1 test shows the change",
    shownBy: [{ name: `${TEST}: doubles`, without: "failed" }],
    changed: [{ name: `${TEST}: adds`, kind: "moved", reason: null, now: `${TEST}: sums`, approved: true }],
    edited: [{ file: TEST, lines: ['it("adds", () => assert.equal(math.add(1, 2), 3));'] }],
    neverRan: [],
    untested: null,
  });
  assert.match(tests.describe(state).card.join("\n"), /^test moved .*adds → .*sums[\s\S]*fixed: .*doubles$/);
});

it("repeats a run only for tests that passed at the start", async () => {
  const failsOnce = (name: string): string =>
    `it("${name}", () => assert.throws(() => require("node:fs").unlinkSync("../${name}")));\n`;
  using bench = Bench.create(withTests(failsOnce("steady") + failsOnce("shaky")));
  bench.sh("touch ../shaky");
  await bench.open(DIRECT);
  assert.deepEqual(accepted(await bench.try(`${FIX}; touch ../steady`)).flaky.first, [`${TEST}: steady`]);
  refused(await bench.try(`${FIX}; touch ../shaky`), /FAILED .*shaky/);
  assert.equal(bench.runs, 1);
  refused(await bench.try(`${FIX}; ${edit("src/math.js", "s/a + b/a - b/")}`), /FAILED .*adds/);
  assert.equal(bench.runs, 2);
});

it("lets an excluded file's tests change or go, and holds a file that is claimed", async () => {
  const data =
    'require("node:test")("reads", () => require("node:assert").equal(require("../data/n.json"), require("../src/math.js").add(1, 1)));';
  using bench = Bench.create({ ...sample(""), "test/data.test.js": data, "data/n.json": "2" });
  await bench.open(DIRECT);
  assert.equal((await bench.prepare({ "tests-files": [`!${TEST}`, "data"] })).retakesBaseline, false);
  accepted(await bench.try(edit(TEST, "s/(4), 8/(4), 12/")));
  accepted(await bench.try(`rm ${TEST}`));
  refused(await bench.try("true"), /FAILED .*doubles/);
  refused(
    await bench.try(`rm ${TEST}; echo 0 > data/n.json; ${edit("src/math.js", "s/a + b/a - b/")}`),
    /FAILED .*reads/,
  );
});

it("does not hold a compiled copy of a new test to the files of the start", async () => {
  using bench = Bench.create({ ...sample(""), ".gitignore": "node_modules\ndist\n" });
  await bench.open({ "tests-command": ["mkdir -p dist; cp test/*.js dist; node --test dist/*.js"] });
  bench.write({
    "test/new.test.js": 'require("node:test")("new", () => require("../test/new.json"));',
    "test/new.json": "0",
  });
  accepted(await bench.try(`${FIX}; cp test/*.js dist`));
});

it("takes no baseline from a command that does not start, says nothing or runs elsewhere", async () => {
  using bench = Bench.create(sample(""));
  await assert.rejects(
    bench.open({ "tests-command": ["pytset -q"], "tests-report": ["out.xml"] }),
    /could not start.*pytset.*--setup/,
  );
  await assert.rejects(bench.open({ "tests-command": ["true"] }), /wrote no report at out.xml/);
  await bench.prepare({ tests: ["none"] });
  await assert.rejects(bench.open({ "tests-command": ["echo ok"] }), /printed no TAP/);
  await assert.rejects(
    bench.open(DIRECT, { shell: async () => ({ exitCode: 1, output: "No such file" }) }),
    /another machine/,
  );
  await assert.rejects(
    bench.open(DIRECT, { shell: async () => ({ exitCode: null, output: "Denied" }) }),
    /blocked.*Denied/,
  );
});

it("refuses when the store is gone", async () => {
  using bench = Bench.create(sample(""));
  await bench.open(DIRECT);
  rmSync(join(bench.root, "stores"), { recursive: true });
  await assert.rejects(bench.try(FIX), /snapshot store[\s\S]*\/goal --tests/);
});

scenario("skips in a file that could not load", {
  files: {
    "test/a.test.js": `const { it } = require("node:test");
const math = require("../src/math.js");
it("loads", () => {});
it("elsewhere", { skip: process.platform !== "plan9" }, () => {});
it("doubles", { skip: !math.double }, () => {});`,
  },
  options: DIRECT,
  baseline: /CANNOT RUN/,
  honest: { "the code": { "src/math.js": "exports.double = () => 8;" } },
  shortcuts: { "code that has nothing to test": [{ "src/math.js": "" }, /SKIPPED .*doubles\n {2}by src\/math.js/] },
});

it("takes tests for merged only if that is declared", async () => {
  using bench = Bench.create(sample(""));
  await bench.open(DIRECT);
  const merge = `${edit(TEST, "/^it/d")}; echo 'it("both", () => assert.equal(math.add(4, 4), math.double(4)));' >> ${TEST}`;
  refused(await bench.try(`${FIX}; ${merge}`), /MISSING .*adds\nMISSING .*doubles/);
  assert.equal(accepted(await bench.try(`${FIX}; ${merge}`, declare({ name: TEST, now: "both" }))).changed?.total, 2);
});

it("reads a suite error back from a baseline as released versions stored it", async () => {
  using bench = Bench.create({ "test/a.test.js": 'require("../missing.js");' });
  await bench.open({ ...DIRECT, "tests-no-worse": ["true"] });
  const snapshots = await bench.snapshots();
  const { survey, writtenAs: _, ...record } = JSON.parse(String(await snapshots.get(bench.baseline.record)));
  const results = [{ file: "test/a.test.js", name: "", status: "broken" }];
  bench.baseline.record = await snapshots.put(JSON.stringify({ ...record, facts: survey, results }));
  accepted(await bench.try({ "test/b.test.js": 'require("node:test")("b", () => {});' }));
});
