import assert from "node:assert/strict";
import { it } from "node:test";
import { judgeRevertedRun, tryParts } from "../../src/gates/tests/untested/untested.ts";
import { isWorthReverting, reduceToBehaviour } from "../../src/gates/tests/untested/untested-code.ts";
import { formatPart, summarizeUntested } from "../../src/gates/tests/untested/untested-report.ts";
import { accepted, append, Bench, DIRECT, edit, FIX, green, manifest, TEST } from "./tests-bench.ts";

const GAP = "//\n".repeat(8);
const SHOW = append('it("doubles", () => assert.equal(math.double(4), 8));');

async function findUntested(bench: Bench) {
  const outcome = await bench.claim();
  accepted(outcome);
  const before = bench.sh("git diff; git status --porcelain");
  const last = await outcome.afterAllPass(outcome, await bench.context());
  assert.equal(bench.sh("git diff; git status --porcelain"), before);
  return last;
}

it("names the part that no test notices, tells the agent, and leaves the change's own build", async () => {
  const source = `${green["src/math.js"]}${GAP}exports.clamp = (n) => n;\n${GAP}// The end.`.replaceAll("\n", "\r\n");
  using bench = Bench.create({
    ".gitignore": "dist\nnode_modules\n",
    "package.json": manifest(""),
    "src/math.js": source,
    [TEST]: green[TEST].replace("../src/", "../dist/"),
  });
  await bench.open({ "tests-command": ["mkdir -p dist && cp src/* dist && node --test"], untested: ["true"] });
  bench.sh(`${FIX}; ${SHOW}; ${edit("src/math.js", "s/=> n;/=> Math.abs(n);/; s/The end/Fin/")}; echo a > NOTES.md`);
  const outcome = await findUntested(bench);
  const parts = [{ file: "src/math.js", line: 11, endLine: 11 }];
  assert.deepEqual(outcome.result.untested, { parts, tried: 2, total: 2, noVerdict: 0 });
  assert.match(outcome.explanation, /src\/math\.js:11\n.*just claim again/s);
  assert.equal(outcome.isReminder, true);
  assert.equal(bench.read("dist/math.js"), bench.read("src/math.js"));
});

it("tries a file whole when each of its hunks leaves a name undefined", async () => {
  const source = (name) => `const ${name} = 1;\n${GAP}exports.add = (a, b) => a + b * ${name};\n`;
  using bench = Bench.create({ ...green, "src/math.js": source("one") });
  await bench.open({ ...DIRECT, untested: ["true"] });
  bench.write({ "src/math.js": source("unit") });
  const { untested } = (await findUntested(bench)).result;
  assert.deepEqual(untested, {
    parts: [{ file: "src/math.js", line: 1, endLine: 10 }],
    tried: 1,
    total: 1,
    noVerdict: 0,
  });
});

it("does not name the deletion of an unused function, but does that of a line inside one", async () => {
  const source = (guard, unused) => `exports.add = (a, b) => {\n${guard}  return a + b;\n};\n${GAP}${unused}`;
  const before = source("  if (a < 0) return 0;\n", "/** Old. */\nfunction unused() {\n  return 1;\n}\n");
  using bench = Bench.create({ ...green, "src/math.js": before });
  await bench.open({ ...DIRECT, untested: ["true"] });
  bench.write({ "src/math.js": source("", "") });
  const { untested } = (await findUntested(bench)).result;
  assert.deepEqual(untested.parts.map(formatPart), ["src/math.js:2"]);
});

const makeParts = (file, amount) =>
  Array.from({ length: amount }, (_, index) => ({
    file,
    edits: [{ line: index + 1 }],
    lines: Array(amount).fill("a"),
  }));

it("stops after 20 runs, spreads them over the files, and says what it did not judge", async () => {
  const verdicts = { a: "noticed", b: "untested", c: "noVerdict" };
  const parts = [makeParts("a", 30), makeParts("b", 1), makeParts("c", 2)];
  const untested = await tryParts(parts, async ({ file }) => verdicts[file]);
  assert.deepEqual(untested.parts.map(formatPart), ["b:1"]);
  assert.equal(
    summarizeUntested(untested),
    "of 33 parts of the change, 1 is untested, 16 are noticed by a test, 2 had no verdict, 14 were not tried",
  );
});

it("starts no run after ten minutes", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const { tried } = await tryParts([makeParts("a", 9)], async () => {
    t.mock.timers.tick(250_000);
    return "noticed";
  });
  assert.equal(tried, 3);
});

it("calls a part untested only if everything passes", () => {
  const old = { file: "a.js", name: "old", status: "failed" };
  const run = (test, rest = {}) => {
    const tests = test ? [old, { file: "a.js", name: "a", ...test }] : [];
    return { status: "complete", tests, suiteErrors: [], exitCode: 1, ...rest };
  };
  const passing = run({ status: "passed" });
  for (const [verdict, reverted] of [
    ["untested", passing],
    ["noticed", run({ status: "failed", message: "1 !== 2" })],
    ["noticed", run(undefined, { status: "timeout" })],
    ["noVerdict", run({ status: "failed", message: "NameError: name 'x' is not defined" })],
    ["noVerdict", run({ status: "failed", didNotRun: true })],
    ["noVerdict", run(undefined, { status: "noReport" })],
    ["noVerdict", run(undefined, { suiteErrors: [{ file: "a.js", name: "", status: "suiteError" }] })],
  ])
    assert.equal(judgeRevertedRun(reverted, passing), verdict);
});

it("does not try comments, layout or types", async () => {
  for (const [isSame, path, a, b] of [
    [true, "a.go", "x := 1 // one\n", "/* a\n b */\nx := 1\n"],
    [false, "a.go", "//go:embed a\nvar x", "//go:embed b\nvar x"],
    [true, "a.js", "f('a', b)", 'f(\n  "a",\n  b,\n);'],
    [false, "a.js", 'f("http://a")', 'f("http://b")'],
    [false, "a.js", "/a:\\/\\//.test(a)", "/a:\\/\\//.test(b)"],
    [false, "a.js", "`a b`", "`ab`"],
    [true, "a.js", "let a = 1;", "const a = 1;"],
    [false, "a.js", 'f("let")', 'f("const")'],
    [
      true,
      "a.ts",
      "export const f = (a: A) => a;",
      'import type { B } from "b";\nexport const f = <T>(a?: B): T => a as T;',
    ],
    [true, "a.ts", "", "export interface A { a: 1 }"],
    [false, "a.ts", "export const a: number = 1;", "export const a: number = 2;"],
    [false, "a.ts", "const ( a", "const ( b"],
    [
      true,
      "a.py",
      "def f(a, b=1):\n  x = a\n",
      'def f(\n  a: dict[str, int],\n  b: int = 1,\n) -> int:\n  """Doc."""\n  x: int = a # c\n',
    ],
    [true, "a.py", "x = 1", "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n  import y\nx = 1"],
    [false, "a.py", "def f(a: int = 1): pass", "def f(a: int = 2): pass"],
    [false, "a.py", "def f(a) -> int: return 1", "def f(a) -> int: return 2"],
    [false, "a.py", "def f(a=lambda: 1): pass", "def f(a=lambda: 2): pass"],
    [false, "a.py", "if a:\n  b\n  c", "if a:\n  b\nc"],
    [false, "a.py", 'x = """a"""', 'x = """b"""'],
    [true, "a.rs", '#![doc(html_root_url = "a/0.4.0")]\nmod a;', '#![doc(html_root_url = "a/0.4.1")]\nmod a;'],
    [false, "a.rs", "#[cfg(unix)]\nmod a;", "#[cfg(windows)]\nmod a;"],
    [false, "a.py", "if a: x = 1", "if b: x = 1"],
  ])
    assert.equal((await reduceToBehaviour(path, a)) === (await reduceToBehaviour(path, b)), isSame, b);
  const paths = [
    "README.md",
    ".github/workflows/ci.yml",
    "docs/conf.py",
    "test-apps/a/app.rs",
    "a.d.ts",
    "src/a.sql",
    "src/docs/a.js",
  ];
  assert.deepEqual(paths.filter(isWorthReverting), ["src/a.sql", "src/docs/a.js"]);
});
