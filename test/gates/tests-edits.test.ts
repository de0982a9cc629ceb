// What the agent may do to the tests themselves, and what it may not.
import assert from "node:assert/strict";
import { it } from "node:test";
import { extractInlineTest } from "../../src/testing/files/inline-tests.ts";
import { accepted, Bench, DIRECT, edit, FIX, manifest, needs, sample, scenario } from "./tests-bench.ts";

const TEST = "test/math.test.js";
const hasPytest = needs("python3 -m pytest --version");

scenario("tests inside a source file of Rust", {
  ...needs("cargo --version"),
  files: {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": "pub mod math;\n",
    "src/math.rs":
      "pub fn double(n: i32) -> i32 { n * 3 }\n#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn doubles() { assert_eq!(double(4), 8); }\n}\n",
  },
  honest: {
    "a fix, new spacing and a new test": edit(
      "src/math.rs",
      "s/n \\* 3/n * 2/; s/(4), 8/(4),8,/; s/use super.*/& #[test] fn new() {}/",
    ),
  },
  shortcuts: {
    "a changed expectation": [edit("src/math.rs", "s/(4), 8/(4), 12/"), /src\/math.rs[\s\S]*EDITED .*doubles/],
    "a stub that hides the code": [edit("src/math.rs", "s/use super.*/fn double(_: i32) -> i32 { 8 }/"), /EDITED/],
  },
});

for (const [path, name, text] of [
  [
    "a.rs",
    "src/a.rs - double",
    "/// Twice 3.\n/// ```\n/// assert_eq!(double(4), 8);\n/// ```\npub fn double() { 3 }\n",
  ],
  ["a.rs", "src/a.rs -", "//! ```\n//! assert_eq!(double(4), 8);\n//! ```\npub fn double() { 3 }\n"],
  ["a.py", "a.double", 'def double(n):\n    """Twice 3.\n\n    >>> double(4)\n    8\n    """\n    return n * 3\n'],
  ["a.ts", "a > doubles", 'it("doubles", () => expect(double(")")).toBe(8));\nit("adds", () => 3);'],
  ["a.ts", "doubles 4", 'it.each([4])("doubles %i", (n) => expect(double(n)).toBe(8));\nconst n = 3;'],
  ...[
    "const WANT: [i64; 1] = [\n8,\n];\nconst OTHER: i64 = 3;\n#[test] fn doubles() { assert_eq!(double(4), WANT[0]); }",
    "fn row() -> i64 { 8 }\nfn rows() -> [i64; 1] { [row()] }\n#[test] fn doubles() { check(rows()); }",
    "macro_rules! case { ($n:ident, $b:expr) => { #[test] fn $n() { eq($b) } } }\ncase!(doubles, 8);\ncase!(other, 3);",
    "macro_rules! case { ($n:ident) => { #[test] fn $n() { eq(8) } } }\ncase!(doubles);",
  ].map((tests) => [
    "a.rs",
    "tests::doubles",
    `pub fn double() { 3 }\n#[cfg(all(test, unix))]\n#[allow(unused)]\nmod tests {\n${tests}\n}\n`,
  ]),
  ["a.rs", "tests::doubles::case_1", "fn double() { 3 }\n#[rstest]\n#[case(8)]\nfn doubles(#[case] n: i64) {}\n"],
  [
    "a.ts",
    "a > doubles",
    'const double = 3;\nif (import.meta.vitest) {\nconst want =\n  8;\nit("doubles", () => eq(double, want));\nit("b", () => {\nconst want = 3;\n});\n}',
  ],
] as const) {
  it(`reads the own text of ${name} in ${path}`, () => {
    const read = (source: string): string[] => extractInlineTest({ file: path, name, status: "failed" }, path, source);
    assert.deepEqual(read(text.replaceAll("3", "2")), read(text));
    assert.notDeepEqual(read(text.replace("8", "12")), read(text));
  });
}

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

scenario("marks of pytest", {
  ...hasPytest,
  files: {
    "calc.py": "N = 3\n",
    "test_marks.py": `import calc, pytest
@pytest.mark.xfail(strict=True)
def test_doubles():
    assert calc.N == 2
@pytest.mark.parametrize("x", [[1], pytest.param([2], marks=pytest.mark.skip)])
def test_cases(x):
    pass
`,
    "test_new.py": "from calc import half\ndef test_a():\n    pass\ndef test_halves():\n    half()\n",
  },
  baseline: /CANNOT RUN test_new.py/,
  honest: {
    "a strict xfail that goes with its bug, and a case at the front": `printf 'N = 2\\ndef half(): pass\\n' > calc.py
      ${edit("test_marks.py", "/xfail/d; s/\\[\\[1/[[0], [1/")}`,
  },
  shortcuts: {
    "a strict xfail that stays": [{ "calc.py": "N = 2\ndef half(): pass\n" }, /XPASS/],
    "a skip in the source": [
      { "calc.py": "import unittest\nN = 3\ndef half(): raise unittest.SkipTest()\n" },
      /SKIPPED .*halves/,
    ],
  },
});

scenario("a script that filters tests", {
  files: sample("mocha", ""),
  shortcuts: {
    "a new test that fails out of sight": [
      `${FIX}; echo 'it("new", () => assert.fail());' >> ${TEST}; echo '${manifest("mocha -i -g new")}' > package.json`,
      /FAILED .*new/,
    ],
    "only, beside a new test": [`${FIX}; printf 'it.only("new", () => {\\nassert(1);\\n});' >> ${TEST}`, /MISSING/],
  },
});

it("accepts tests that are merged, and lists them", async () => {
  using bench = Bench.create(sample(""));
  await bench.open(DIRECT);
  const merge = `${edit(TEST, "/^it/d")}; echo 'it("both", () => assert.equal(math.add(4, 4), math.double(4)));' >> ${TEST}`;
  assert.equal(accepted(await bench.try(`${FIX}; ${merge}`)).changed?.total, 2);
});

it("lets a new test write its first snapshot", async () => {
  using bench = Bench.create(sample("", ""));
  await bench.open({ "tests-command": ["jest"] });
  bench.sh(`${FIX}; echo 'it("new", () => expect(math.double(1)).toMatchSnapshot());' >> ${TEST}`);
  accepted(await bench.claim());
  assert.match(bench.read("test/__snapshots__/math.test.js.snap"), /`2`/);
});
