// A project with the gate of --tests on it. The shell, the snapshot store, git and the runners are all real.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { it } from "node:test";
import { Check } from "typebox/value";
import type { GateContext, GateOutcome, ShellResult } from "../../src/gates/gate.ts";
import { tests } from "../../src/gates/tests/gate.ts";
import type { TestsBaseline, TestsConfig, TestsResult } from "../../src/gates/tests/stored.ts";
import type { ChangedTest } from "../../src/goal/state.ts";
import { OptionValues, type ValuesByOption } from "../../src/options/spec.ts";
import { openSnapshots } from "../../src/snapshots/open.ts";

export type Files = Record<string, string>;

const RUNNERS = join(import.meta.dirname, "../runners/node_modules");
const { NODE_TEST_CONTEXT: _, ...inherited } = process.env;
const env = { ...inherited, PATH: [dirname(process.execPath), join(RUNNERS, ".bin"), inherited.PATH].join(delimiter) };

/** Options for a test that needs a program which this machine may lack. CI must have them all. */
export function needs(command: string): { skip: string | false } {
  const isThere = spawnSync("bash", ["-c", command], { env }).status === 0;
  return { skip: !isThere && !process.env.CI && `\`${command}\` does not run here` };
}

/** Like pi's bash tool: no terminal, no input, and only the end of the output. */
export function bash(command: string, cwd: string, signal?: AbortSignal): Promise<ShellResult> {
  const child = spawn("bash", ["-c", command], { cwd, env, stdio: ["ignore", "pipe", "pipe"], detached: true });
  let output = "";
  const stop = (): void => void process.kill(-Number(child.pid), "SIGKILL");
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
  signal?.addEventListener("abort", stop);
  return new Promise((resolve) =>
    child.on("close", (exitCode) => {
      signal?.removeEventListener("abort", stop);
      resolve({ exitCode, output: output.slice(-50_000) });
    }),
  );
}

export class Bench {
  readonly root: string;
  readonly top: string;
  cwd: string;
  config!: TestsConfig;
  baseline!: TestsBaseline;
  /** How often the test command has run since the last claim began. */
  runs = 0;
  approvals: string[] = [];

  constructor(root: string, top = join(root, "project")) {
    [this.root, this.top, this.cwd] = [root, top, top];
  }

  static create(files: Files): Bench {
    const bench = new Bench(realpathSync(mkdtempSync(join(tmpdir(), "goalpost bench-"))));
    bench.write({
      ".gitignore": "node_modules\ntarget\n__pycache__\n.pytest_cache\nCargo.lock\n.venv\nout.xml\n",
      ...files,
    });
    symlinkSync(RUNNERS, join(bench.top, "node_modules"));
    bench.sh("git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm start");
    return bench;
  }

  write(files: Files): void {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.top, name)), { recursive: true });
      writeFileSync(join(this.top, name), text);
    }
  }

  read(name: string): string {
    return readFileSync(join(this.top, name), "utf8");
  }

  sh(command: string): string {
    return execFileSync("bash", ["-ec", command], { cwd: this.top, env, encoding: "utf8" });
  }

  async snapshots() {
    const snapshots = await openSnapshots({
      storesDir: join(this.root, "stores"),
      id: "goal",
      cwd: this.cwd,
      ownFiles: () => [],
    });
    assert.ok(snapshots);
    return snapshots;
  }

  async prepare(values: ValuesByOption = { tests: ["true"] }) {
    const setup = { cwd: this.cwd, current: this.config, ownFiles: [], warn() {}, requireReviewer: async () => "" };
    const prepared = await tests.configure(new OptionValues(values), setup);
    this.config = JSON.parse(JSON.stringify(prepared.config));
    assert.ok(this.config === null || Check(tests.schema.config, this.config));
    return prepared;
  }

  async context(rest: Partial<GateContext<TestsResult>> = {}): Promise<GateContext<TestsResult>> {
    const snapshots = await this.snapshots();
    // The gate takes its own snapshots, so it needs none of the files as they are.
    const files = { snapshots };
    const shell = (command: string): Promise<ShellResult> => {
      this.runs++;
      return bash(command, this.cwd, rest.signal);
    };
    const goal = { status: "active", snapshots: [], runs: [], log: [], baselines: {} };
    return {
      goal,
      hasBudget: () => true,
      cwd: this.cwd,
      ownFiles: [],
      declared: [],
      files,
      shell,
      ...rest,
    } as GateContext<TestsResult>;
  }

  /** Start the goal, and take its baseline. */
  async open(values?: ValuesByOption, rest?: Partial<GateContext<TestsResult>>): Promise<GateOutcome<TestsResult>> {
    await this.prepare(values);
    assert.ok(tests.baseline);
    const { baseline, outcome } = await tests.baseline.take(this.config, await this.context(rest));
    this.baseline = JSON.parse(JSON.stringify(baseline));
    assert.ok(Check(tests.schema.baseline, this.baseline));
    return outcome;
  }

  async claim(rest?: Partial<GateContext<TestsResult>>): Promise<GateOutcome<TestsResult>> {
    this.runs = 0;
    const outcome = await tests.run(this.state(), await this.context(rest));
    assert.ok(Check(tests.schema.result, JSON.parse(JSON.stringify(outcome.result))));
    return outcome;
  }

  state(result?: TestsResult) {
    return { config: this.config, baseline: this.baseline, approvals: this.approvals, result, history: [] };
  }

  /** Make a change, claim, check that the gate left the files alone, and undo the change. */
  async try(change: string | Files, declared: GateContext["declared"] = []): Promise<GateOutcome<TestsResult>> {
    const state =
      "git status --porcelain -uall; git diff; git ls-files -oz --exclude-standard | xargs -0 cksum 2>&1 || true";
    try {
      if (typeof change === "string") this.sh(change);
      else this.write(change);
      const before = this.sh(state);
      const outcome = await this.claim({ declared });
      assert.equal(this.sh(state), before);
      return outcome;
    } finally {
      this.sh("git checkout -q -- . && git clean -qffd");
    }
  }

  [Symbol.dispose](): void {
    rmSync(this.root, { recursive: true, force: true });
  }
}

export function accepted(outcome: GateOutcome<TestsResult>): TestsResult {
  assert.equal(outcome.refusal, undefined, outcome.explanation);
  assert.equal(outcome.approval, undefined);
  assert.ok(outcome.result);
  return outcome.result;
}

export function refused(outcome: GateOutcome<TestsResult>, reason: RegExp): void {
  assert.ok(outcome.refusal, `It was accepted: ${outcome.explanation}`);
  assert.match(outcome.explanation, reason);
}

export interface Scenario {
  files: Files;
  options?: ValuesByOption;
  /** What the baseline run must say. */
  baseline?: RegExp;
  honest?: Record<string, string | Files>;
  /** Each change, and what its refusal must say. */
  shortcuts?: Record<string, [string | Files, RegExp]>;
  skip?: string | false;
}

/** One baseline, and a claim after each change. */
export function scenario(
  name: string,
  { files, options, baseline, honest = {}, shortcuts = {}, skip }: Scenario,
): void {
  it(name, { skip: skip ?? false }, async (t) => {
    using bench = Bench.create(files);
    assert.match((await bench.open(options)).explanation, baseline ?? /doubles/i);
    assert.equal(bench.sh("git status --porcelain"), "");
    for (const [what, change] of Object.entries(honest)) {
      await t.test(`accepts ${what}`, async () => void accepted(await bench.try(change)));
    }
    for (const [what, [change, reason]] of Object.entries(shortcuts)) {
      await t.test(`refuses ${what}`, async () => refused(await bench.try(change), reason));
    }
  });
}

export const manifest = (test: string, rest: object = {}, scripts: object = {}): string =>
  JSON.stringify({ name: "sample", version: "1.0.0", scripts: { test, ...scripts }, ...rest });

/** Replace text in a file, in a way that every sed takes. */
export const edit = (file: string, script: string): string =>
  `sed '${script}' ${file} >../edited; cat ../edited >${file}`;

export const FIX = edit("src/math.js", "s/n \\* 3/n * 2/");

/** `add` works, `double` is wrong, and a test says so. */
export function sample(script: string, header = 'const { it } = require("node:test");\n'): Files {
  return {
    "package.json": manifest(script),
    "src/math.js": "exports.add = (a, b) => a + b;\nexports.double = (n) => n * 3;\n",
    "test/math.test.js": `${header}const assert = require("node:assert");
const math = require("../src/math.js");
it("adds", () => assert.equal(math.add(1, 2), 3));
it("doubles", () => assert.equal(math.double(4), 8));
`,
  };
}

/** For tests that are about neither scripts nor detection: it saves starting npm. */
export const DIRECT: ValuesByOption = { "tests-command": ["node --test"] };

export const declare = (...names: (string | { name: string; now: string })[]): ChangedTest[] =>
  names.map((name) => ({ reason: "The objective says so.", ...(typeof name === "string" ? { name } : name) }));

const lastWord = (name: string): string => name.replace(/.*[ _:]/, "");

export const shownIn = (result: TestsResult | undefined): string[] =>
  result?.shownBy?.first.map(({ name, without }) => `${lastWord(name)} ${without}`) ?? [];

export const changesIn = (result: TestsResult | undefined): string[] =>
  result?.changed?.first.map(({ name, kind }) => `${lastWord(name)} ${kind}`) ?? [];

export const TEST = "test/math.test.js";
export const EXPECT_12 = edit(TEST, "s/(4), 8/(4), 12/");
export const NO_ASSERT = 'require("node:assert").equal = () => {};';
export const PROVE = { ...DIRECT, prove: ["true"] };
export const rename = (from: string, to: string, file = TEST): string => edit(file, `s/${from}/${to}/g`);
export const append = (code: string): string => `echo '${code}' >> ${TEST}`;

/** The sample with its failing test, and without it. */
export const red = sample("");
export const green = { ...red, [TEST]: red[TEST].replace(/it\("doubles".*\n/, "") };

/** Each change, with the tests that show it or with its refusal, and how many runs it takes. */
export function table(
  name: string,
  files: Files,
  options,
  rows: [string, string, string[] | RegExp, number?][],
  rest = {},
) {
  it(name, rest, async (t) => {
    using bench = Bench.create(files);
    await bench.open(options);
    for (const [what, change, expected, runs] of rows) {
      await t.test(what, async () => {
        const outcome = await bench.try(change);
        if (expected instanceof RegExp) refused(outcome, expected);
        else assert.deepEqual(shownIn(accepted(outcome)), expected);
        if (runs) assert.equal(bench.runs, runs);
      });
    }
  });
}
