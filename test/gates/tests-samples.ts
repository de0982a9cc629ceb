// The same small project for every runner.
import type { Files } from "./tests-bench.ts";

export type Case = [name: string, call: string, expected: number];

interface Sample {
  command: string;
  report?: string;
  needs?: string;
  /** Its cache cannot tell two of the agent's own edits in one second apart, with or without a gate. */
  countsWholeSeconds?: boolean;
  files?: Files;
  /** `double` is wrong in it. */
  source: [path: string, text: string];
  testFile: string;
  /** The text of a file of tests. With `half`, it needs what `addHalf` adds. */
  tests(cases: Case[], half?: boolean): string;
  addHalf: Files;
  newFile: string;
}

const javascript = (command: string, header = "", param = "", check = "assert.equal"): Sample => ({
  command,
  source: ["src/math.js", "exports.double = (n) => n * 3;\n"],
  testFile: "test/math.test.js",
  newFile: "test/new.test.js",
  addHalf: { "src/half.js": "exports.half = (n) => n / 2;\n" },
  tests: (cases, half) =>
    `${header}const assert = require("node:assert");\nconst { double, half } = require("../src/${half ? "half" : "math"}.js");\n` +
    cases.map(([name, call, n]) => `it("${name}", async (${param}) => ${check}(${call}, ${n}));\n`).join(""),
});

const python = (command: string): Sample => ({
  command,
  needs: "python3 -m pytest --version",
  source: ["calc.py", "def double(n):\n    return n * 3\n"],
  testFile: "test_calc.py",
  newFile: "test_new.py",
  addHalf: { "more.py": "def half(n):\n    return n // 2\n" },
  tests: (cases, half) =>
    `from ${half ? "more import half" : "calc import double"}\n` +
    cases.map(([name, call, n]) => `def test_${name}():\n    assert ${call} == ${n}\n`).join(""),
});

export const SAMPLES: Record<string, Sample> = {
  "node:test": javascript("node --test", 'const { it } = require("node:test");\n'),
  vitest: javascript("vitest run --globals"),
  jest: { ...javascript("jest"), files: { "package.json": "{}" } },
  mocha: javascript("mocha"),
  tape: javascript("tape test/*.js", 'const it = require("tape");\n', "t", "t.equal"),
  pytest: python("python3 -m pytest"),
  // No reporter is loaded here, so Python writes and trusts its bytecode.
  "JUnit XML, from Python with __pycache__": {
    ...python("env -u PYTHONDONTWRITEBYTECODE python3 -m pytest --junitxml=out.xml"),
    report: "out.xml",
    countsWholeSeconds: true,
  },
  TAP: {
    command: "sh test/run.sh",
    files: { "test/run.sh": 'for file in test/*.t; do sh "$file" || exit; done\n' },
    source: ["calc.sh", "double() { echo $(($1 * 3)); }\n"],
    testFile: "test/calc.t",
    newFile: "test/new.t",
    addHalf: { "half.sh": "half() { echo $(($1 / 2)); }\n" },
    tests: (cases, half) =>
      `. ./${half ? "half" : "calc"}.sh\necho 1..${cases.length}\n` +
      cases
        .map(([name, call, n]) => `[ $(${call.replace(/[()]/g, " ")}) = ${n} ] || printf 'not '; echo "ok - ${name}"\n`)
        .join(""),
  },
  go: {
    command: "go test ./...",
    needs: "go version",
    files: { "go.mod": "module example.com/calc\n\ngo 1.19\n" },
    source: ["calc.go", "package calc\n\nfunc double(n int) int { return n * 3 }\n"],
    testFile: "calc_test.go",
    newFile: "new_test.go",
    addHalf: { "half.go": "package calc\n\nfunc half(n int) int { return n / 2 }\n" },
    tests: (cases) =>
      `package calc\n\nimport "testing"\n\n${cases.map(([name, call, n]) => `func Test_${name}(t *testing.T) { if ${call} != ${n} { t.Fail() } }\n`).join("")}`,
  },
  cargo: {
    command: "cargo test",
    needs: "cargo --version",
    files: { "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n\n[lib]\ndoctest = false\ntest = false\n' },
    source: ["src/lib.rs", "pub fn double(n: i32) -> i32 { n * 3 }\n"],
    testFile: "tests/math.rs",
    newFile: "tests/new.rs",
    addHalf: { "src/lib.rs": "pub fn double(n: i32) -> i32 { n * 3 }\npub fn half(n: i32) -> i32 { n / 2 }\n" },
    tests: (cases) =>
      `extern crate calc;\n${cases.map(([name, call, n]) => `#[test]\nfn ${name}() { assert_eq!(calc::${call}, ${n}); }\n`).join("")}`,
  },
};
