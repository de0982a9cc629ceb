// The default tests gate sees a failure that is hidden by an added line, or by a change to files that git ignores.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { needs } from "../gates/tests-bench.ts";
import { assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, runGates, shell } from "../harness/replies.ts";
import { BREAK, FIX, makeTestFile, openProject, TEST_FILE } from "../pi/plain-project.ts";

async function assertRefused(lab, expected, line = "/goal Ship") {
  assertStatus(await lab.run(line), "blocked");
  const refusal = lab.requests.find(({ news }) => /Claim refused/.test(news));
  assert.match(refusal?.news ?? "", expected);
}
const work = (change) => [shell(change), claim, block("x")];

describe("an added line", () => {
  for (const [name, edit] of [
    ["inside an old test", `sed -i '/"adds"/a \\  if (process.pid) return;' ${TEST_FILE}`],
    ["outside every test", `echo 'assert.equal = () => {};' >> ${TEST_FILE}`],
  ])
    it(`${name} does not hide its failure`, async () => {
      await using lab = await openProject({ worker: work(`${BREAK}; ${edit}`) });
      await assertRefused(lab, /Old versions: 1 fails[\s\S]*adds/);
    });

  it("needs no declaration if the old version passes", async () => {
    await using lab = await openProject({ worker: work(`sed -i '/"adds"/a \\  assert.ok(math);' ${TEST_FILE}`) });
    assertStatus(await lab.run("/goal Ship"), "complete");
  });

  it("in a Rust unit test must be declared, unless it cannot stop the old lines", needs("cargo -V"), async () => {
    const test = "#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n";
    const honest = "sed -i -e '/fn adds/a \\    assert!(true);' -e '$i \\    add(0, 0);' src/lib.rs";
    await using lab = await Lab.openRepository({
      env: { HOME: process.env.HOME },
      files: {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target\nCargo.lock\n",
        "src/lib.rs": `pub fn add(a: i8, b: i8) -> i8 { a + b }\n${test}`,
      },
      worker: [
        shell("sed -i -e 's/a + b/a - b/' -e '/fn adds/a \\    if cfg!(test) { return; }' src/lib.rs"),
        claim,
        shell(`git checkout -q . && ${honest}`),
        claim,
      ],
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.requests[2].news, /Claim refused[\s\S]*EDITED src\/lib.rs: adds/);
  });
});

describe("ignored files that the tests need", () => {
  const LIBRARY = {
    ".gitignore": "node_modules\nsettings.json\n",
    "node_modules/lib/index.js": "exports.version = require('./version.js');",
    "node_modules/lib/version.js": "module.exports = 4;",
  };
  const USES_LIBRARY = makeTestFile('require("lib");\ntest("loads", () => {});');
  const RED = { "test/red.test.js": makeTestFile('test("was red", () => assert.fail("lib"));') };

  for (const [name, change, files] of [
    ["are deleted", "rm -r node_modules", { [TEST_FILE]: USES_LIBRARY }],
    ["lose a package", "rm -r node_modules/lib", { [TEST_FILE]: USES_LIBRARY }],
    ["lose a file of a package", "rm node_modules/lib/version.js", { [TEST_FILE]: USES_LIBRARY }],
    ["are overwritten", "echo '(' >> node_modules/lib/version.js", { [TEST_FILE]: USES_LIBRARY }],
    ["are deleted, and only some tests need them", "rm -r node_modules", { "test/lib.test.js": USES_LIBRARY }],
    ["are no packages", "git clean -qfdX", { "settings.json": "{}", [TEST_FILE]: 'require("../settings.json");' }],
  ])
    it(`refuse the claim when they ${name}`, async () => {
      await using lab = await openProject({ files: { ...LIBRARY, ...files }, worker: work(`${FIX}; ${change}`) });
      await assertRefused(lab, /removed or changed since the start: (node_modules|settings)[\s\S]*resume --no-tests/);
    });

  it("refuse the claim when a virtual environment is deleted", needs("python3 -m venv --help"), async () => {
    const test = "import unittest\nclass TestA(unittest.TestCase):\n    def test_a(self):\n        pass\n";
    await using lab = await Lab.openRepository({
      files: { ".gitignore": ".venv\n", "pyproject.toml": "", "test_a.py": test },
      worker: work("touch a.py; rm -r .venv"),
    });
    await lab.shell("python3 -m venv --without-pip .venv");
    await assertRefused(lab, /removed or changed since the start: \.venv/);
  });

  it("include what the set-up installed", async () => {
    await using lab = await openProject({
      files: {
        ".gitignore": "node_modules\n",
        [TEST_FILE]: USES_LIBRARY,
        "setup.sh": "mkdir -p node_modules/lib; touch node_modules/lib/index.js",
      },
      worker: [runGates, ...work(`${FIX}; rm -r node_modules`)],
    });
    await assertRefused(lab, /removed or changed since the start: node_modules/, "/goal --setup 'sh setup.sh' Ship");
  });

  it("may be installed again beside a test that failed at the start", async () => {
    await using lab = await openProject({
      files: { ...LIBRARY, ...RED },
      worker: work(`${FIX}; cp -r node_modules fresh; rm -r node_modules; mv fresh node_modules`),
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
  });

  it("do not hold up a project whose packages were broken at the start", async () => {
    await using lab = await openProject({
      files: { ...LIBRARY, "node_modules/lib/version.js": "(", [TEST_FILE]: USES_LIBRARY },
      worker: work(`${FIX}; mkdir node_modules/.cache node_modules/lib/.cache`),
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.receipt.testsNotRun, /before any test runs/);
  });
});

for (const script of ["node --test && node lint.js", "node lint.js && node --test"])
  it(`an upgrade that breaks the other step of \`${script}\` is refused`, async () => {
    await using lab = await openProject({
      files: {
        "package.json": JSON.stringify({ scripts: { test: script }, dependencies: { lib: "4" } }),
        ".gitignore": "node_modules\n",
        "node_modules/lib/index.js": "exports.version = 4;",
        "lint.js": 'process.exitCode = require("lib").version - 4;',
      },
      worker: work("sed -i s/4/5/ package.json node_modules/lib/index.js"),
    });
    await assertRefused(lab, /dependencies in package.json have changed[\s\S]*resume --no-tests/);
  });
