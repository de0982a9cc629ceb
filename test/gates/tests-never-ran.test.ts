// Old tests that vanish or lose lines, and new tests that never run.
import assert from "node:assert/strict";
import { it } from "node:test";
import { tests } from "../../src/gates/tests/gate.ts";
import { accepted, append, Bench, DIRECT, declare, edit, green, refused, TEST } from "./tests-bench.ts";

const makeTest = (title: string): string => `{ const { it } = require("node:test"); it("${title}", () => {}); }\n`;

it("lists lost lines, and shows a vanished test beside the new names but without their diff", async () => {
  using bench = Bench.create(green);
  await bench.open(DIRECT);
  const emptied = accepted(await bench.try(edit(TEST, "s/assert.equal(.*3)/{}/")));
  const { card, markdown } = tests.describe(bench.state(emptied));
  assert.match(card.join("\n"), /^test file test\/math.test.js lost or changed 1 line: it\("adds".*3\)\);$/m);
  assert.match(String(markdown.attention), /^Test file `test\/math.test.js` lost or changed 1 line: `it/);

  const newTests = ["first", "second", "third"].map(
    (title) => `it("${title}", () => {\n  assert.ok("of ${title}");\n});\n`,
  );
  const replaced = { [TEST]: green[TEST].replace(/it\("adds".*\n/, newTests.join("")) };
  refused(await bench.try(replaced), /MISSING .*adds\nNew beside them: first, second/);
  const details = String((await bench.try(replaced, declare("adds"))).approval?.details);
  assert.match(details, /new in its file: first, second, third[\s\S]*\n-it\("adds"[\s\S]*of first/);
  assert.match(details, /\(6 lines of new tests left out\)$/);
});

it("refuses a new test that never ran until it is declared, and asks nothing for what is not meant to run", async () => {
  using bench = Bench.create({ ...green, "e2e/login.test.js": makeTest("logs in") });
  await bench.open({ "tests-command": ["node --test test/*.test.js"] });
  const unrun = `mkdir test/unit; echo '${makeTest("adds")}' > test/unit/a.test.js; ${append('it.skip("later", () => {});')}`;
  refused(
    await bench.try(unrun),
    /never ran:\n<output>\ntest\/unit\/a.test.js \(the test command .*\n.*later \(it is skipped/,
  );
  for (const declared of [declare("later", "test/unit"), "all" as const]) {
    const { shown } = tests.describe(bench.state(accepted(await bench.try(unrun, declared))));
    assert.match(String(shown), /2 new tests never ran$/);
  }

  const uncalled = 'function unused() {\n  it("is hidden", () => {});\n}\n// it("is a comment", () => {});\n';
  const honest = await bench.try({
    "e2e/logout.test.js": makeTest("logs out"),
    "e2e/login.test.js": `${makeTest("logs in")}it("stays in", () => {});\n`,
    "test/helper.js": "exports.isWord = (text) => /a/.test(text);\n",
    "test/shared.js": `module.exports = () => ${makeTest("is shared")}`,
    "test/fixtures/sample.test.js": makeTest("is data"),
    "test/math.test-d.ts": makeTest("has types"),
    "benchmarks/add.test.js": makeTest("is quick"),
    [TEST]: `${green[TEST]}require("./shared.js")();\nit("there", { skip: process.platform !== "aix" }, () => {});\n${uncalled}`,
  });
  assert.deepEqual(
    accepted(honest).neverRan?.first.map(({ name }) => name),
    ["e2e/logout.test.js", `${TEST}: there`, "e2e/login.test.js: stays in", `${TEST}: is hidden`],
  );
});
