// Finding the test section of a source file. In each sample, 8 is in a test and 3 is not.
import assert from "node:assert/strict";
import { it } from "node:test";
import { findTestSection } from "../../src/testing/files/inline-tests.ts";

const inModule = (tests: string): string =>
  `#[cfg(all(test, unix))]\n#[allow(unused)]\nmod tests {\n${tests}\n}\npub fn double() { 3 }\n`;

for (const [what, path, text] of [
  ["an item's doc test", "a.rs", "/// Twice 3.\n/// ```\n/// assert_eq!(double(4), 8);\n/// ```\nfn double() { 3 }\n"],
  ["a module's doc test", "a.rs", "//! ```text\n//! 3\n//! ```\n//! 3\n//! ```rust,no_run\n//! eq(8);\n//! ```\n"],
  ["a doc test in Markdown", "a.md", "```toml\n3\n```\n3\n```\neq(8);\n```\n"],
  [
    "a constant among strings with brackets",
    "a.rs",
    inModule('const A: &str = "}";\nconst WANT: [i64; 1] = [\n8,\n];'),
  ],
  ["a macro", "a.rs", inModule("macro_rules! case { ($n:ident) => { #[test] fn $n() {} } }\ncase!(doubles, 8);")],
  ["a test outside a module", "a.rs", "#[rstest]\n#[case(8)]\nfn doubles(#[case] n: i64) {}\nfn double() { 3 }\n"],
  ["an import for tests", "a.rs", "#[cfg(test)]\nuse v8::Want;\n#[cfg(not(test))]\nfn double() { 3 }\n"],
  ["a doctest", "a.py", 'def double(n):\n    """Twice 3.\n\n    >>> double(4)\n    8\n    """\n    return n * 3\n'],
  ["a doctest that ends its docstring", "a.py", 'def double(n):\n    """\n    >>> double(4)\n    8"""\n    return 3\n'],
  ["vitest's block", "a.ts", "const a = 3;\r\nif (import.meta.vitest) {\r\n  const want = /8}/;\r\n}\r\nconst b = 3;"],
  ["vitest's block, not indented", "a.ts", 'const a = 3;\nif (import.meta.vitest) {\nit("b", () => 8);\n}'],
]) {
  it(`finds ${what}`, () => {
    const section = findTestSection(path, text);
    const lines = text.split("\n").filter((_, index) => section.has(index + 1));
    assert.deepEqual(lines.join("").match(/[38]/g), ["8"]);
  });
}
