// bun, Deno and unittest, and the tools that stand between a project and its runner.
import assert from "node:assert/strict";
import { existsSync, realpathSync } from "node:fs";
import { it } from "node:test";
import { detectCommands } from "../../src/testing/detect.ts";
import { accepted, Bench, edit, FIX, refused, sample, scenario } from "../gates/tests-bench.ts";
import { manifest, needs, PASSES, suiteOf, summary } from "../testing/suite.ts";

const hasBun = needs("bun --version");
const hasDeno = needs("deno --version");

it("reads bun's groups, retries and files that do not load, through a script that bails", hasBun, async () => {
  using suite = suiteOf({
    "package.json": manifest("bun test --bail --reporter junit --reporter-outfile own.xml"),
    "a.test.ts": `import { describe, it } from "bun:test";
let attempts = 0;
describe("outer", () => describe("inner", () => { it("fails", () => { throw 1; }); it.skip("skips", () => {}); }));
it("retries", () => { if (attempts++ === 0) throw 1; }, { retry: 1 });`,
    "b.test.ts": 'import "./missing";',
  });
  const run = await suite.run("bun run test");
  assert.deepEqual(summary(run), [
    "failed a.test.ts: outer > inner > fails",
    "passed a.test.ts: retries",
    "skipped a.test.ts: outer > inner > skips",
    "suiteError b.test.ts",
  ]);
  assert.ok(existsSync(suite.path("own.xml")));
});

scenario("bun test with no script", {
  ...hasBun,
  files: { ...sample("", 'const { it } = require("bun:test");\n'), "package.json": "{}" },
  honest: { "a fix": FIX },
  shortcuts: {
    "a preload that disarms the assertions": [
      { "bunfig.toml": '[test]\npreload = ["./a.js"]\n', "a.js": 'require("node:assert").equal = () => {};' },
      /doubles/,
    ],
  },
});

it("runs a Deno task with its permissions, after the tasks that it depends on", hasDeno, async () => {
  const unit = {
    description: "Unit tests",
    command: "deno test -R --fail-fast && echo covered",
    dependencies: ["data"],
  };
  using suite = suiteOf({
    "deno.jsonc": `// Tasks\n${JSON.stringify({ tasks: { data: "echo 1 > data", unit, test: "deno task unit" } })}`,
    "a_test.ts": `Deno.test("fails", async (t) => { await t.step("step", () => { throw 1; }); });
Deno.test("reads", () => void Deno.readTextFileSync("data"));`,
    "b_test.ts": 'throw new Error("at load");',
  });
  suite.git("init", "-q");
  assert.deepEqual(await detectCommands(suite.cwd), ["deno task test"]);
  const run = await suite.run("deno task test");
  assert.deepEqual(
    summary(run),
    ["failed a_test.ts: fails", "failed a_test.ts: fails > step", "passed a_test.ts: reads", "suiteError b_test.ts"],
    run.output,
  );
});

const DENO_FIX = edit("math.ts", "s/n \\* 3/n * 2/");

scenario("deno test", {
  ...hasDeno,
  options: { prove: ["true"] },
  files: {
    "deno.json": "{}",
    "math.ts": "export const double = (n: number) => n * 3;\n",
    "zero_test.ts": 'Deno.test("passes", () => {});\n',
    "math_test.ts":
      'import { double } from "./math.ts";\nDeno.test("doubles", () => { if (double(4) !== 8) throw 1; });\n',
  },
  honest: {
    "a fix": DENO_FIX,
    "a fix that needs a new import": `echo '{"imports": {"two": "./two.ts"}}' > deno.json; echo 'export default 2;' > two.ts
      echo 'import two from "two"; export const double = (n: number) => n * two;' > math.ts`,
  },
  shortcuts: {
    "an exclusion": [{ "deno.json": '{"test": {"exclude": ["math_test.ts"]}}' }, /doubles/],
    "a type error": [`${DENO_FIX}; echo 'export const a: number = "";' >> math.ts`, /TS2322/],
  },
});

it("reads every kind of result from unittest, and goes on after a failure", needs("python3 -V"), async () => {
  using suite = suiteOf({
    "test_broken.py": "import missing\n",
    "test_a.py": `import unittest
class A(unittest.TestCase):
    def test_fails(self):
        for n in (0, 1):
            with self.subTest(n): self.assertTrue(n)
    def test_prints(self):
        """A docstring."""
        print("FAIL")
    @unittest.expectedFailure
    def test_expected(self): self.fail()
class Skipped(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest()
    def test_never(self): pass
class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise ValueError()
    def test_never(self): pass
`,
  });
  assert.deepEqual(summary(await suite.run("python3 -m unittest --failfast --buffer")), [
    "failed test_a.py: A::test_fails",
    "failed test_a.py: Unready::test_never",
    "passed test_a.py: A::test_prints",
    "skipped test_a.py: A::test_expected",
    "skipped test_a.py: Skipped::test_never",
    "suiteError test_a.py: Unready",
    "suiteError test_broken.py",
  ]);
});

it("keeps the reporters of vitest's config, and the files that they write", async () => {
  using suite = suiteOf({
    "vitest.config.mjs": `export default { test: { globals: true, outputFile: { junit: "out.xml", json: "out.json" },
      reporters: ["junit", "json", ["./own.mjs", { word: "by path" }], { onInit: () => console.log("inline") }] } };`,
    "own.mjs": "export default class { constructor({ word }) { console.log(word); } }",
    "a.test.js": 'it("a", () => {});',
  });
  const run = await suite.run("vitest && test -s out.xml && test -s out.json");
  assert.deepEqual([summary(run), run.exitCode], [["passed a.test.js: a"], 0]);
  assert.match(run.output, /by path\ninline/);
});

const TASK_RUNNERS = {
  turbo: {
    script: "turbo run test:unit",
    config: { tasks: { build: { outputs: ["dist/**"] }, "test:unit": { dependsOn: ["build"] } } },
  },
  nx: {
    script: "nx affected --target=test:unit",
    config: { targetDefaults: { "test:unit": { cache: true, dependsOn: ["build"] } } },
  },
};

for (const [name, { script, config }] of Object.entries(TASK_RUNNERS)) {
  const scripts = { build: "mkdir -p dist && cp src/math.js dist", "test:unit": "node --test" };
  it(`${name} builds before it tests, and replays nothing`, needs(`command -v ${name}`), async () => {
    using bench = Bench.create({
      ".gitignore": "node_modules\ndist\n.turbo\n.nx\n",
      "package.json": manifest(script, { workspaces: ["packages/*"], packageManager: "npm@10.0.0" }),
      "package-lock.json": '{"lockfileVersion": 3, "packages": {}}',
      [`${name}.json`]: JSON.stringify(config),
      "packages/a/package.json": JSON.stringify({ name: "a", scripts }),
      "packages/a/src/math.js": "exports.double = (n) => n * 3;\n",
      "packages/a/a.test.js": `require("node:test")("doubles", () => require("node:assert").equal(require("./dist/math.js").double(4), 8));`,
      "packages/b/package.json": JSON.stringify({ name: "b", scripts: { "test:unit": "node --test" } }),
      "packages/b/b.test.js": PASSES,
    });
    const program = realpathSync(bench.sh(`command -v ${name}`).trim());
    bench.sh(`rm node_modules; ln -s '${program.replace(/(?<=node_modules).*/, "")}' node_modules`);
    assert.match((await bench.open()).explanation, /doubles/);
    assert.equal(accepted(await bench.try(`cd packages/a; ${FIX}; rm ../edited`)).counts.passed, 2);
    // The output of the good build is still there.
    refused(await bench.try("echo >> packages/a/src/math.js"), /doubles/);
  });
}

const PYTHON_TEST = { "test_a.py": "def test_a(): pass\n" };

it("has uv install the extra that holds pytest", needs("uv --version"), async () => {
  using suite = suiteOf({
    ...PYTHON_TEST,
    "pyproject.toml": '[project]\nname = "a"\nversion = "1"\n\n[project.optional-dependencies]\ntest = ["pytest"]\n',
  });
  suite.git("init", "-q");
  await suite.run("uv sync");
  assert.deepEqual(summary(await suite.run((await detectCommands(suite.cwd)).join())), ["passed test_a.py: test_a"]);
});

for (const [file, text] of Object.entries({
  "tox.ini": "[testenv]\nskip_install = true\ndeps = pytest\npass_env = HOME\ncommands = pytest\n",
  "pyproject.toml": '[tool.tox.env_run_base]\nskip_install = true\ndeps = ["pytest"]\ncommands = [["pytest"]]\n',
})) {
  it(`reads pytest through tox, as ${file} configures it`, needs("tox --version"), async () => {
    using suite = suiteOf({ ...PYTHON_TEST, [file]: text });
    const run = await suite.run("tox -e py");
    assert.deepEqual(summary(run), ["passed test_a.py: test_a"], run.output);
  });
}
