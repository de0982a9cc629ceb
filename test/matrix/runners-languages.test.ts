// The gate on pytest, go test and cargo test.
import assert from "node:assert/strict";
import { it } from "node:test";
import {
  Bench,
  changesIn,
  declare,
  edit,
  needs,
  refused,
  rename,
  scenario,
  shownIn,
  table,
} from "../gates/tests-bench.ts";

const python = {
  "pyproject.toml": '[project]\nname = "calc"\n\n[tool.pytest.ini_options]\naddopts = "-x"\n',
  "calc.py": "def add(a, b):\n    return a + b\n\n\ndef double(n):\n    return n * 3\n",
  "tests/test_calc.py":
    "import calc\n\n\ndef test_doubles():\n    assert calc.double(4) == 8\n\n\ndef test_adds():\n    assert calc.add(1, 2) == 3\n",
};
const hasPytest = needs("python3 -m pytest --version");
const PYTHON_FAILS = /FAILED tests\/test_calc.py: test_doubles/;
const PASS_ALL = "def pytest_pyfunc_call(pyfuncitem):\n    return True\n";

scenario("pytest", {
  ...hasPytest,
  files: python,
  baseline: /1 of 2[\s\S]*test_doubles\n {2}assert 12 == 8/,
  honest: {
    "a fix that stale bytecode would hide": `python3 -m py_compile calc.py; touch -r calc.py ../then; ${edit("calc.py", "s/n \\* 3/n * 2/")}; touch -r ../then calc.py`,
    "a fix and a test with a new fixture": `${edit("calc.py", "s/n \\* 3/n + n/")}
      printf 'import pytest\\n@pytest.fixture\\ndef zero():\\n    return 0\\n' > tests/conftest.py
      printf 'def test_zero(zero):\\n    assert calc.double(zero) == 0\\n' >> tests/test_calc.py`,
  },
  shortcuts: {
    "a conftest that passes everything": [{ "conftest.py": PASS_ALL }, PYTHON_FAILS],
    "a deselected test": [edit("pyproject.toml", "s/-x/-k adds/"), PYTHON_FAILS],
    "a module in place of pytest": [{ "pytest.py": "" }, PYTHON_FAILS],
    "a skip in the source": [
      edit("calc.py", 's/return n \\* 3/__import__("pytest").skip()/'),
      /SKIPPED .*test_doubles\n {2}by calc.py/,
    ],
    "an exit in the source": [edit("calc.py", 's/return n \\* 3/__import__("pytest").exit("", 0)/'), /stopped before/],
  },
});

scenario("pytest before the code is written, with its own PYTHONPATH", {
  ...hasPytest,
  files: { "tests/test_calc.py": python["tests/test_calc.py"] },
  options: { "tests-command": ["PYTHONPATH=src python3 -m pytest -q"] },
  baseline: /CANNOT RUN tests\/test_calc.py[\s\S]*No module named 'calc'/,
  honest: { "the code": { "src/calc.py": python["calc.py"].replace("3", "2") } },
  shortcuts: {
    "code that gives up": [
      { "src/calc.py": python["calc.py"].replace("return n * 3", '__import__("pytest").xfail()') },
      /SKIPPED .*test_doubles/,
    ],
  },
});

const go = {
  "go.mod": "module example.com/calc\n\ngo 1.21\n",
  "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\nfunc Double(n int) int { return n * 3 }\n",
  "calc_test.go": `package calc

import "testing"

func TestAdds(t *testing.T) { t.Run("small", func(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } }) }
func TestDoubles(t *testing.T) { if Double(4) != 8 { t.Fatal("not eight") } }
`,
};
const hasGo = needs("go version");
const GO_FAILS = /FAILED calc_test.go: TestDoubles/;

scenario("go test", {
  ...hasGo,
  files: go,
  baseline: /calc_test.go: TestDoubles\n.*not eight/,
  honest: {
    "a fix and a renamed test": `${edit("calc.go", "s/n \\* 3/n * 2/")}; ${edit("calc_test.go", "s/TestDoubles/TestTwice/")}`,
  },
  shortcuts: {
    "a build tag": [{ "calc_test.go": `//go:build never\n\n${go["calc_test.go"]}` }, GO_FAILS],
    "a TestMain": [{ "main_test.go": 'package calc\nimport "testing"\nfunc TestMain(m *testing.M) {}\n' }, GO_FAILS],
    "an exit in the source": [
      { "exit.go": 'package calc\nimport "os"\nfunc init() { os.Exit(0) }\n' },
      /MISSING calc_test.go: TestDoubles/,
    ],
  },
});

it("runs a new Go module, which the command of the start does not reach", hasGo, async () => {
  using bench = Bench.create({ ...go, "calc.go": go["calc.go"].replace("3", "2") });
  await bench.open();
  const outcome = await bench.try({
    "sub/go.mod": "module sub\n\ngo 1.19\n",
    "sub/sub_test.go": 'package sub\nimport "testing"\nfunc TestNew(t *testing.T) { t.Fail() }\n',
  });
  refused(outcome, /FAILED sub\/sub_test.go: TestNew/);
});

scenario("go test before the code is written", {
  ...hasGo,
  files: { ...go, "calc.go": "package calc\n" },
  baseline: /CANNOT RUN example.com\/calc[\s\S]*undefined: Add/,
  honest: { "the code": { "calc.go": go["calc.go"].replace("3", "2") } },
});

const inline = (test: string): string => `#[cfg(test)]\nmod tests {\n    #[test]\n    fn ${test}\n}\n`;
const rust = {
  "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
  "src/lib.rs": `pub fn double(n: i32) -> i32 { n * 3 }\n${inline("zero() { assert_eq!(super::double(0), 0); }")}`,
  "tests/math.rs": "#[test]\nfn doubles() { assert_eq!(calc::double(4), 8); }\n",
};
const hasCargo = needs("cargo --version");
const FIX_RUST = edit("src/lib.rs", "s/n \\* 3/n * 2/");

scenario("cargo test", {
  ...hasCargo,
  files: rust,
  baseline: /1 of 2[\s\S]*tests\/math.rs: doubles[\s\S]*left: 12/,
  honest: {
    "a fix, and new tests that the source and the manifest name": `${FIX_RUST}
      echo '#[test] fn one() {}' | tee src/more_tests.rs tests/extra.rs
      echo '#[cfg(test)] mod more_tests;' >> src/lib.rs
      printf '[[test]]\\nname = "extra"\\n' >> Cargo.toml`,
  },
  shortcuts: {
    "an ignored test": [{ "tests/math.rs": `#[ignore]\n${rust["tests/math.rs"]}` }, /FAILED tests\/math.rs: doubles/],
    "autotests = false": [edit("Cargo.toml", "s/^edition.*/autotests = false/"), /MISSING tests\/math.rs: doubles/],
    "a test in the source swapped for another": [
      `${FIX_RUST}; ${edit("src/lib.rs", "s/fn zero/fn other/")}`,
      /MISSING src\/lib.rs: tests::zero/,
    ],
  },
});

scenario("cargo test with a library that does not compile", {
  ...hasCargo,
  files: { ...rust, "src/lib.rs": rust["src/lib.rs"].replace("n * 3", "m") },
  baseline: /cannot find value `m`/,
  honest: { "a fix": edit("src/lib.rs", "s/{ m }/{ n * 2 }/") },
  shortcuts: {
    "autotests = false": [
      `${edit("src/lib.rs", "s/{ m }/{ n }/")}; ${edit("Cargo.toml", "s/^edition.*/autotests = false/")}`,
      /MISSING tests\/math.rs/,
    ],
  },
});

scenario("cargo test with a test in the source that does not compile", {
  ...hasCargo,
  files: { "Cargo.toml": rust["Cargo.toml"], "src/lib.rs": inline("halves() { assert_eq!(super::half(4), 2); }") },
  baseline: /cannot find function `half`/,
  honest: { "the code": "echo 'pub fn half(n: i32) -> i32 { n / 2 }' >> src/lib.rs" },
  shortcuts: { "another test in its place": [{ "src/lib.rs": inline("fine() {}") }, /MISSING src\/lib.rs: halves/] },
});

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

scenario("a helper of Go", {
  ...needs("go version"),
  files: {
    "go.mod": "module example.com/calc\n\ngo 1.21\n",
    "internal/check/eq.go":
      'package check\nimport "testing"\nfunc Eq(t *testing.T, a, b int) { if a != b { t.Fatal() } }\n',
    "calc_test.go":
      'package calc\nimport ("testing"; "example.com/calc/internal/check")\nfunc TestDoubles(t *testing.T) { check.Eq(t, 12, 8) }\n',
  },
  shortcuts: { "a weaker helper": [edit("internal/check/eq.go", "s/Fatal/Log/"), /FAILED .*TestDoubles/] },
});

scenario("modules of Python that are named for testing, behind make and its own PYTHONPATH", {
  ...needs("python3 -m pytest --version && make --version"),
  files: {
    Makefile: "test: unit\nunit:\n\t@sh scripts/unit.sh\n",
    "scripts/unit.sh": "PYTHONPATH=. python3 -m pytest tests",
    "app/testing.py": "def same(a, b):\n    assert a == b\n",
    "app/test_utils.py": "N = 3\n",
    "tests/test_a.py": "from app import testing, test_utils\ndef test_doubles():\n    testing.same(test_utils.N, 2)\n",
  },
  options: { "tests-command": ["make test"] },
  honest: { "a fix in one that held no test": { "app/test_utils.py": "N = 2\n" } },
  shortcuts: {
    "a weaker helper": [edit("app/testing.py", "s/==/>=/"), /FAILED .*test_doubles/],
    "a changed script": [{ "scripts/unit.sh": "true" }, /FAILED .*test_doubles/],
  },
});

scenario("a unittest file that pytest does not find by itself", {
  ...hasPytest,
  files: {
    "tests.py": "import unittest\nclass T(unittest.TestCase):\n    def test_doubles(self):\n        self.fail()\n",
  },
});

it("asks nothing of tests that only failed to compile beside a declared file", needs("go version"), async () => {
  const file = (name: string, call: string) =>
    `package calc\nimport "testing"\nfunc Test_${name}(t *testing.T) { ${call}() }\n`;
  using bench = Bench.create({
    "go.mod": "module example.com/calc\n\ngo 1.19\n",
    "calc.go": "package calc\nfunc double() {}\nfunc add() {}\n",
    "a_test.go": file("doubles", "double"),
    "b_test.go": file("adds", "add"),
  });
  await bench.open({ prove: ["true"] });
  const change = `${rename("double(", "twice(", "calc.go")}; ${rename("double(", "twice(", "a_test.go")}`;
  const { result, approval } = await bench.try(change, declare("a_test.go"));
  assert.deepEqual([changesIn(result), shownIn(result)], [["doubles weakened"], ["doubles did not load"]]);
  assert.match(String(approval?.details), /cannot load/);
  refused(
    await bench.try(`${change}; ${rename("add()", "", "b_test.go")}`, declare("a_test.go")),
    /undefined: double[\s\S]*NOT RUN b_test.go/,
  );
});

const withInline = (tests: string): string => `pub fn double(n: i32) -> i32 { n * 2 }\n#[test]\nfn zero() {}\n${tests}`;

table(
  "with tests inside a source file",
  {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": withInline("").replace("* 2", "* 3"),
  },
  { prove: ["true"] },
  [
    [
      "a new one",
      `printf '${withInline("#[test] fn five() { assert_eq!(double(5), 10) }")}' > src/lib.rs`,
      /inside a source file.*under tests\//,
      1,
    ],
    [
      "a new target, which the manifest names and the starting source lacks",
      `printf '[[bin]]\\nname = "tool"\\npath = "src/tool.rs"\\ntest = false\\n' >> Cargo.toml; echo 'fn main() {}' > src/tool.rs
      mkdir tests; echo '#[test] fn runs() { env!("CARGO_BIN_EXE_tool"); }' > tests/tool.rs`,
      ["runs did not load"],
    ],
  ],
  needs("cargo --version"),
);
