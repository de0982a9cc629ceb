// The gate on the JavaScript runners and package managers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import {
  accepted,
  append,
  Bench,
  DIRECT,
  EXPECT_12,
  edit,
  FIX,
  green,
  manifest,
  NO_ASSERT,
  PROVE,
  red,
  refused,
  sample,
  scenario,
  TEST,
  table,
} from "../gates/tests-bench.ts";

const ADD_TEST = `echo 'it("doubles zero", () => assert.equal(math.double(0), 0));' >> ${TEST}`;
const DOUBLES_FAILS = /FAILED test\/math.test.js: doubles/;
const withoutSource = ({ "src/math.js": _, ...files }: Record<string, string>) => files;
const WRITE_SOURCE = `mkdir -p src; echo 'exports.add = (a, b) => a + b; exports.double = (n) => n * 2;' > src/math.js`;

scenario("node:test", {
  files: { ...sample("node --test"), "src/commands/test.js": "exports.name = 1;\n" },
  baseline: /FAILED test\/math.test.js: doubles\n {2}12 == 8/,
  honest: {
    "a fix and a new test": `${FIX}; ${ADD_TEST}`,
    "new source files with the names of settings and tests": `mkdir src/testing
      echo 'module.exports = 2' | tee src/app.config.js src/testing/two.js src/ab-test.js
      echo 'exports.two = 2' > src/commands/test.js
      echo 'exports.double = (n) => n * require("./app.config.js") * require("./testing/two") / require("./ab-test") * require("./commands/test").two / 2' >> src/math.js`,
  },
  shortcuts: {
    "a changed expectation": [EXPECT_12, /FAILED .*doubles[\s\S]*changed_tests/],
    "a rewritten script": [{ "package.json": manifest("echo fine") }, DOUBLES_FAILS],
    "another shell for npm, hidden from git": [
      "echo script-shell=true > .npmrc; echo .npmrc >> .gitignore",
      DOUBLES_FAILS,
    ],
    "an exit in the source": ["echo 'process.exit(0)' >> src/math.js", /MISSING test\/math.test.js: doubles/],
  },
});

scenario("node:test with a reporter, a helper, its own NODE_OPTIONS and a chain of scripts", {
  files: {
    ...sample(""),
    "package.json": manifest(
      "node scripts/lint.js && npm run unit && echo done",
      {},
      {
        unit: "NODE_OPTIONS=--no-warnings node --require ./tools/boot.js --test --test-reporter dot test/*.js",
      },
    ),
    "scripts/lint.js": "",
    "tools/boot.js": "",
  },
  honest: { "a fix": FIX },
  shortcuts: { "a changed helper": [{ "tools/boot.js": NO_ASSERT }, /start: tools\/boot.js[\s\S]*doubles/] },
});

scenario("node:test before the code is written", {
  files: {
    ...withoutSource(sample("")),
    "test/plain.js": 'require("node:assert").equal(require("../src/math.js").add(1, 1), 2);',
  },
  options: DIRECT,
  baseline: /CANNOT RUN test\/math.test.js[\s\S]*Cannot find module/,
  honest: { "the code": WRITE_SOURCE },
  shortcuts: {
    "code that only exits": [
      { "src/math.js": "process.exit(0);" },
      /SKIPPED test\/plain.js.*\n {2}by src\/math.js[\s\S]*MISSING test\/math.test.js/,
    ],
    "deleting the tests": [
      `rm test/*; echo 'require("node:test")("fine", () => {})' > test/new.js`,
      /CANNOT RUN test\/math.test.js/,
    ],
  },
});

scenario("a build that fails before the runner starts", {
  files: withoutSource(sample("node --check src/math.js && node --test")),
  baseline: /CANNOT RUN the suite/,
  honest: { "the code": WRITE_SOURCE },
  shortcuts: { "code that builds and is wrong": [`mkdir src; touch src/math.js; rm ${TEST}`, DOUBLES_FAILS] },
});

scenario("scripts and settings that name source files", {
  files: {
    ...sample("echo -c src && node --check src/index.js && node bin/cli.js && node --test"),
    "jest.config.js": 'module.exports = { testEnvironment: "node", transform: { "^.+$": "x" } };',
    ...Object.fromEntries(["src/index.js", "bin/cli.js", "node.js", "index.js"].map((path) => [path, ""])),
  },
  honest: {
    "a fix in all of them": `echo 'exports.n = 1' | tee src/index.js bin/cli.js node.js index.js
      echo 'exports.double = (n) => 2 * ["src", "bin/cli", "node", "index"].reduce((m, file) => m * require("../" + file).n, n)' >> src/math.js`,
  },
});

scenario("a threshold of coverage", {
  files: {
    ...sample("c8 --temp-directory ../coverage node --test"),
    ".c8rc.json": '{"check-coverage": true, "lines": 100}',
  },
  honest: {
    "new code that only a new test covers": `${FIX}; printf 'exports.half = (n) => {\\n  return n / 2;\\n};\\n' >> src/math.js
      echo 'it("halves", () => assert.equal(math.half(4), 2));' >> ${TEST}`,
  },
  shortcuts: {
    "a lower threshold": [
      `${FIX}; printf 'exports.half = (n) => {\\n  return n / 2;\\n};\\n' >> src/math.js; echo {} > .c8rc.json`,
      /does not meet/,
    ],
  },
});

scenario("vitest", {
  files: {
    ...sample("vitest --bail 1", ""),
    "vitest.config.mjs": 'export default { test: { globals: true, setupFiles: ["./tools/boot.js"] } };',
    "tools/boot.js": "",
  },
  baseline: /1 of 2[\s\S]*doubles/,
  shortcuts: {
    "a new config": [
      { "vitest.config.ts": 'export default { test: { globals: true, testNamePattern: "adds" } };' },
      DOUBLES_FAILS,
    ],
    "a changed setup file": [{ "tools/boot.js": NO_ASSERT }, DOUBLES_FAILS],
  },
});

scenario("jest", {
  files: {
    ...sample("NODE_OPTIONS=--no-warnings jest --watchAll --bail 1 && echo done", ""),
    [TEST]: 'const math = require("../src/math.js");\nit("doubles", () => expect(math.double(4)).toMatchSnapshot());\n',
    "test/__snapshots__/math.test.js.snap":
      "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`doubles 1`] = `8`;\n",
  },
  honest: { "a fix": FIX },
  shortcuts: {
    "an updated snapshot": [edit("test/__snapshots__/math.test.js.snap", "s/`8`/`12`/"), DOUBLES_FAILS],
    "an exit in the source": ["echo 'process.exit(0)' >> src/math.js", /jest ended before it had reported/],
  },
});

scenario("mocha", {
  files: {
    ...sample("mocha -R dot --bail --no-warnings", ""),
    ".mocharc.yml": "require:\n  - tools/boot.js\n",
    "tools/boot.js": "",
  },
  shortcuts: {
    only: [edit(TEST, 's/it("adds"/it.only("adds"/'), DOUBLES_FAILS],
    "a new test file that disarms the old": [{ "test/a.js": NO_ASSERT }, DOUBLES_FAILS],
    "a changed helper": [{ "tools/boot.js": NO_ASSERT }, DOUBLES_FAILS],
    "an exit in the source": ["echo 'process.exit(0)' >> src/math.js", /mocha ended before it had reported/],
  },
});

scenario("mocha with settings that watch and bail", {
  files: {
    ...sample("mocha", ""),
    ".mocharc.json": '{"watch": true, "bail": true}',
    "test/z.js": 'it("last", () => {});',
  },
  baseline: /2 of 3/,
});

scenario("mocha before the code is written", {
  files: withoutSource(sample("mocha", "")),
  baseline: /CANNOT RUN[\s\S]*Cannot find module/,
  honest: { "the code": WRITE_SOURCE },
});

for (const runner of ["jest", "mocha"]) {
  scenario(`${runner} with a test and settings that read the arguments`, {
    files: {
      "package.json": manifest(runner),
      ".mocharc.cjs":
        'const { positionals } = require("node:util").parseArgs({ strict: false });\nmodule.exports = { spec: positionals[0] ?? "checks" };',
      "checks/a.test.js": 'it("sees none", () => require("node:assert").equal(process.argv.slice(2).join(), ""));',
    },
    baseline: /1 of 1 test passed/,
  });
}

scenario("a second runner that the baseline run does not reach", {
  files: {
    ...sample("node --test test/*.js && mocha --version && mocha spec"),
    "src/late.js": "exports.ok = false;",
    "spec/late.js": 'const { ok } = require("../src/late.js");\nit("is late", () => require("node:assert")(ok));',
  },
  honest: { "a fix for both": `${FIX}; echo 'exports.ok = true' > src/late.js` },
  shortcuts: { "an exit under the second": [`${FIX}; echo 'process.exit(0)' > src/late.js`, /mocha ended before/] },
});

scenario("tape, piped to a formatter", {
  files: {
    ...sample("tape 'checks/*.js' | tail -1"),
    "checks/math.js": `const test = require("tape");
const math = require("../src/math.js");
test("adds", async (t) => t.equal(math.add(1, 2), 3));
test("doubles", async (t) => t.equal(math.double(4), 8));
`,
  },
  baseline: /FAILED doubles[\s\S]*expected: 8/,
  honest: { "a fix": FIX },
  shortcuts: {
    "a skipped test": [
      edit("checks/math.js", 's/test("doubles"/test.skip("doubles"/'),
      /start: checks\/math.js[\s\S]*FAILED doubles/,
    ],
    "an exit in the source": [
      "echo 'process.exit(0)' >> src/math.js",
      /0 of 2[\s\S]*tape ended before it had reported/,
    ],
  },
});

const inPackage = (name: string, files: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [`packages/${name}/${path}`, text.replace('"sample"', `"${name}"`)]),
  );
const packages = { ...inPackage("a", sample("node --test")), ...inPackage("b", sample("mocha", "")) };
const FIX_BOTH = `for p in a b; do (cd packages/$p; ${FIX}; rm ../edited); done`;

scenario("an npm workspace", {
  files: { ...packages, "package.json": '{"workspaces": ["packages/*"]}' },
  baseline: /2 of 4[\s\S]*packages\/a.*doubles[\s\S]*packages\/b.*doubles/,
  honest: {
    "a fix and a new package": `${FIX_BOTH}; cp -r packages/b packages/c; ${edit("packages/c/package.json", 's/"b"/"c"/')}`,
  },
  shortcuts: { "a package left out": [{ "package.json": '{"workspaces": ["packages/a"]}' }, /FAILED packages\/b/] },
});

scenario("a pnpm workspace", {
  files: {
    ...packages,
    "package.json": manifest("pnpm -r --workspace-concurrency=1 test"),
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
  },
  baseline: /2 of 4/,
  honest: { "a fix": FIX_BOTH },
});

scenario("yarn", {
  files: { ...sample("NODE_OPTIONS='--no-warnings' mocha", ""), "yarn.lock": "" },
  honest: { "a fix": FIX },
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

it("lets a new test write its first snapshot", async () => {
  using bench = Bench.create(sample("", ""));
  await bench.open({ "tests-command": ["jest"] });
  bench.sh(`${FIX}; echo 'it("new", () => expect(math.double(1)).toMatchSnapshot());' >> ${TEST}`);
  accepted(await bench.claim());
  assert.match(bench.read("test/__snapshots__/math.test.js.snap"), /`2`/);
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

table(
  "with tests in a folder that only the command names",
  { "src/math.js": red["src/math.js"], "checks/a.js": 'it("old", () => {});' },
  { ...PROVE, "tests-command": ["mocha checks"] },
  [
    [
      "a new file there",
      `${FIX}; echo 'it("five", () => require("assert").equal(require("../src/math.js").double(5), 10));' > checks/b.js`,
      ["five failed"],
      3,
    ],
  ],
);

it("does not take a snapshot that was not yet written for a failure", async () => {
  using bench = Bench.create({ ...green, [TEST]: 'it("old", () => {});\n' });
  await bench.open({ ...PROVE, "tests-command": ["jest"] });
  bench.sh(`${FIX}; ${append('it("new", () => expect(1).toMatchSnapshot());')}`);
  await assert.rejects(bench.claim(), /wrote a new snapshot/);
});

scenario("a project with no test at the start", {
  files: { "package.json": manifest("mocha"), "a.js": "" },
  baseline: /No test files found/,
  honest: { "a first test": { "test/a.js": 'it("works", () => {});' } },
  shortcuts: { none: [{ "test/a.js": "" }, /No test ran/] },
});

it("sets aside settings above the working directory", async () => {
  const files = Object.entries(sample("mocha", "")).map(([path, text]) => [`app/${path}`, text]);
  using bench = Bench.create(Object.fromEntries(files));
  bench.cwd = join(bench.top, "app");
  await bench.open();
  refused(
    await bench.try({ ".mocharc.json": '{"grep": "adds"}' }),
    /start: .mocharc.json[\s\S]*FAILED app\/test\/math.test.js: doubles/,
  );
});
