// Reading pytest, go test and cargo test, however their commands are spelled.
import assert from "node:assert/strict";
import { it } from "node:test";
import { detectCommands } from "../../src/testing/detect.ts";
import { needs, suiteOf, summary, works } from "../testing/suite.ts";

const PLUGINS = "-c 'import xdist, pytest_cov'";
// Debian's packages are for its own Python, which may not be the first on the PATH.
const python = works(`python3 ${PLUGINS}`) ? "python3" : "/usr/bin/python3";
const hasPlugins = needs(`${python} ${PLUGINS}`);

it("runs every test under xdist, and passes the originals of fixed expected failures", hasPlugins, async () => {
  using suite = suiteOf({
    "test_a.py": `import pytest, time, unittest
def test_fails(): assert False
@pytest.mark.parametrize("n", range(5))
def test_later(n, pytestconfig):
    time.sleep(0.1)
    assert not pytestconfig.option.maxfail, "newer workers of xdist stop by themselves"
@pytest.mark.xfail(strict=True)
def test_marked(): pass
class T(unittest.TestCase):
    @unittest.expectedFailure
    def test_marked(self): pass
`,
  });
  const run = await suite.run(`${python} -m pytest -x -n 1`, { testVersion: "original" });
  assert.deepEqual(
    summary(run).filter((line) => !line.startsWith("passed")),
    ["failed test_a.py: test_fails"],
  );
  assert.equal(run.tests.length, 8);
});

it("counts no reporter in pytest's coverage", hasPlugins, async () => {
  using suite = suiteOf({
    "test_a.py": "def test_a(): pass\n",
    ".coveragerc": "[run]\nomit = /usr/lib/*\n[report]\nfail_under = 100\n",
  });
  const run = await suite.run(
    `${python} -m pytest --cov && ${python} -m coverage run -m pytest -q && ${python} -m coverage report`,
  );
  assert.equal(run.exitCode, 0, run.output);
  assert.match(run.output, /^TOTAL +1 +0 /m);
});

it(
  "runs more than pytest's last failures, and takes a listing for no run",
  needs("python3 -m pytest --version"),
  async () => {
    using suite = suiteOf({
      "test_a.py": "def test_a(): pass\ndef test_b(): assert False\n",
      ".pytest_cache/v/cache/lastfailed": '{"test_a.py::test_b": true}',
    });
    const run = await suite.run("python3 -m pytest --co && python3 -m pytest --lf");
    assert.deepEqual(summary(run), ["failed test_a.py: test_b", "passed test_a.py: test_a"]);
  },
);

it(
  "names the test in which pytest died, and tells it from those that did not run",
  needs("python3 -m pytest --version"),
  async () => {
    using suite = suiteOf({
      "test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass\n",
    });
    const { tests, suiteErrors } = await suite.run("python3 -W error -m pytest");
    assert.deepEqual(
      tests.map(({ name, status, didNotRun }) => [name, status, didNotRun ?? false].join()),
      ["test_a,passed,false", "test_b,failed,false", "test_c,failed,true"],
    );
    assert.match(suiteErrors[0].message, /^pytest ended before/);
  },
);

const goModule = (folder: string, body: string) => ({
  [`${folder}go.mod`]: `module example.com/${folder}m\n\ngo 1.19\n`,
  [`${folder}a_test.go`]: `package m\nimport "testing"\nfunc TestA(t *testing.T) { ${body} }\n`,
});

it("go test", needs("go version"), async (t) => {
  using suite = suiteOf({
    ...goModule("", 't.Fatal("a < b")'),
    ...goModule("sub/", ""),
    ...goModule("testdata/x/", "no"),
  });
  suite.git("init", "-q");
  await t.test("runs every nested module, also after a failure", async () => {
    const run = await suite.run((await detectCommands(suite.cwd)).join());
    assert.deepEqual(
      [summary(run), run.exitCode, run.leftOut],
      [["failed a_test.go: TestA", "passed sub/a_test.go: TestA"], 1, []],
    );
    assert.match(run.output, /a_test.go:3: a < b\n/);
  });
  await t.test("names a module that a typed command leaves out", async () => {
    assert.deepEqual((await suite.run("go test ./...")).leftOut, ["The test command ran none of the tests in sub."]);
  });
  await t.test("says that a panic hides later tests", async () => {
    suite.write(goModule("", "panic(1)"));
    assert.match((await suite.run("go test")).leftOut[0], /^A crash in a_test.go: TestA kept any later tests/);
  });
  for (const command of [
    "go -C sub test ./... | grep '^ok'",
    "go test -C=sub -failfast -v | grep -e '--- PASS: TestA'",
    `cd sub && ln -s "$REAL_GO" go && ./go test -json | grep '"Action":"pass"'`,
  ]) {
    await t.test(`reads ${command}`, async () => {
      const run = await suite.run(command, { prefix: "export REAL_GO=$(command -v go)" });
      assert.deepEqual([summary(run), run.exitCode], [["passed sub/a_test.go: TestA"], 0]);
    });
  }
});

it("reads cargo test however it is spelled", needs("cargo --version"), async () => {
  using suite = suiteOf({
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
    "src/lib.rs": "#[test]\nfn a() { panic!() }\n#[test]\nfn b() {}\n",
  });
  for (const command of [
    "cargo --offline --color always test | grep 'test result'",
    "cargo -q --config term.quiet=false t --color=always -- --format terse --color always",
  ])
    assert.deepEqual(summary(await suite.run(command)), ["failed src/lib.rs: a", "passed src/lib.rs: b"]);
});
