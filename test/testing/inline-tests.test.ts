// Reading the text of a test that lives inside a source file.
import assert from "node:assert/strict";
import { it } from "node:test";
import { extractInlineTest } from "../../src/testing/files/inline-tests.ts";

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
