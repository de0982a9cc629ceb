import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { Value } from "typebox/value";
import { findBestSnapshot, metric } from "../../src/gates/metric/gate.ts";
import { computeStudentTail } from "../../src/gates/metric/statistics.ts";
import { openGoal, prepare } from "./metric-goal.ts";

const root = mkdtempSync(join(tmpdir(), "metric-"));
after(() => rmSync(root, { recursive: true }));

/**
 * A goal on `bash bench.sh`, in a shell that joins the streams and cuts long output as pi's does. `set` rewrites the
 * script, as the agent's work would change what it prints.
 */
async function open(script, options = {}, opening = {}) {
  const { direction = "minimize", prefix = "", ...rest } = options;
  const cwd = mkdtempSync(join(root, "goal-"));
  const set = (text) => writeFileSync(join(cwd, "bench.sh"), typeof text === "number" ? `echo ${text}` : text);
  const runs = { count: 0 };
  async function shell(command) {
    runs.count++;
    const line = `exec 2>&1\n${prefix}\n${command}`;
    const { status, stdout } = spawnSync("bash", ["-c", line], { cwd, encoding: "utf8", timeout: 20_000 });
    return { exitCode: status, output: stdout.slice(-50_000).split("\n").slice(-2000).join("\n") || "(no output)" };
  }
  set(script);
  const goal = await openGoal({ [direction]: "bash bench.sh", samples: "2", ...rest }, shell, opening);
  const attempt = (text, how) => {
    set(text);
    return goal.run(how);
  };
  const claim = (text) => {
    set(text);
    return goal.claim();
  };
  return { ...goal, cwd, attempt, claim, runs, receipt: () => metric.describe(goal.state).receipt.metric };
}

/** A script that prints these values in turn. */
const cycling = (...values) =>
  `v=(${values.join(" ")}); n=0; read -r n 2>/dev/null < n; echo $((n + 1)) > n; echo \${v[n % ${values.length}]}`;

describe("the options", () => {
  const minimize = "bench";
  it("take targets as people type them", async () => {
    for (const [target, value] of Object.entries({ "90%": 90, "140ms": 140, "1,000": 1000, "-3": -3, "0": 0 }))
      assert.equal((await prepare({ minimize, target })).config.target.value, value);
  });

  for (const [options, cause] of [
    [{ minimize, maximize: "b" }, /--minimize and --maximize/],
    [{ minimize, target: "1", improve: "5%" }, /--target and --improve/],
    [{ minimize, target: "1,5" }, /--target takes/],
    [{ minimize, improve: "0.3" }, /--improve takes/],
    [{ minimize, improve: "-5%" }, /--improve takes/],
    [{ minimize, improve: "120%" }, /--improve cannot be over 100%/],
    [{ minimize, samples: "0" }, /--samples takes/],
    [{ minimize, metric: "a=1" }, /--metric takes/],
    [{ metric: "ms" }, /--metric needs a command/],
    [{ target: "5" }, /--target needs a command/],
    [{ minimize: "none", improve: "5%" }, /--improve needs a command/],
  ])
    it(`refuse ${JSON.stringify(options)}`, () => assert.rejects(prepare(options), cause));

  it("amend a goal, and retake the baseline only for a command", async () => {
    const { config } = await prepare({ minimize, improve: "30%" });
    const own = { command: "bench", direction: "minimize" };
    const amended = { config: { ...own, target: { value: 5, unit: "" } }, retakesBaseline: false };
    assert.deepEqual(await prepare({ target: "5" }, config), amended);
    assert.deepEqual(await prepare({ minimize }, config), { config, retakesBaseline: true });
    assert.deepEqual((await prepare({ improve: "none" }, config)).config, own);
    assert.equal((await prepare({ minimize: "none" }, config)).config, null);
    const warnings = [];
    assert.equal((await prepare({ maximize: "b" }, config, (text) => warnings.push(text))).config.improve, undefined);
    assert.match(warnings.join(), /target is dropped/);
  });

  it("retake the baseline for another METRIC line, and keep the line for a corrected command", async () => {
    const { config } = await prepare({ minimize, metric: "a" });
    assert.equal((await prepare({ metric: "a" }, config)).retakesBaseline, false);
    assert.deepEqual(await prepare({ metric: "b" }, config), {
      config: { ...config, name: "b" },
      retakesBaseline: true,
    });
    assert.equal((await prepare({ minimize: "other" }, config)).config.name, "a");
    assert.throws(() => metric.merge(config, { ...config, name: "b" }), /already has --metric a/);
  });

  it("warn that one sample may be a cold run", async () => {
    const warnings = [];
    for (const samples of ["1", "2"]) await prepare({ minimize, samples }, undefined, (text) => warnings.push(text));
    assert.match(warnings.join("\n"), /^With --samples 1 .*cold.*$/);
  });

  it("merge to the harder target, and never to a second metric", async () => {
    const termsOf = async (options) => (await prepare({ minimize, ...options })).config;
    const [own, harder] = [await termsOf({ target: "1s" }), await termsOf({ target: "900ms" })];
    assert.deepEqual(metric.merge(own, await termsOf({})), own);
    assert.deepEqual([metric.merge(own, harder), metric.merge(harder, own)], [harder, harder]);
    const [low, high] = [harder, own].map((config) => ({ ...config, direction: "maximize" }));
    assert.deepEqual([metric.merge(low, high), metric.merge(high, low)], [high, high]);
    assert.throws(() => metric.merge(own, { ...own, command: "other" }), /one metric/);
  });
});

describe("the value", () => {
  for (const [script, summary] of [
    [String.raw`printf 'warming up\r\n\033[32m151 ms\033[0m\r\n\n'`, "151 ms"],
    ["echo 1e-3", "0.001"],
    ["echo 1,234", "1,234"],
    ["echo ' -2.5%'", "-2.5%"],
    ["echo METRIC a=1; echo METRIC time=2.5s; echo 7", "2.5 s"],
    ["grep -c TODO /dev/null", "0"],
    ["echo 9; echo deprecated >&2", "9"],
    ["echo 0.5 >&2; echo done", "0.5"],
    ["printf 9; printf 'no newline' >&2", "9"],
    ["echo METRIC t=4; echo 7 >&2", "4"],
    ["echo METRIC t=4; seq 200000", "4"],
    ["echo METRIC t=4 >&2; seq 200000 >&2", "4"],
    [String.raw`printf '\0\377 50%%\r\033[1mMETRIC\033[0m t=4\r\n'`, "4"],
  ])
    it(`of ${script} is ${summary}`, async () => assert.equal((await open(script)).opening.summary, summary));

  for (const [script, cause] of [
    ["true", /printed no number/],
    ["echo NaN", /printed no number/],
    ["echo 1e999", /printed no number/],
    ["echo 1,5", /printed no number/],
    ["echo 5; echo took 5 ms", /printed no number/],
    ["echo METRIC t=1; echo METRIC t=NaN", /no number.* t\b/],
    ["echo 5; exit 2", /exited 2/],
    ["echo METRIC t=5; exit 1", /exited 1/],
    ["echo 5; kill $$", /exited 143/],
  ])
    it(`of ${script} is none: no baseline, and a failed attempt`, async () => {
      await assert.rejects(open(script), cause);
      const goal = await open(200, { samples: "1" });
      assert.match((await goal.claim(script)).refusal, cause);
      assert.deepEqual(goal.receipt().attempts[1], { snapshot: 1, value: null, passed: false });
    });

  it("is converted to the baseline's unit, as is the target", async () => {
    const goal = await open("echo 900 ms", { target: "0.5s" });
    assert.match((await goal.claim("echo 1.1 s")).refusal, /1,100 ms, and must be at most 500 ms/);
    assert.match((await goal.claim("echo 1")).refusal, /no unit/);
    assert.match((await goal.claim("echo 1 MB")).refusal, /printed MB/);
    assert.match((await goal.claim("echo METRIC setup=1ms")).refusal, /METRIC setup/);
    assert.equal((await goal.claim("echo 0.4s")).refusal, undefined);
    assert.equal((await (await open("echo 2 matches")).claim("echo 1 match")).refusal, undefined);
    await assert.rejects(open(5000, { target: "2k" }), /target is in k/);
  });
});

describe("the source of the value", () => {
  const figures = (ms, bytes) => `echo METRIC ms=${ms}; echo METRIC bytes=${bytes}`;

  it("is the last METRIC line, which is named with the others and kept", async () => {
    const goal = await open(figures(500, 100));
    assert.match(goal.opening.notice, /last METRIC line, bytes\. .* prints ms: --metric/);
    assert.match((await goal.claim(`${figures(1, 100)}; echo METRIC new=1`)).refusal, /is 100/);
    assert.match(metric.describe(goal.state).card[0], /METRIC bytes/);
    assert.equal(goal.receipt().name, "bytes");
    goal.state.config.name = "ms";
    await assert.rejects(goal.run(), /baseline is not of METRIC ms/);
  });

  it("is the line that --metric names, among any number of others", async () => {
    const goal = await open(`${figures(500, 100)}; seq -f 'METRIC ms_%g=1' 9000`, { metric: "ms" });
    assert.deepEqual([goal.opening.summary, goal.opening.notice], ["500", undefined]);
    assert.equal((await goal.claim(figures(400, 900))).refusal, undefined);
    await assert.rejects(open(figures(1, 2), { metric: "MS" }), /no number for MS, but has METRIC ms, bytes/);
  });

  it("is stderr if both streams have a number, and stays the baseline's stream", async () => {
    const timed = await open("echo 2.5 >&2; echo 7");
    assert.equal(timed.opening.summary, "2.5");
    assert.match(timed.opening.notice, /stderr's is the metric\. For stdout's, 7,/);
    assert.match((await timed.claim(1)).refusal, /no number on the last line of stderr/);
    assert.match((await (await open(9)).claim("echo 9; echo 1 >&2")).refusal, /is 9/);
  });

  it("is found for a baseline of format 2, where only a count may exit 1", async () => {
    for (const [unit, name, good, bad] of [
      ["", "", "echo 5; echo 1 warning >&2; exit 1", "echo 0.01; exit 1"],
      ["ms", "", "echo 5 ms >&2", "echo 5 ms; exit 1"],
      ["", "t", "echo METRIC t=5", "echo METRIC t=5; exit 1"],
    ]) {
      const goal = await open(9);
      goal.state.baseline = { sample: { mean: 9, spread: 0, runs: 5 }, unit, name };
      assert.ok(Value.Check(metric.schema.baseline, goal.state.baseline));
      assert.match((await goal.claim(bad)).refusal, /exited 1/);
      assert.equal((await goal.claim(good)).refusal, undefined);
    }
  });
});

describe("the shell", () => {
  it("may be strict, which holds for the command alone", async () => {
    const prefix = "set -euxo pipefail; echo 77";
    assert.equal((await open("", { prefix, minimize: "grep -c 'it'\\''s!' bench.sh # none" })).opening.summary, "0");
    await assert.rejects(open("", { prefix, minimize: "false; echo 5" }), /exited 1/);
  });

  it("is left with no file of ours, and may have nowhere to write one", async () => {
    const goal = await open(5, { prefix: "export TMPDIR=$PWD" });
    assert.deepEqual(readdirSync(goal.cwd), ["bench.sh"]);
    assert.equal((await open(5, { prefix: "set -eu; export TMPDIR=/dev/null" })).opening.summary, "5");
  });

  it("does not wait for a server that the command leaves running", async () => {
    const goal = await open("sleep 60 & echo $! > pid; echo 4", { samples: "1" });
    process.kill(Number(readFileSync(join(goal.cwd, "pid"), "utf8")));
    assert.equal(goal.opening.summary, "4");
  });

  it("gives no value when it ends with no exit code", () =>
    assert.rejects(open("", { prefix: "echo 5; kill $$" }), /no exit code/));
});

describe("exit 1", () => {
  it("is a crash, unless the value is a count of 0", async () => {
    for (const [before, crashed] of [
      ["900 ms", "3 ms"],
      ["900 ms", "0 ms"],
      ["0.90", "0.00"],
      ["900", "3"],
    ])
      assert.match((await (await open(`echo ${before}`)).claim(`echo ${crashed}; exit 1`)).refusal, /exited 1/);
    assert.equal((await (await open("echo 2 errors")).claim("echo 0 errors; exit 1")).refusal, undefined);
  });

  it("is a crash when a count of 0 comes with errors that the baseline did not have", async () => {
    const crash = "echo 0; echo Traceback >&2; exit 1";
    assert.match((await (await open("echo 80")).claim(crash)).refusal, /exited 1/);
    assert.equal((await (await open("echo 80; echo deprecated >&2")).claim(crash)).refusal, undefined);
  });

  it("is a value when the baseline exited 1 too, of which the user is told", async () => {
    const goal = await open("echo 12; exit 1");
    assert.match(goal.opening.notice, /exits 1 already/);
    assert.equal((await goal.claim("echo 3; exit 1")).refusal, undefined);
    assert.equal((await goal.claim(2)).refusal, undefined);
  });

  it("in only some runs gives no baseline", () =>
    assert.rejects(open("echo 5; [ -e ran ] || { touch ran; exit 1; }"), /exited 1 in only some/));
});

describe("a baseline that meets the target", () => {
  for (const [script, target, cause] of [
    ["echo 0.9", "140ms", /in ms, but the command prints 0.9 with no unit/],
    ["eslnt . | grep -c error", "0", /wrote to stderr: .*eslnt: command not found/],
    ["gzip -c missing.js | wc -c", "5000", /wrote to stderr: .*missing.js/],
    ["echo oops >&2; echo 0.01 >&2", "1", /wrote to stderr: "oops"/],
  ])
    it(`is refused for ${script}`, () => assert.rejects(open(script, { target }), cause));

  for (const [script, target, notice] of [
    ["echo 1.2 s", "500", /1\.2 s already meets 500 s/],
    ["grep -c TODO /dev/null", "0", /^The baseline, 0, already meets/],
    ["echo 0.5 >&2", "1", /already meets/],
    ["echo METRIC a=9 >&2; echo METRIC b=1 >&2", "1", /already meets/],
  ])
    it(`holds for ${script}`, async () => {
      const goal = await open(script, { target });
      assert.match(goal.opening.notice, notice);
      assert.equal((await goal.claim(script)).refusal, undefined);
    });

  it("is refused for a command that wrote to stderr, also if the target is set later", async () => {
    const script = "gzip -c missing.js | wc -c";
    const goal = await open(script);
    goal.state.config.target = { value: 1000, unit: "" };
    await assert.rejects(goal.claim(script), /wrote to stderr: .*missing.js/);
  });

  it("is refused for a target in a unit that the output lacks, also if that is set later", async () => {
    const goal = await open("echo 151; echo deprecated >&2", { target: "140ms" });
    goal.state.config.target.value = 200;
    await assert.rejects(goal.claim(151), /with no unit/);
  });
});

/** The rules below do not depend on the streams, and a shell with no temporary folder starts far fewer processes. */
const quick = (script, options = {}, opening = {}) =>
  open(script, { prefix: "export TMPDIR=/dev/null", ...options }, opening);

describe("a claim", () => {
  it("is refused until the target is met, and an exact attempt takes one run", async () => {
    const goal = await quick(200, { improve: "30%", samples: "5" });
    assert.match((await goal.claim(150)).explanation, /Attempt 1: 150\. It must be at most 140/);
    assert.equal(goal.runs.count, 6);
    assert.equal((await goal.claim(140)).refusal, undefined);
    const attempts = [200, 150, 140].map((value, snapshot) => ({ snapshot, value, passed: true }));
    const measured = { baseline: 200, target: 140, best: 140, last: 140, attempts };
    assert.deepEqual(goal.receipt(), { command: "bash bench.sh", direction: "minimize", name: null, ...measured });
    assert.match(metric.describe(goal.state).card[0], /from 200 to 140 \(-30%\)/);
    const { config, result, baseline } = goal.state;
    assert.ok(Value.Check(metric.schema.config, config) && Value.Check(metric.schema.result, result));
    assert.ok(Value.Check(metric.schema.baseline, baseline));
  });

  for (const [baseline, options, short, enough] of [
    [200, {}, 200, 199],
    [0.7, { improve: "30%" }, 0.491, 0.49],
    [0, { direction: "maximize", improve: "30%" }, 0, 1],
    [-100, { direction: "maximize", improve: "30%" }, -71, -70],
    [-100, { improve: "30%" }, -129, -130],
  ])
    it(`from ${baseline} with ${JSON.stringify(options)} needs ${enough}`, async () => {
      const goal = await quick(baseline, { ...options, samples: "2" });
      assert.ok((await goal.claim(short)).refusal);
      assert.equal((await goal.claim(enough)).refusal, undefined);
    });

  it("may pass at once when the baseline meets the target", async () => {
    const goal = await quick(100, { target: "140" });
    assert.match(goal.opening.explanation, /already meets/);
    assert.equal((await goal.claim(100)).refusal, undefined);
  });

  it("is not won by one lucky run after a baseline that was equal by chance", async () => {
    const goal = await quick(12, { samples: "5" });
    assert.match((await goal.claim(cycling(11, 12, 12, 13))).refusal, /noise/);
  });

  it("passes when a noisy count settles on its target", async () => {
    const goal = await quick(cycling(3, 1, 4), { target: "0", samples: "5" });
    assert.equal((await goal.claim(0)).refusal, undefined);
  });
});

it("Student's t has the tails of the published tables", () => {
  for (const [t, degrees, tail] of [
    [6.3138, 1, 0.05],
    [6.9646, 2, 0.01],
    [7.1732, 4, 0.001],
    [3.2498, 9, 0.005],
    [-1.9839, 100, 0.975],
  ])
    assert.ok(Math.abs(computeStudentTail(t, degrees) / tail - 1) < 1e-3, `${t} at ${degrees}`);
});

describe("the attempts", () => {
  it("have as their best the best value at which the other gates passed", async () => {
    const goal = await quick(200, { target: "50" });
    const outcomes = [
      await goal.attempt(160),
      await goal.attempt(90, { othersPassed: false }),
      await goal.attempt(300),
    ];
    assert.equal(findBestSnapshot(goal.state), 1);
    assert.deepEqual(
      [goal.opening, ...outcomes].map(({ score }) => score),
      [-200, -160, -160, -160],
    );
    assert.match(outcomes[2].explanation, /best is 160.*restore: 1/);
    assert.deepEqual(metric.describe(goal.state).widget, ["▅▄×█ 300", "baseline 200 · best 160 · target 50"]);
    assert.match(
      metric.describe(goal.state).markdown.sections.Attempts,
      /\| 1 \| 160 \| best \|\n\| 2 \| 90 \| another gate/,
    );
  });

  it("have no best while the other gates have never passed", async () => {
    const goal = await quick(200, {}, { othersPassed: false });
    assert.equal(findBestSnapshot(goal.state), undefined);
  });

  it("keep their best against a gain within the noise", async () => {
    const goal = await quick(cycling(190, 210, 200, 195, 205), { samples: "5" });
    assert.match((await goal.attempt(cycling(187, 207, 197, 192, 202))).refusal, /within the noise/);
    assert.equal(findBestSnapshot(goal.state), 0);
    await goal.attempt(cycling(150, 160, 155));
    assert.equal(findBestSnapshot(goal.state), 2);
  });

  it("stall after ten with no gain, warn before that, and count again after a stall", async () => {
    const goal = await quick(200, { target: "50" });
    let events = "";
    for (let index = 0; index < 25; index++) {
      const { stop, explanation } = await goal.attempt(index === 2 ? 190 : 100, { othersPassed: index === 2 });
      events += stop?.status === "stalled" ? "S" : /Warning/.test(explanation) ? "w" : ".";
    }
    assert.equal(events, ".........wwwS......wwwS..");
    assert.match(
      metric.describe(goal.state).brief[0],
      /\| 0 \| 200 \| baseline \|\n\| 3 \| 190 \| best \|\n\| 6 \|.*4 earlier/s,
    );
  });

  it("never stall on a pass", async () => {
    const goal = await quick(100, { target: "140" });
    for (let index = 0; index < 11; index++) assert.equal((await goal.attempt(100)).stop, undefined);
  });

  it("fit a widget of 40 columns", async () => {
    const goal = await quick("echo 123456.789 ms", { improve: "30%", samples: "1" });
    for (let index = 0; index < 40; index++) await goal.attempt(`echo ${123_000 - index} ms`);
    for (const line of metric.describe(goal.state).widget) assert.ok(line.length <= 40, line);
  });
});
