// JUnit XML and TAP. Each sample has the form that the named tool writes.
import assert from "node:assert/strict";
import { it } from "node:test";
import { mayHoldInlineTest } from "../../src/testing/files/inline-tests.ts";
import { parseJunit } from "../../src/testing/formats/junit.ts";
import { parseTap } from "../../src/testing/formats/tap.ts";
import { groupEntries } from "../../src/testing/results.ts";
import { RUNNERS } from "../../src/testing/runners/list.ts";
import { needs, suiteOf, summary } from "./suite.ts";

for (const [tool, attributes, inside, status] of [
  ["most tools", "", "<system-out>error</system-out>", "passed"],
  ["ctest", 'status="run"', "", "passed"],
  ["ctest", 'status="disabled"', "", "skipped"],
  ["ctest", 'status="notrun"', '<skipped message="SKIP_RETURN_CODE=1"/>', "skipped"],
  ["ctest", 'status="fail"', '<failure message=""/>', "failed"],
  ["googletest", 'status="run" result="completed"', "", "passed"],
  ["googletest", 'status="notrun" result="suppressed"', "", "skipped"],
  ["googletest", 'status="run" result="skipped"', "", "skipped"],
  ["surefire", "", "<flakyFailure/>", "passed"],
  ["surefire", "", "<error/><rerunError/>", "failed"],
  ["PHPUnit", "", "<warning/>", "skipped"],
  ["any tool", "", "<system-out>&#x001B;[0m&#0;&#8;&#10;</system-out>", "passed"],
  ["any tool", 'status="PASSED"', "", "passed"],
  ["any tool", 'status="Not Run"', "", "skipped"],
  ["any tool", 'ignored="true"', "", "skipped"],
  ["any tool", 'status="passed"', "<failure/>", "failed"],
  ["an unknown tool", 'status="timeout"', "", "failed"],
  ["an unknown tool", 'status="run" result="interrupted"', "", "failed"],
]) {
  it(`JUnit of ${tool}: ${attributes}${inside} is ${status}`, () => {
    const xml = `\ufeff<testsuite name="calc"><testcase name="adds" ${attributes}>${inside}</testcase></testsuite>`;
    assert.deepEqual(summary(groupEntries(parseJunit(xml))), [`${status} calc > adds`]);
  });
}

it("JUnit: a suite's own error, and a test inside a test", () => {
  const xml = `<testsuite name="calc"><error message="no database"/>
    <testcase name="a"><testcase name="b"><failure/></testcase></testcase></testsuite>`;
  assert.deepEqual(summary(groupEntries(parseJunit(xml))), [
    "failed calc > a > b",
    "passed calc > a",
    "suiteError calc",
  ]);
});

const leaving = (...cases: string[]): string => `echo '<testsuite>${cases.join("")}</testsuite>' >out.xml`;

it("JUnit: what stands for a file that did not load is no test", async () => {
  using suite = suiteOf({});
  const command = leaving(
    '<testcase classname="" name="tests.test_a"><error message="collection failure"/></testcase>',
    '<testcase classname="a.test.ts" name="a.test.ts"><failure message="Cannot find module"/></testcase>',
    '<testcase classname="ctest" name="ctest"><failure/></testcase>',
  );
  assert.deepEqual(summary(await suite.run(command, { report: "out.xml" })), [
    "failed ctest > ctest",
    "suiteError a.test.ts > a.test.ts",
    "suiteError tests.test_a",
  ]);
});

it("JUnit: a test inside a source file is traced to it", async () => {
  const unit = "#[cfg(test)]\nmod tests {\n#[test]\nfn works() {}\n}\n";
  using suite = suiteOf({
    "my-calc/src/lib.rs": unit,
    "my-calc/src/parse.rs": unit,
    "my-calc/tests/outer.rs": "#[test]\nfn works() {}\n",
    "other/src/lib.rs": unit,
    "app/calc.py": '""">>> 1\n1"""',
    "src/math.js": "if (import.meta.vitest) {}",
  });
  const held = [
    ["my-calc", "parse::tests::works", "my-calc/src/parse.rs"],
    ["other", "tests::works", "other/src/lib.rs"],
    ["my-calc::outer", "works", undefined],
    ["app.calc", "app.calc.double", "app/calc.py"],
    ["app.calc", "test_double", undefined],
    ["src/math.js", "doubles", "src/math.js"],
  ];
  const command = leaving(...held.map(([group, name]) => `<testcase classname="${group}" name="${name}"/>`));
  const { tests } = await suite.run(command, { report: "out.xml" });
  assert.deepEqual(
    tests.map(
      (test) =>
        test.isInline && [...suite.project.files].filter((path) => mayHoldInlineTest(path, test, suite.project)).join(),
    ),
    held.map(([, , path]) => path),
  );
});

it("JUnit: a glob finds the reports that the run wrote, at any depth", async () => {
  const report = (name: string): string => `<testsuite><testcase name="${name}"/></testsuite>`;
  using suite = suiteOf({ "a/out/TEST-old.xml": report("old"), "b/c/out/keep": "" });
  const command = `echo '${report("a")}' >a/out/TEST-a.xml; echo '${report("c")}' >b/c/out/TEST-c.xml`;
  const found = async (glob: string) => summary(await suite.run(command, { report: glob }));
  assert.deepEqual(await found("**/out/TEST-*.xml"), ["passed a", "passed c"]);
  assert.deepEqual(await found("./*/out/*.xml"), ["passed a"]);
  assert.deepEqual(await found(suite.path("b/{c,d}/out/*.xml")), ["passed c"]);
});

it("JUnit: a runner may just name the report that it leaves, from the folder that it runs in", async (t) => {
  RUNNERS.push({ ...RUNNERS[0], id: "echo", isRunBy: ({ words }) => words[0] === "echo", report: { junit: "*.xml" } });
  t.after(() => RUNNERS.pop());
  using suite = suiteOf({ "app/stale.xml": '<testsuite><testcase name="stale"/></testsuite>' });
  const run = await suite.run(`cd app && ${leaving('<testcase name="fresh"/>')}`);
  assert.deepEqual([run.status, summary(run)], ["complete", ["passed fresh"]]);
  assert.equal((await suite.run("cd app && echo")).status, "noReport");
});

it("TAP in colour", () => {
  const results = parseTap("1..2\n\x1b[32mok 1 - a\x1b[0m\n\x1b[31mnot ok 2 - b\x1b[0m\n");
  assert.deepEqual(summary(groupEntries(results)), ["failed b", "passed a"]);
});

it("prove's own verdict on a file is no test", needs("prove --version"), async () => {
  using suite = suiteOf({
    "t/a.t": 'print "1..1\\nok 1 - a\\n";',
    "t/b.t": 'print "ok 1 - b\\n1..1\\n";',
    "t/c.t": 'print "1..1\\nnot ok 1 - c\\n";',
  });
  for (const command of ["prove -v", "prove --timer | grep -v Result"])
    assert.deepEqual(summary(await suite.run(command)), ["failed c", "passed a", "passed b"]);
});
