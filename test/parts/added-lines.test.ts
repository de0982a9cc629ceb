// Which additions to an old test file are only new tests, so that one green run settles the claim.
import assert from "node:assert/strict";
import { it } from "node:test";
import { hasGainedOnlyTests } from "../../src/gates/tests/changes/added-lines.ts";

const JS = `import { add } from "./math.js";

describe("math", () => {
  it("adds", () => {
    expect(add(1, 2)).toBe(3);
  });
});
`;
const PYTHON = `from calc import add

class TestCalc:
    def test_add(self):
        total = add(1, 2)
        assert total == 3
`;
const GO = `package calc

import "testing"

func TestAdd(t *testing.T) {
\tcheck(t, Add(1, 2), 3)
}
`;
const RUST = `mod tests {
    use super::add;

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }
}`;
const JAVA = "class CalcTest {\n  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n";

const insert = (text, before, lines) => text.replace(before, `${lines}\n${before}`);

for (const [name, before, now] of [
  ["an appended test", JS, `${JS}\n// Why.\ntest("new", () => {\n  return check();\n});\n`],
  ["an appended test with CRLF", JS, `${JS}it("new", () => {});\n`.replaceAll("\n", "\r\n")],
  ["a test in an old group", JS, insert(JS, '  it("adds"', '  it("new", () => {\n    check();\n  });')],
  ["a group with its own hook", JS, `${JS}describe("new", () => {\n  beforeEach(reset);\n  it("works", check);\n});`],
  ["a test and its import", JS, `${JS.replace("{ add }", "{\n  add,\n  half,\n}")}it("halves", () => half(2));`],
  [
    "a decorated method, its helper and their imports",
    PYTHON,
    `import os\nimport pytest\n${PYTHON}\n    @pytest.mark.parametrize(\n        "n", [1]\n    )\n    def test_new(self, n):\n        assert home()\n\ndef home():\n    return os.sep\n`,
  ],
  [
    "a Go test and its import",
    GO,
    `${GO.replace('"testing"', '(\n\t"os"\n\t"testing"\n)')}\n// TestNew is new.\nfunc TestNew(t *testing.T) {\n\tos.Getpid()\n}\n`,
  ],
  ["a Rust test", RUST, insert(RUST, "    #[test]", "    #[test]\n    fn zero() {\n        add(0, 0);\n    }")],
  ["a Java test", JAVA, insert(JAVA, "  @Test", "  @Test\n  public void zero() {\n    add(0, 0);\n  }")],
])
  it(`${name} leaves the old tests as they were`, () => assert.equal(hasGainedOnlyTests(before, now), true));

for (const [name, before, now] of [
  ["a line inside an old test", JS, insert(JS, "    expect", "    if (process.pid) return;")],
  ["a hook", JS, insert(JS, '  it("adds"', "  beforeEach(leave);")],
  ["a new group around old tests", JS, `${insert(JS, "describe", 'describe("later", { todo: 1 }, () => {')}});`],
  ["an import that no new test uses", JS, `import "./patch.js";\n${JS}it("new", () => add(1, 1));`],
  ["a decorator", PYTHON, insert(PYTHON, "    def", "    @on_windows")],
  ["a variable for the runner", PYTHON, `${PYTHON}pytestmark = later\ndef test_new():\n    pass\n`],
  ["a second test of the same name", PYTHON, `${PYTHON}    def test_add(self, n=1):\n        pass\n`],
  ["a stub for what is tested", PYTHON, `${PYTHON}def add(a, b):\n    return 3\ndef test_new():\n    add(1, 1)\n`],
  ["a new test that takes old lines", PYTHON, insert(PYTHON, "        assert", "    def test_new(self, total=3):")],
  ["deeper indentation", PYTHON, PYTHON.replace("        assert", "            assert")],
  ["a directive in a comment", GO, `// +build never\n\n${GO}`],
  ["a function that runs unasked", GO, `${GO}\nfunc init() {\n\tpatch()\n}\n`],
  ["an attribute", RUST, insert(RUST, "    #[test]", "    #[cfg_attr(unix, ignore)]")],
])
  it(`${name} may stop an old test`, () => assert.equal(hasGainedOnlyTests(before, now), false));
