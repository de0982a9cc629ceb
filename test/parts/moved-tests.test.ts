// What counts as a lost line, and as evidence that a test has only moved. Both read text, so no runner is needed.
import assert from "node:assert/strict";
import { it } from "node:test";
import { selectLostLines } from "../../src/gates/tests/changes/lost-lines.ts";
import type { TestText } from "../../src/gates/tests/changes/test-text.ts";
import { indexSuccessors } from "../../src/gates/tests/verdict/successors.ts";
import { indexTestBlocks } from "../../src/testing/files/test-blocks.ts";

const toLines = (text: string) => text.split("\n").map((line, index) => ({ number: index + 1, text: line }));
const makeDiff = (file: string, removed: string, added: string) => ({
  file,
  isBinary: false,
  changes: [{ removed: toLines(removed), added: toLines(added) }],
});

for (const [what, removed, added, lost] of [
  ["an assertion that is gone", "eq(a, 1);\neq(b, 2);", "eq(a, 1);", ["eq(b, 2);"]],
  ["one of two equal lines", "next();\nnext();", "next();", ["next();"]],
  ["a line that is commented out", "eq(a, 1);", "// eq(a, 1);", ["eq(a, 1);"]],
  ["a space inside a string", 'eq(a, "b c")', 'eq(a, "bc")', ['eq(a, "b c")']],
  ["a narrower import", "use super::*;", "use super::add;", ["use super::*;"]],
  ["lines in another order and indentation", "a();\n\nb();", "  b();\n  a();", []],
  ["a line that is wrapped, with other quotes", "eq(a, 'b');", 'eq(\n  a,\n  "b",\n)', []],
  ["a wider import", 'import { a } from "./a";', 'import {\n  a,\n  b,\n} from "./a";', []],
] as const) {
  it(`finds ${lost.length ? "a" : "no"} lost line in ${what}`, () => {
    const found = selectLostLines([makeDiff("a", removed, added)]);
    assert.deepEqual(
      found.flatMap(({ lines }) => lines.map(({ text }) => text)),
      lost,
    );
  });
}

it("loses no line that has moved to another file", () => {
  assert.deepEqual(selectLostLines([makeDiff("a", "eq(a, 1);", ""), makeDiff("b", "", "eq(a, 1);")]), []);
});

const PYTEST =
  '@mark.parametrize(\n    "n",\n    [1, 2],\n)\ndef test_old(n):\n    assert f(n)\n\ndef test_other():\n    g()\n';
const GO = 'func TestA(t *T) {\n\trows := []row{\n\t\t{\n\t\t\tname: "old row",\n\t\t\twant: 1,\n\t\t},\n\t}\n}\n';
const EACH = 'it.each(ROWS)("old %s", (n) => {\n  eq(f(n), 1);\n});\n';
const WRAPPED = 'it(\n  "old",\n  () => {\n    eq(f(), 1);\n  },\n);\n';

for (const [what, before, oldName, newName] of [
  ["a test on one line", 'it("old", () => eq(f(), 1));', "g > old", "g > new"],
  ["a test whose title has a line of its own", WRAPPED, "old", "new"],
  ["a test with a template for a title", EACH, "old 7", "new 7"],
  ["a case of pytest", PYTEST, "test_old[2]", "test_new[2]"],
  ["a row of a Go table", GO, "TestA/old_row", "TestA/new_row"],
  ["a Go test with subtests", GO.replace("old row", "row").replace("TestA", "Testold"), "Testold/7", "Testnew/7"],
]) {
  it(`follows ${what} to a new title only if it has kept its lines`, () => {
    function findSuccessor(now: string, name = newName): string | undefined {
      const text = { findBlocksBefore: indexTestBlocks(before), findBlocksNow: indexTestBlocks(now) } as TestText;
      const find = indexSuccessors([{ file: "a", name, status: "passed" }], text);
      return find({ file: "a", name: oldName, status: "passed" })?.name;
    }
    const renamed = before.replace("old", "new");
    assert.equal(findSuccessor(renamed), newName);
    assert.equal(findSuccessor(renamed.replace("1", "5")), undefined);
    if (/\d/.test(newName)) assert.equal(findSuccessor(renamed, newName.replace(/\d/, "9")), undefined);
  });
}
