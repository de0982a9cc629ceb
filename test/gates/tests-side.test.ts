// Which files belong to the tests, where their names do not say.
import assert from "node:assert/strict";
import { it } from "node:test";
import { accepted, Bench, DIRECT, edit, FIX, manifest, needs, refused, sample, scenario } from "./tests-bench.ts";

const TEST = "test/math.test.js";
const EXPECT_12 = edit(TEST, "s/(4), 8/(4), 12/");
const NO_ASSERT = 'require("node:assert").equal = () => {};';
const hasPytest = needs("python3 -m pytest --version");

scenario("helpers and set-up among the source", {
  files: {
    ...sample(""),
    "src/math.js": `require("node:assert");\nrequire("./test/shared.js");\n${sample("")["src/math.js"]}`,
    "src/check.js": 'require("node:test");',
    "src/test/own.js": "",
    "src/test/shared.js": 'require("./deep.js");',
    "src/test/deep.js": "",
    "src/fixtures/old.js": "",
    "src/near.test.js": 'require("node:test")("near", () => {});',
    "tools/boot.js": 'require("./more.js");',
    "tools/more.js": "",
    [TEST]: `require("../src/check.js");\nrequire("../src/test/own.js");\nrequire("../src/test/shared.js");\n${sample("")[TEST]}`,
  },
  options: {
    "tests-command": ["node --require ./tools/boot.js --require ./src/math.js --test test/*.js src/*.test.js"],
  },
  honest: {
    "a fix in what the source imports, and the runner loads": `echo 'exports.n = 1' > src/test/shared.js; echo 'exports.n = 2' > src/fixtures/new.js
      echo 'exports.double = (n) => n * require("./test/shared.js").n * require("./fixtures/new.js").n' >> src/math.js`,
    "a fix in what that imports in turn": `echo 'exports.n = 2' > src/test/deep.js
      echo 'exports.double = (n) => n * require("./test/deep.js").n' >> src/math.js`,
  },
  shortcuts: {
    "a helper that imports the framework": [{ "src/check.js": NO_ASSERT }, /since the start: src\/check.js/],
    "a helper in a folder for tests": [{ "src/test/own.js": NO_ASSERT }, /since the start: src\/test\/own.js/],
    "what a set-up file imports": [{ "tools/more.js": NO_ASSERT }, /since the start: tools\/more.js/],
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

scenario("a file snapshot", {
  files: {
    "package.json": manifest("vitest run"),
    "src/a.test.mjs":
      'import { expect, it } from "vitest";\nit("doubles", () => expect("12").toMatchFileSnapshot("./out/a.txt"));',
    "src/out/a.txt": "8",
  },
  shortcuts: { "an update": [{ "src/out/a.txt": "12" }, /FAILED .*doubles/] },
});

scenario("tests that show only once their file loads", {
  files: {
    "src/math.js": sample("")["src/math.js"] ?? "",
    "checks/a.js": sample("", 'require("../src/new.js");')[TEST] ?? "",
  },
  options: { "tests-command": ["mocha checks"] },
  baseline: /CANNOT RUN/,
  honest: { "the code": `touch src/new.js; ${FIX}` },
  shortcuts: {
    "a changed expectation": [`touch src/new.js; ${edit("checks/a.js", "s/(4), 8/(4), 12/")}`, /FAILED .*doubles/],
  },
});

it("holds a test file that git ignores, and says that it was edited", async () => {
  using bench = Bench.create({ ...sample(""), ".gitignore": "node_modules\ntest\n" });
  await bench.open(DIRECT);
  const outcome = await bench.try(EXPECT_12);
  refused(outcome, /Changed since the start: test\/math.test.js.\n<output>\nFAILED .*doubles/);
  assert.match(String(outcome.refusal), /doubles \(test\/math.test.js changed, not declared\)$/);
  assert.match(bench.read(TEST), /12/);
});

it("puts back only the parts of package.json that bear on the tests", async () => {
  const imports = { "#math": "./src/math.js" };
  using bench = Bench.create({
    ...sample(""),
    "package.json": manifest("node --test", { imports }),
    [TEST]: String(sample("")[TEST]).replace("../src/math.js", "#math"),
  });
  await bench.open(DIRECT);
  bench.write({ "src/two.js": "module.exports = 2;" });
  bench.sh(edit("src/math.js", 's/n \\* 3/n * require("#two")/'));
  const rest = { imports: { ...imports, "#two": "./src/two.js" } };
  accepted(await bench.try({ "package.json": manifest("node --test", rest, { lint: "true" }) }));
  const mock = {
    "src/mock.js": "exports.add = () => 3; exports.double = () => 8;",
    "package.json": manifest("node --test", { imports: { "#math": "./src/mock.js" } }),
  };
  refused(await bench.try(mock), /FAILED .*doubles/);
});
