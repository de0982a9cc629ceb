import assert from "node:assert/strict";
import { it } from "node:test";
import { detectCommands } from "../../src/testing/detect.ts";
import { tempProject } from "../gates/temp-project.ts";
import { manifest } from "./suite.ts";

const withVitest = { devDependencies: { vitest: "1" } };
const goModule = (folder: string, file: string) => ({ [`${folder}go.mod`]: "module m", [folder + file]: "" });

const UNITTEST = "import unittest\nclass T(unittest.TestCase): pass\n";
const PYTEST = "def test_a(): pass\n";
const scripts = (named: object) => ({ "package.json": JSON.stringify({ scripts: named }) });
const bareVenv = { ".venv/bin/python": "", "pyproject.toml": "" };

for (const [name, files, any, known = any, folder = ""] of [
  [
    "a script's own tool, with a runner installed",
    { "package.json": manifest("ts-scripts test", withVitest) },
    "npm test",
  ],
  ["a script with no sign of a runner", { "package.json": manifest("ava") }, "npm test", ""],
  [
    "such a script inside a known project",
    { "package.json": manifest("jest"), "app/package.json": manifest("ava"), "app/yarn.lock": "" },
    "yarn test",
    "",
    "app",
  ],
  [
    "such a script beside a known runner",
    { "package.json": manifest("eslint ."), ...goModule("", "a_test.go") },
    "go test ./...",
  ],
  [
    "such a script, which has tests of its own, beside a known runner",
    { "package.json": manifest("ava"), "test/a.js": "", ...goModule("", "a_test.go") },
    "npm test,go test ./...",
    "go test ./...",
  ],
  [
    "each module of a go.work, however it is written",
    { "go.work": 'go 1.22\r\nuse . // root\r\nuse (\r\n\t"./a"\r\n\tb\r\n\t// ./c\r\n)\r\nreplace x => ./x\r\n' },
    "go test ./... ./a/... ./b/...",
  ],
  ["a nested Go module with no tests", { ...goModule("", "a.go"), ...goModule("tools/", "tools.go") }, "go test ./..."],
  [
    "Go modules with none above them",
    { ...goModule("x/a/", "a_test.go"), ...goModule("x/b c/", "b_test.go"), ...goModule("y/", "y_test.go") },
    `(code=0; for module in ./a './b c'; do (cd "$module" && go test ./...) || code=1; done; exit $code)`,
    undefined,
    "x",
  ],
  ["a lone test:unit script", scripts({ "test:unit": "node --import ./a.js --test" }), "npm run test:unit"],
  ["the only test script, whatever its name", scripts({ "test:e2e": "jest -c e2e.json" }), "npm run test:e2e"],
  ["no script that watches, or that starts no runner", scripts({ "test:watch": "jest", "test:ci": "./deploy" }), ""],
  [
    "turbo with no script",
    {
      "package.json": '{"devDependencies": {"turbo": "2"}}',
      "turbo.json": '{"tasks": {"test": {}}}',
      "a/package.json": manifest("jest"),
    },
    "npx --no-install turbo run test",
  ],
  ["cargo's default members", { "Cargo.toml": '[workspace]\ndefault-members = ["a"]\n' }, "cargo test"],
  [
    "a Python project below a root that has no tests",
    { "requirements.txt": "pytest", "etl/pyproject.toml": "", "etl/tests/test_a.py": PYTEST },
    "cd etl && python3 -m pytest",
  ],
  [
    "each project below the root, but no example",
    {
      "api/setup.py": "",
      "api/test_a.py": PYTEST,
      "web/package.json": manifest("jest"),
      "examples/a/package.json": manifest("jest"),
    },
    "(code=0; (cd api && python3 -m pytest) || code=1; (cd web && npm test) || code=1; exit $code)",
  ],
  ["no Python script that is only named like a test", { "test_connection.py": "connect()\n" }, ""],
  ["unittest", { ...bareVenv, "tests/__init__.py": "", "tests/test_a.py": UNITTEST }, ".venv/bin/python -m unittest"],
  [
    "unittest outside a package",
    { ...bareVenv, "tests/test_a.py": UNITTEST },
    ".venv/bin/python -m unittest discover -s tests",
  ],
  [
    "pytest where it is installed",
    { ...bareVenv, ".venv/bin/pytest": "", "test_a.py": UNITTEST },
    ".venv/bin/python -m pytest",
  ],
  [
    "pytest where a test needs it",
    { ...bareVenv, "test_a.py": UNITTEST, "test_b.py": PYTEST },
    ".venv/bin/python -m pytest",
  ],
  ["bun's own runner", { "a_test.ts": 'import "bun:test"' }, "bun test"],
  ["Deno with no task", { "deno.json": "{}", "a.test.ts": 'import "node:test"' }, "deno test"],
  [
    "a Maven module, with its siblings and a wrapper that is not executable",
    { "pom.xml": "<module>app</module>", mvnw: "", "app/pom.xml": "", "app/src/test/java/ATest.java": "" },
    "cd .. && sh ./mvnw test -pl app -am",
    undefined,
    "app",
  ],
  ["no JVM build that has no tests", { "build.gradle": "", "src/main/java/LoadTest.java": "" }, ""],
]) {
  it(`detects ${name}`, async () => {
    using project = tempProject(files);
    project.git("init", "-q");
    assert.equal((await detectCommands(project.path(folder))).join(), any);
    assert.equal((await detectCommands(project.path(folder), "known")).join(), known);
  });
}
