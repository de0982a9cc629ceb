// Old tests that vanish and new tests that never run, on the other runners.
import assert from "node:assert/strict";
import { it } from "node:test";
import { tests } from "../../src/gates/tests/gate.ts";
import { accepted, Bench, changesIn, declare, edit, manifest, needs, refused, shownIn } from "../gates/tests-bench.ts";
import { SAMPLES } from "../gates/tests-samples.ts";

it(
  "pytest: a file that is overwritten, and a file that is not collected",
  needs("python3 -m pytest --version"),
  async () => {
    using bench = Bench.create({ "pytest.ini": "", "tests/test_a.py": "def test_old():\n    assert 1\n" });
    await bench.open();
    refused(await bench.try({ "tests/test_a.py": "def test_new():\n    assert 2\n" }), /MISSING .*test_old/);
    const renamed = await bench.try(edit("tests/test_a.py", "s/old/new/"));
    assert.deepEqual(changesIn(accepted(renamed)), ["old moved"]);
    refused(await bench.try({ "tests/b_tests.py": "def test_b():\n    assert 0\n" }), /b_tests.py \(the test command/);
    const nested = "def test_old():\n    assert 1\n    def test_nested():\n        assert 0\n";
    const fixture = "import pytest\n@pytest.fixture\ndef test_client():\n    pass\n";
    const { neverRan } = accepted(await bench.try({ "tests/test_a.py": nested + fixture }));
    assert.deepEqual(
      neverRan?.first.map(({ name }) => name),
      ["tests/test_a.py: test_nested"],
    );
    const inherited = await bench.try({
      "tests/test_base.py": "class Base:\n    def test_shared(self):\n        assert 1\n",
      "tests/test_c.py": "from test_base import Base\nclass TestC(Base):\n    pass\n",
    });
    assert.equal(accepted(inherited).neverRan, undefined);
  },
);

it("go: a helper that every test needs is one cause, and a build tag is an excuse", needs("go version"), async () => {
  const file = (...names: string[]): string =>
    `package calc\nimport "testing"\n${names.map((name) => `func Test${name}(t *testing.T) { _ = limit }\n`).join("")}`;
  using bench = Bench.create({
    "go.mod": "module example.com/calc\n\ngo 1.19\n",
    "calc.go": "package calc\nconst Max = 1\n",
    "helper_test.go": "package calc\nconst limit = Max\n",
    "calc_test.go": file("A", "B", "C", "D", "E"),
  });
  await bench.open();
  const { result, approval } = await bench.try(
    ["calc.go", "helper_test.go"].map((path) => edit(path, "s/Max/Top/")).join(";"),
    "all",
  );
  const group = /TestA, .*TestC and 2 more\s[^\n]*undefined: Max/;
  assert.match(tests.describe(bench.state(result)).card[0], group);
  assert.match(String(approval?.details), group);
  const tagged = await bench.try({ "slow_test.go": `//go:build slow\n\n${file("F")}`, "a_plan9_test.go": file("G") });
  assert.equal(accepted(tagged).neverRan?.total, 2);
});

const LIB = `/// \`\`\`
/// assert_eq!(calc::double(1), 2);
/// \`\`\`
pub fn double(n: i32) -> i32 { n * 2 }
#[cfg(test)]
mod tests {
    use super::{double};
    #[test]
    fn doubles() {
        assert_eq!(double(4), 8);
    }
    #[test]
    fn zero() {
        assert_eq!(double(0), 0);
    }
}
`;

it("cargo: a passing test inside a source file is bent", needs("cargo --version"), async () => {
  using bench = Bench.create({
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": LIB,
  });
  await bench.open();
  const bent = { "src/lib.rs": LIB.replace("* 2", "* 3").replace(", 8", ", 12").replace("), 2", "), 3") };
  refused(await bench.try(bent), /EDITED src\/lib.rs: tests::doubles\nEDITED src\/lib.rs\n/);
  const { result, approval } = await bench.try(bent, declare("doubles"));
  assert.deepEqual([result?.edited?.first[0].total, approval?.keys.length], [2, 2]);
  const honest = LIB.replace("{double}", "{double, half}").replace("(double(4), 8)", "(\n double(4),\n 8,\n )");
  accepted(await bench.try({ "src/lib.rs": `pub fn half() {}\n${honest}` }));
});

for (const runner of ["mocha", "tape", "cargo"]) {
  const { command, source, files, testFile, newFile, addHalf, tests: write, needs: program } = SAMPLES[runner];
  it(
    `${runner}: a test that another file's error kept from running shows nothing`,
    needs(program ?? "true"),
    async () => {
      using bench = Bench.create({ ...files, [source[0]]: source[1], [testFile]: write([["zero", "double(0)", 0]]) });
      await bench.open({ prove: ["true"], "tests-command": [command] });
      const outcome = await bench.try({
        ...addHalf,
        [newFile]: write([["halves", "half(4)", 2]], true),
        [newFile.replace("new", "other")]: write([["idle", "double(0)", 0]]),
      });
      assert.deepEqual(shownIn(accepted(outcome)), ["halves did not load"]);
    },
  );
}

it("a new workspace with no script is refused", async () => {
  const failing = 'require("node:test")("new", () => { throw 1; });';
  using bench = Bench.create({
    "package.json": JSON.stringify({ workspaces: ["packages/*"] }),
    "packages/a/package.json": manifest("node --test", { name: "a" }),
    "packages/a/a.test.js": 'require("node:test")("old", () => {});',
  });
  await bench.open();
  const outcome = await bench.try({ "packages/b/package.json": '{ "name": "b" }', "packages/b/b.test.js": failing });
  refused(outcome, /packages\/b\/b.test.js \(the test command does not reach it/);
});

it("cargo: a new test behind a feature that is off is listed", needs("cargo --version"), async () => {
  const lib = "#[test]\nfn old() {}\n";
  using bench = Bench.create({
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n[features]\nextra = []\n',
    "src/lib.rs": lib,
  });
  await bench.open();
  const added = '#[test]\nfn runs() {}\n#[test]\n#[cfg(feature = "extra")]\nfn off() {}\n';
  const { neverRan } = accepted(await bench.try({ "src/lib.rs": lib + added }));
  assert.deepEqual(
    neverRan?.first.map(({ name }) => name),
    ["src/lib.rs: off"],
  );
});
