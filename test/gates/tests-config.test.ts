import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { tests } from "../../src/gates/tests/gate.ts";
import { Bench, type Files, manifest, sample } from "./tests-bench.ts";

const script = (test: string, rest = {}, scripts = {}): Files => ({ "package.json": manifest(test, rest, scripts) });
const workspace = { "packages/a/package.json": manifest("vitest") };
const python = { "pyproject.toml": "", "tests/test_a.py": "def test_a(): pass" };

const DETECTED: [string, Files, string | RegExp, string?][] = [
  [
    "a script that calls others",
    script("run-s lint test:*", {}, { lint: "eslint", "test:unit": "nyc mocha" }),
    "npm test",
  ],
  ["a script of the shell", { ...script("./ci.sh"), "ci.sh": "set -e\nnpx jest\n" }, "npm test"],
  ["a declared package manager", script("jest", { packageManager: "pnpm@10.0.0" }), "pnpm test"],
  ["bun", { ...script("vitest"), "bun.lock": "" }, "bun run test"],
  [
    "a runner with no script",
    { "package.json": '{"devDependencies": {"vitest": "1"}}' },
    "npx --no-install vitest run",
  ],
  ["node:test with no manifest", { "test/a.js": 'require("node:test")' }, "node --test"],
  [
    "a workspace behind a task cache",
    { ...workspace, ...script("turbo run test"), "pnpm-workspace.yaml": "" },
    "pnpm test",
  ],
  ["a package of a workspace", { ...workspace, "yarn.lock": "" }, "yarn test", "packages/a"],
  ["a folder below the project", sample("node --test"), "cd .. && npm test", "src"],
  ["a virtual environment", { ...python, ".venv/bin/python": "", "uv.lock": "" }, ".venv/bin/python -m pytest"],
  ["uv", { ...python, "uv.lock": "" }, "uv run --frozen python -m pytest"],
  ["a script that runs pytest", { ...python, ...script("pytest") }, "npm test"],
  ["a Go workspace", { "go.work": "use (\n\t./a\n\t./b\n)\n" }, "go test ./a/... ./b/..."],
  ["a Cargo workspace", { "Cargo.toml": "[workspace]\n" }, "cargo test --workspace"],
  ["two runners", { ...python, ...script("jest") }, /`npm test` or `python3 -m pytest`.*--tests-command/],
  ["no runner", script('echo "Error: no test specified"'), /no test runner.*--tests-command/],
];

for (const [name, files, expected, folder = ""] of DETECTED) {
  it(`detection: ${name}`, async () => {
    using bench = Bench.create(files);
    bench.cwd = join(bench.top, folder);
    if (typeof expected === "string") assert.equal((await bench.prepare()).config?.command, expected);
    else await assert.rejects(bench.prepare(), expected);
  });
}

it("amends the config, and retakes the baseline only for --tests or another command", async () => {
  using bench = Bench.create(script("jest"));
  assert.equal((await bench.prepare({ "tests-no-worse": ["false"] })).config, null);
  await bench.prepare({ "tests-files": ["!a", "b"] });
  bench.write(script("echo fine"));
  assert.deepEqual(await bench.prepare({ "tests-files": ["a"], "tests-no-worse": ["true"] }), {
    config: { command: "npm test", isTyped: false, files: ["b", "a"], noWorse: true },
    retakesBaseline: false,
  });
  assert.equal((await bench.prepare({ tests: ["true"] })).retakesBaseline, true);
  assert.equal((await bench.prepare({ "tests-command": ["npm test"] })).retakesBaseline, false);
  assert.equal((await bench.prepare({ "tests-command": ["make test"] })).retakesBaseline, true);
  assert.equal((await bench.prepare({ tests: ["none"] })).config, null);
});

it("merges a restart's flags without following a change in detection", () => {
  const own = { command: "npm test", isTyped: false, files: ["!a"], noWorse: true };
  assert.deepEqual(tests.merge(own, { command: "yarn test", isTyped: false, files: ["a"], noWorse: false }), own);
  assert.deepEqual(tests.merge(own, { ...own, files: ["b"] }).files, ["!a", "b"]);
  assert.throws(() => tests.merge(own, { ...own, command: "make", isTyped: true }), /npm test.*make/);
});
