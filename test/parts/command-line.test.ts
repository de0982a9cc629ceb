import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import * as fc from "fast-check";
import { parseCommand } from "../../src/options/command-line.ts";
import { requireNoLostOptions } from "../../src/options/parse/lost-options.ts";
import { requireWholeValues } from "../../src/options/parse/split-values.ts";
import { hidesExitCode, splitShellWords } from "../../src/util/shell-words.ts";

const takes = (value, more = {}) => ({ value, help: "", ...more });
const OPTIONS = {
  check: takes("CMD", { repeats: true }),
  protect: takes("GLOB", { repeats: true }),
  plan: takes("PATH", { objective: (path) => `Finish ${path}` }),
  "audit-model": takes("ID"),
  "max-cost": takes("USD"),
  "max-time": takes("TIME"),
  file: takes("PATH"),
  ...Object.fromEntries(["minimize", "tests-command"].map((name) => [name, takes("CMD")])),
  ...Object.fromEntries(["target", "improve", "max-turns", "max-tokens"].map((name) => [name, takes("N")])),
  ...Object.fromEntries(["audit", "tests", "tests-no-worse", "next", "replace"].map((name) => [name, { help: "" }])),
};

const cwd = mkdtempSync(join(tmpdir(), "command-line-"));
for (const folder of ["test", "docs", "node_modules/.bin"]) mkdirSync(join(cwd, folder), { recursive: true });
for (const file of ["answer", "Makefile", "test/a b.sh", "node_modules/.bin/fetcher", "node_modules/.bin/login"])
  writeFileSync(join(cwd, file), "");
after(() => rmSync(cwd, { recursive: true }));

function parse(typed) {
  const { values, ...command } = parseCommand(typed, OPTIONS, cwd);
  return { ...command, ...values?.values };
}

/** The line that a refusal tells the user to type. */
function correction(refuse) {
  try {
    refuse();
  } catch (error) {
    return /\n {2}(.*)\n/.exec(error.message)?.[1] ?? error.message;
  }
  return "no refusal";
}

describe("/goal", () => {
  const start = (objective, values = {}) => ({ type: "start", objective, ...values });
  for (const [typed, expected] of [
    [" ", { type: "bare" }],
    [" PAUSE\r\n", { type: "pause" }],
    ["Cancel", { type: "clear" }],
    ["resume  cancel", { type: "resume cancel" }],
    ["log", { type: "log" }],
    ["diff", { type: "diff" }],
    ["diff #3", { type: "diff", to: 3 }],
    ["diff 0..5", { type: "diff", from: 0, to: 5 }],
    ["restore", { type: "restore", target: undefined }],
    ["RESTORE 0", { type: "restore", target: 0 }],
    ["restore Best", { type: "restore", target: "best" }],
    ["resume", { type: "resume" }],
    ["resume --max-turns 9", { type: "resume", "max-turns": ["9"] }],
    ["--max-cost none --check none", { type: "configure", "max-cost": ["none"], check: ["none"] }],
    ["--audit none --tests=false", { type: "configure", audit: ["none"], tests: ["false"] }],
    ["--plan none", { type: "configure", plan: ["none"] }],
    ["--target -3", { type: "configure", target: ["-3"] }],
    ["--plan PLAN.md", start("", { plan: ["PLAN.md"] })],
    ["--file C:\\goals\\a.md", start("", { file: ["C:\\goals\\a.md"] })],
    ["--tests none Ship", start("Ship", { tests: ["none"] })],
    ["--audit none of the tests fail", start("none of the tests fail", { audit: ["true"] })],
    ["--audit no Windows test fails", start("no Windows test fails", { audit: ["true"] })],
    [`--check 'a "b"' --check="c \\"d\\"" It's   "so" \\n`, start(`It's   "so" \\n`, { check: ['a "b"', 'c "d"'] })],
    ["--check “npm test” --goal-check `npm run lint` Ship", start("Ship", { check: ["npm test", "npm run lint"] })],
    ["--MAX-TOKENS=2M\nShip", start("Ship", { "max-tokens": ["2M"] })],
    ["--max-turns 5 -- --check is broken", start("--check is broken", { "max-turns": ["5"] })],
    ["-- Support --max-turns 5", start("Support --max-turns 5")],
  ])
    it(`reads ${JSON.stringify(typed)}`, () => assert.deepEqual(parse(typed), expected));

  for (const [option, objective] of [
    ["--check true", "Ship"],
    ["--check make", "Fix the build"],
    ["--check pytest", "make the tests pass"],
    ["--check pytest", "make the Parser faster"],
    ["--check ./ci.sh", "fix it"],
    ["--check ./ci.sh", "build the importer"],
    ["--check ./ci.sh", "/skill:tidy clean up"],
    ["--check 'npm test'", "src/a.ts compiles"],
    ["--check 'npm test'", '"make the tests pass"'],
    ["--protect test", "docs are up to date"],
    ["--protect test", "I/O errors get handled"],
    ["--max-turns 5", "3 tests fail; mend them"],
  ])
    it(`ends ${option} before ${objective}`, () => assert.equal(parse(`${option} ${objective}`).objective, objective));

  for (const prose of [
    "clear the cache",
    "resume the upload",
    "log the errors",
    "restore the backup",
    "constructor",
    "- one\n- two",
    "Make --check work in tsc --noEmit",
    "Make --max-turns 5 work",
    "Get a clean run of prettier --check .",
    "Get a clean run of prettier --check ./src",
    "Get a clean run of black --check test",
    'Get prettier --check "src/**/*.ts" passing',
    "Get a clean run of eslint . --max-warnings 0",
    "Make eslint pass with --max-warnings 0",
    "Make black --check src pass",
    "Fix the prettier --check failure",
    "Make cargo fmt --check happy",
    "Make node --check src/a.js succeed",
    "Make cargo build --target wasm32-unknown-unknown work",
    "Make gradle test --tests FooTest pass",
    "Make the probe use fetcher --max-time 5",
    "Move the suite to node --test",
    "Get docker compose --file ci.yml up",
    "Fix `ruff format --check`",
    "Fix this:\n```\ntool --audit\n```",
    "Add an --audit flag to the CLI",
    "Add support for --audit",
    "Document the --goal-check flag",
    "Fix it —check the logs first",
  ])
    it(`starts with ${JSON.stringify(prose)}`, () => assert.deepEqual(parse(prose), start(prose)));

  for (const [typed, line] of [
    ['Fix it --check "sh test/sum.sh"', "--check 'sh test/sum.sh' Fix it"],
    ["Fix it --check ./ci.sh", "--check ./ci.sh Fix it"],
    ["Fix the parser --check ./verify", "--check ./verify Fix the parser"],
    ["fix it --check npm test", "--check 'npm test' fix it"],
    ["fix login --check make test", "--check 'make test' fix login"],
    ["Fix it --check mytool", "--check mytool Fix it"],
    ["Fix the bug --check rspec spec/", "--check 'rspec spec/' Fix the bug"],
    ["Fix the failing test --check bin/verify", "--check bin/verify Fix the failing test"],
    ["Fix it --tests", "--tests Fix it"],
    ["Fix it --test", "--tests Fix it"],
    ["fix login --audit", "--audit fix login"],
    ["Fix it --protect test", "--protect test Fix it"],
    ["Fix the bug --plan PLAN.md", "--plan PLAN.md Fix the bug"],
    ["Make npm test pass --protect test docs", "--protect test --protect docs Make npm test pass"],
    ["It's broken, don't guess --AUDIT", "--audit It's broken, don't guess"],
    ["Fix it —check 'npm test'", "--check 'npm test' Fix it"],
    ["Ship --goal-max-cost=5", "--max-cost 5 Ship"],
    ['Ship --check="npm test" and keep the API', "--check 'npm test' Ship and keep the API"],
    ["Ship --max-turns 5 and be quick", "--max-turns 5 Ship and be quick"],
    ["Fix the bug (--max-turns 5)", "--max-turns 5 Fix the bug"],
    ['"Fix it --tests"', "--tests Fix it"],
    ["Ship --max-time 1h 30m", "--max-time '1h 30m' Ship"],
    ["Ship\n--max-turns 5\n--check false\n--audit", "--max-turns 5 --check false --audit Ship"],
    ["Speed up --minimize 'sh b.sh' --improve 30%", "--minimize 'sh b.sh' --improve 30% Speed up"],
    ["—check x Ship", "--check x Ship"],
    ["--protect answer test --check 'a b' Fix it", "--protect answer --protect test --check 'a b' Fix it"],
    ["--protect test Makefile Fix it", "--protect test --protect Makefile Fix it"],
    ["--protect a/*.js b/*.js fix it", "--protect 'a/*.js' --protect 'b/*.js' fix it"],
    ["--audit oops --max-turns 5 Fix it", "--audit --max-turns 5 oops Fix it"],
    ["--check sh test/sum.sh Fix it", "--check 'sh test/sum.sh' Fix it"],
    ["--check=npm test Fix it", "--check 'npm test' Fix it"],
    ["--check npm run lint fix it", "--check 'npm run lint' fix it"],
    ["--check make -j4 test Fix it", "--check 'make -j4 test' Fix it"],
    ["--check make test fix it", "--check 'make test' fix it"],
    ["--check just smoke Fix it", "--check 'just smoke' Fix it"],
    ["--check pytest tests/unit Fix", "--check 'pytest tests/unit' Fix"],
    ["--check CI=1 npm test Fix it", "--check 'CI=1 npm test' Fix it"],
    ["--check 'npm test' && npm run lint Fix it", "--check 'npm test && npm run lint' Fix it"],
    ["--check 'npm test' 'npm run lint' Fix it", "--check 'npm test' --check 'npm run lint' Fix it"],
    ["--minimize cat score --target 5 Shrink it", "--minimize 'cat score' --target 5 Shrink it"],
    ["--max-tokens 2 M Ship", "--max-tokens '2 M' Ship"],
    ["--target 140 ms Ship", "--target '140 ms' Ship"],
    ["resume --check npm test", "resume --check 'npm test'"],
  ])
    it(`corrects ${JSON.stringify(typed)}`, () => {
      assert.equal(
        correction(() => parse(typed)),
        `/goal ${line}`,
      );
      assert.doesNotThrow(() => parse(line));
    });

  for (const [typed, cause] of [
    ["--chek x Ship", /Unknown option '--chek'. Did you mean --check/],
    ["-x Ship", /Unknown option '-x'/],
    ["--constructor Ship", /Unknown option/],
    ["—check x Ship", /long dash/],
    ["--check", /--check needs a value/],
    ["--check --audit Ship", /--check needs a value/],
    ["--check '' Ship", /--check is empty/],
    ["--check sh Fix it", /sh with no arguments/],
    ["--check 'npm test Ship", /quote ' is not closed/],
    ["--audit=maybe Ship", /--audit takes true or false/],
    ["--max-time 1h 30 minutes Ship", /Is "30 minutes" part of/],
    ["--max-tokens 2 billion Ship", /Is "billion" part of/],
    ["--max-turns 5 --max-turns 6 Ship", /more than once/],
    ["Ship --max-turns 5 --audit", /--max-turns comes after/],
    ["Ship --max-tokens 2 M", /--max-tokens comes after/],
    ["Ship --max-cost 5 --check npm test", /--max-cost comes after/],
    ["Ship --max-iterations 5", /--max-iterations comes after.*the limits are .*--max-turns/],
    ["--max-turns 5 resume", /is a subcommand/],
    ["resume --audit Ship", /takes only gates and limits/],
    ["diff 3..", /by their numbers/],
    ["--file a.md Ship", /not both/],
    ["--next --replace Ship", /cannot be combined/],
  ])
    it(`refuses ${JSON.stringify(typed)}`, () => assert.throws(() => parse(typed), cause));

  it("keeps any objective after -- verbatim", () => {
    const isKept = (text) => parse(`--check x -- ${text}`).objective === text.trim();
    fc.assert(fc.property(fc.string({ unit: "binary" }), isKept), { seed: 1 });
  });

  it("knows a new option from the table alone", () => {
    const options = { verify: takes("CMD") };
    assert.equal(
      correction(() => parseCommand("Ship --verify npm test", options)),
      "/goal --verify 'npm test' Ship",
    );
  });
});

describe("--goal", () => {
  const objectiveOf = (text) => requireNoLostOptions(text, OPTIONS, cwd, "--goal");
  it("gives the flags for options in its text", () => {
    for (const text of ["Fix it --check 'npm test'", "--check 'npm test' Fix it"])
      assert.equal(
        correction(() => objectiveOf(text)),
        "--goal 'Fix it' --goal-check 'npm test'",
      );
  });
  it("keeps prose", () => {
    assert.equal(objectiveOf("-- Support --audit"), "Support --audit");
    assert.equal(objectiveOf("Run prettier --check ."), "Run prettier --check .");
  });
});

describe("pi's arguments", () => {
  for (const [args, flags] of [
    [["--goal-protect", "test/a.sh", "test/sum.sh"], "--goal-protect test/a.sh --goal-protect test/sum.sh"],
    [["--goal-protect=answer", "test/a b.sh", "-p"], "--goal-protect answer --goal-protect 'test/a b.sh'"],
    [["--goal-check", "sh", "test/sum.sh", "/goal Fix it"], "--goal-check 'sh test/sum.sh'"],
    [["--goal-check", "npm", "test"], "--goal-check 'npm test'"],
    [["--goal-check", "sh", "-c", "exit 1"], "--goal-check 'sh …'"],
    [["--goal-max-tokens", "2", "M"], "--goal-max-tokens '2 M'"],
    [["-p", "--goal", "Fix", "the", "tests"], "--goal 'Fix the tests'"],
    [["--goal-check", "npm test", "/goal Fix it"], "no refusal"],
    [["--goal-check", "make", "/goal"], "no refusal"],
    [["--goal-protect", "test", "mind the gap"], "no refusal"],
    [["--goal", "Ship", "mind the gap"], "no refusal"],
    [["--goal", "Ship", "@notes.md"], "no refusal"],
    [["--goal-check", "true", "-p", "hello"], "no refusal"],
    [["--goal-audit", "fix", "it"], "no refusal"],
    [["--", "--goal", "a", "b"], "no refusal"],
  ])
    it(`${JSON.stringify(args)}: ${flags}`, () =>
      assert.equal(
        correction(() => requireWholeValues(args, OPTIONS, cwd)),
        flags,
      ));
});

describe("a shell command", () => {
  for (const command of [
    "npm test | tee log.txt",
    "npm test 2>&1 | tail -20",
    "npm test |& cat",
    "npm test | grep -v warning",
    "npm test | grep ok | wc -l",
    "(npm test | head) && echo done",
    "# a comment\nnpm test |\n  sed s/a/b/",
    "bash -c 'npm test | tail'",
  ])
    it(`hides its exit code: ${JSON.stringify(command)}`, () => assert.ok(hidesExitCode(command)));

  for (const command of [
    "npm test || exit 1",
    "grep 'a|b' file",
    "curl -s localhost | grep -q ok",
    "cat out | sort | diff - expected",
    "cat out.json | jq -e .ok",
    "set -euo pipefail; npm test | tee log",
    'test "$(ls | wc -l)" = 3',
    "test $(ls | wc -l) = 3",
    "diff <(ls | sort) expected",
  ])
    it(`keeps its exit code: ${command}`, () => assert.ok(!hidesExitCode(command)));

  it("has words, whatever it is", () => {
    assert.deepEqual(splitShellWords(`sh 'my test.sh' "$X" t/*.js # no\nmake>log`), [
      "sh",
      "my test.sh",
      "$X",
      "t/*.js",
      "make",
      "log",
    ]);
    assert.deepEqual(splitShellWords("echo ${"), ["echo", "${"]);
  });
});
