import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { mockClock } from "../harness/clock.ts";
import { eventually } from "../harness/eventually.ts";
import { assertStatus, Lab, PRICES, writeFiles } from "../harness/lab.ts";
import { block, claim, hang, shell, use, wait, work } from "../harness/replies.ts";

const endless = (_, nth) => work(nth);
const newsLike = (lab, pattern) => lab.requests.flatMap(({ news }, index) => (pattern.test(news) ? [index + 1] : []));

describe("the stall guard", () => {
  it("stops after three continuations without progress, and warns once", async () => {
    await using lab = await Lab.open({ worker: (_, nth) => `Thought number ${nth}.` });
    assertStatus(await lab.run("/goal Ship"), "stalled");
    assert.deepEqual([lab.requests.length, newsLike(lab, /Warning.*"waiting"/)], [4, [4]]);
  });

  for (const [what, reply] of [
    ["the same command", shell("echo no; false")],
    ["a tool that does not exist", use("nonesuch")],
    ["invalid arguments", use("update_goal", { status: "done" })],
    ["reading the goal", use("get_goal")],
  ])
    it(`stops one endless run of ${what}`, async () => {
      await using lab = await Lab.open({ worker: () => reply });
      assertStatus(await lab.run("/goal Ship"), "stalled");
      assert.ok(lab.requests.length <= 14, `${lab.requests.length} requests`);
      assert.equal(newsLike(lab, /Warning/).length, 1);
    });

  it("lets a long run go on, and restates the goal every N turns", async () => {
    const worker = (_, nth) => (nth < 30 ? shell("echo x >> log; wc -l log") : nth === 30 ? claim : "Done.");
    await using lab = await Lab.open({ worker, settings: { goal: { progressInterval: 10 } } });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.deepEqual(newsLike(lab, /Continue the goal/), [11, 21]);
  });
});

describe("limits", () => {
  for (const [prompt, flags, settings] of [
    ["/goal --max-turns 10 Ship", [], {}],
    ["/goal Ship", ["--goal-max-tokens", "1.1k"], {}],
    ["/goal Ship", [], { goal: { maxCost: "$0.003" } }],
  ])
    it(`end one endless run with a note at 80% and one wrap-up: ${prompt} ${flags} ${JSON.stringify(settings)}`, async () => {
      await using lab = await Lab.open({ worker: endless, settings });
      assertStatus(await lab.run(prompt, ...flags), "budgetLimited");
      assert.deepEqual(
        [newsLike(lab, /has (2 turns|220 tokens|\$0\.0006) left of/), newsLike(lab, /last turn/), lab.requests.length],
        [[9], [11], 11],
      );
      assert.deepEqual([lab.read("work-10"), lab.read("work-11")], ["done\n", undefined]);
      assertStatus(await lab.run("/goal resume", "--continue"), "budgetLimited");
      assert.equal(lab.requests.length, 22);
    });

  it("count cache reads as cost and not as tokens", async () => {
    const usage = { input: 10, output: 20, cacheWrite: 300, cacheRead: 4000 };
    await using lab = await Lab.open({ worker: [{ say: "Seen.\n[GOAL COMPLETE]", usage }] });
    await lab.run("/goal Ship");
    const cost = Object.entries(usage).reduce((sum, [kind, tokens]) => sum + tokens * PRICES[kind], 0) / 1e6;
    assert.deepEqual([lab.receipt.tokens, lab.receipt.costUsd], [330, cost]);
  });

  it("end the run even when another extension asks for more", async () => {
    await using lab = await Lab.open({
      companion: ["always-continues"],
      worker: [work(1), "Half.", "Out of turns.", work(2)],
    });
    const run = await lab.run("/goal --max-turns 2 Ship");
    assert.deepEqual([run.status, run.reply, lab.requests.length], ["budgetLimited", "Out of turns.", 3]);
  });

  it("can be raised while a claim is at the gates", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    const pi = await lab.session();
    await pi.type("/goal --check 'touch started; until test -f go; do sleep 0.05; done' Ship");
    await eventually(() => lab.read("started") === "");
    await pi.type("/goal --max-cost 20");
    writeFiles(lab.project, { go: "" });
    await pi.reach("complete");
  });

  it("warn when the model has no prices", async () => {
    await using lab = await Lab.open({ worker: [claim], model: { cost: undefined } });
    assert.match((await lab.run("/goal --max-cost 5 Ship")).warnings, /has no prices/);
  });

  for (const [when, worker] of [
    ["on the last turn", [work(1), claim]],
    ["in the wrap-up", [work(1), "Half.", claim]],
  ])
    it(`let a claim count ${when}`, async () => {
      await using lab = await Lab.open({ worker });
      assertStatus(await lab.run("/goal --max-turns 2 --check true Ship"), "complete");
      assert.ok(lab.requests.length <= 4);
    });

  for (const [during, first, hasBegun] of [
    ["a tool call", shell("touch begun; sleep 600"), (lab) => lab.read("begun") === ""],
    ["a wait", wait(600), (lab) => lab.receipt.status === "waiting"],
    ["a response", hang, () => true],
  ])
    it(`hold the time during ${during}`, async () => {
      using clock = mockClock();
      await using lab = await Lab.open({ worker: [first, "Out of time."] });
      const running = lab.run("/goal --max-time 5m Ship");
      await lab.request(1);
      await eventually(() => hasBegun(lab));
      clock.skip(300_000);
      const run = await running;
      assertStatus(run, "budgetLimited");
      assert.deepEqual([run.reply, newsLike(lab, /time limit is spent/)], ["Out of time.", [2]]);
    });
});

describe("waiting", () => {
  it("ends on another extension's message, in print mode too", async () => {
    await using lab = await Lab.open({ companion: ["announces"], worker: [wait(600), claim] });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.requests[1].news, /The build is ready/);
  });

  it("ends when the clock has passed its deadline, though timers stood still as in a machine's sleep", async () => {
    using clock = mockClock();
    await using lab = await Lab.open({ worker: [wait(3600), claim] });
    const pi = await lab.session("--goal", "Ship");
    await pi.reach("waiting");
    const { now } = Date;
    Date.now = () => now() + 3_600_000;
    clock.skip(10_000);
    await pi.reach("complete");
  });

  it("says until when, and ends on the user's message with no second wake", async () => {
    using clock = mockClock();
    await using lab = await Lab.open({ worker: [wait(60), block("x")] });
    const pi = await lab.session();
    await pi.type("/goal Ship");
    await pi.reach("waiting");
    assert.match(pi.footer, /^goal: waiting until .*\d\d:\d\d/);
    await pi.type("it is done");
    await pi.reach("blocked");
    clock.skip(60_000);
    await pi.idle();
    assert.equal(lab.requests.length, 3);
  });
});

describe("provider errors", () => {
  const busy = { fail: [503, "Service Unavailable"] };

  it("are sat out when transient, and use up no turn", async () => {
    using clock = mockClock({ speed: 0 });
    await using lab = await Lab.open({ worker: [work(1), busy, claim] });
    const pi = await lab.session("--goal", "Ship");
    await pi.reach("waiting");
    assert.match(pi.cards, /waiting 3s/);
    clock.skip(2900);
    await pi.idle();
    assert.equal(lab.requests.length, 2);
    clock.skip(100);
    await pi.reach("complete");
    assert.equal(lab.receipt.turns, 3);
  });

  it("wait as long as Retry-After says, however the error is worded", async () => {
    await using lab = await Lab.open({ worker: [{ fail: [429, "billing quota", { "retry-after": "600" }] }] });
    const pi = await lab.session("--goal", "Ship");
    await pi.reach("waiting");
    assert.match(pi.notices(), /waiting 10m/);
  });

  it("pause the goal past --goal-max-wait", async () => {
    await using lab = await Lab.open({ worker: () => busy });
    assertStatus(await lab.run("/goal Ship", "--goal-max-wait", "0"), "paused");
    assert.match(lab.receipt.reason, /503.*--goal-max-wait/);
    assert.equal(lab.requests.length, 1);
  });

  it("schedule a resume for a usage limit, which the user can cancel", async () => {
    await using lab = await Lab.open({ worker: [{ fail: [429, "Usage limit reached. Try again in ~95 min."] }] });
    const pi = await lab.session();
    await pi.type("/goal Ship");
    await pi.reach("waiting");
    assert.match(pi.notices(), /waiting 1h35m/);
    await pi.type("/goal resume cancel");
    await pi.reach("paused");
    assert.equal(lab.requests.length, 1);
  });

  it("pause the goal when the user cancels pi's retry", async () => {
    await using lab = await Lab.open({ settings: { retry: { baseDelayMs: 60_000 } }, worker: [busy] });
    const pi = await lab.session("--goal", "Ship");
    await eventually(() => pi.lines.some(({ type }) => type === "auto_retry_start"));
    pi.agent.abortRetry();
    await pi.reach("paused");
  });

  it("leave pi's own retries alone", async () => {
    const settings = { retry: { maxRetries: 2, baseDelayMs: 1 } };
    await using lab = await Lab.open({ settings, worker: [busy, busy, claim] });
    const run = await lab.run("/goal Ship");
    assertStatus(run, "complete");
    assert.doesNotMatch(run.cards, /waiting/);
  });
});
