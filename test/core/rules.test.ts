import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { apply } from "../../src/goal/fold.ts";
import { IDLE_LOOP } from "../../src/goal/loop-state.ts";
import { step } from "../../src/goal/step.ts";
import { claimWith, HOUR, NO_CHANGES, RESUME, terms, World } from "./world.ts";

const WORK = { progress: true };
const DONE = claimWith();
const waits = (ms) => ({ move: { type: "wait", reason: "build", ms } }) as const;
const fails = (kind, resetMs?) => ({ failure: { kind, message: "down", resetMs } });

/** The length of each wait, in seconds, when the model gives these responses over and over. */
function waitsOf(world: World, responses): number[] {
  world.playOut(responses);
  const events = world.entries.map(({ fact, at }) => ({ ...fact, at }));
  return events.filter(({ type }) => type === "wait").map(({ until, at }) => (until - at) / 1000);
}

describe("which controls fit which status", () => {
  const reach = {
    active: [],
    waiting: [waits(HOUR)],
    complete: [DONE],
    blocked: [{ text: "[GOAL BLOCKED: x]" }],
    stalled: Array(4).fill({ text: "Hmm." }),
    budgetLimited: Array(9).fill(WORK),
    paused: [fails("fatal")],
  };
  const stopped = ["blocked", "stalled", "budgetLimited", "paused"];
  const fits = [
    [{ type: "pause" }, ["active", "waiting"], "paused"],
    [{ type: "cancelWake" }, ["waiting"], "paused"],
    [RESUME, ["waiting", ...stopped], "active"],
    [{ type: "configure", changes: NO_CHANGES }, ["active", "waiting", ...stopped]],
    [{ type: "start", spec: terms(), replace: false }, ["complete"], "active"],
  ];
  for (const [control, allowed, becomes] of fits)
    it(control.type, () => {
      for (const [status, responses] of Object.entries(reach)) {
        const world = World.withGoal({ turns: 9 });
        for (const response of responses) world.respond(response);
        const { refusal } = world.user(control);
        if (allowed.includes(status)) assert.deepEqual([refusal, world.goal.status], [undefined, becomes ?? status]);
        else assert.deepEqual([refusal.includes(status), world.goal.status], [true, status]);
      }
    });
});

describe("waiting", () => {
  it("doubles without progress, and the eighth wait stalls", () => {
    const world = World.withGoal();
    assert.deepEqual(waitsOf(world, [waits(1)]), [5, 10, 20, 40, 80, 160, 320]);
    assert.equal(world.goal.status, "stalled");
  });

  it("does not double after progress, and is at most six hours", () => {
    assert.deepEqual(waitsOf(World.withGoal({ turns: 6 }), [waits(7000), WORK]), [7, 7, 7]);
    assert.equal(waitsOf(World.withGoal(), [waits(99 * HOUR)])[0], 6 * 3600);
  });
});

describe("an outage", () => {
  it("is retried after 3 s, then three times longer up to 10 minutes, for six hours", () => {
    const world = World.withGoal();
    assert.deepEqual(waitsOf(world, [fails("transient")]).slice(0, 7), [3, 9, 27, 81, 243, 600, 600]);
    assert.deepEqual([world.goal.status, world.goal.cause, world.goal.usage.turns], ["paused", "error", 0]);
    assert.ok(world.now > 5.8 * HOUR && world.now <= 6 * HOUR);
  });

  it("of the reviewer's does not count against a later one of the worker's", () => {
    const world = World.withGoal({}, { audit: {} });
    world.respond(claimWith({}, fails("transient")));
    world.pass(7 * HOUR);
    world.respond(WORK);
    world.respond(fails("transient"));
    assert.deepEqual([world.goal.status, world.goal.until - world.now], ["waiting", 3000]);
  });

  it("is none when a response is malformed, which is tried again four times", () => {
    const world = World.withGoal();
    world.policy.maxWaitMs = 0;
    assert.deepEqual(waitsOf(world, [fails("malformed")]), [1, 1, 1, 1]);
    assert.match(world.goal.reason, /5 times in a row/);
  });

  it("that ends past the longest wait pauses at once, and says when", () => {
    const world = World.withGoal();
    world.respond(fails("usageLimit", 7 * 24 * HOUR));
    assert.match(world.goal.reason, /it resets at Jan 0[78] \d\d:\d\d/);
  });

  it("is a new one after any response", () => {
    assert.deepEqual(waitsOf(World.withGoal({ turns: 3 }), [fails("transient"), WORK]), [3, 3, 3]);
  });

  for (const [resetMs, first] of [
    [2 * HOUR, 7200],
    [undefined, 900],
    [0, 3],
    [7 * HOUR, undefined],
  ])
    it(`with a usage limit that resets in ${resetMs} ms waits ${first} s`, () => {
      assert.equal(waitsOf(World.withGoal(), [fails("usageLimit", resetMs)])[0], first);
    });
});

describe("limits", () => {
  it("count time while active or waiting, and not while paused or dead", () => {
    const world = World.withGoal();
    world.pass(1000);
    world.respond(waits(5000));
    world.pass(5000);
    world.escape();
    world.pass(HOUR);
    world.user(RESUME);
    world.pass(2000);
    world.respond(WORK);
    world.now += HOUR;
    world.reopen();
    assert.equal(world.goal.usage.time, 8000);
  });

  it("count the time up to an orderly shutdown", () => {
    const world = World.withGoal();
    world.pass(6000);
    const [event] = step(world.context, { pi: { type: "closed" } }).events;
    assert.equal(apply(world.branch, event, world.now).goal.usage.time, 6000);
  });

  it("are granted again by a resume, unless it names a new total", () => {
    const world = World.withGoal({ turns: 3, cost: 50 });
    world.playOut([WORK]);
    world.user(RESUME);
    assert.deepEqual([world.goal.limits.turns.max, world.goal.limits.cost.max], [7, 50]);
    world.playOut([WORK]);
    const resumeTo = (turns) => world.user({ ...RESUME, changes: { gates: {}, amounts: { turns } } });
    assert.match(resumeTo(5).refusal, /already spent/);
    resumeTo(20);
    assert.equal(world.goal.limits.turns.max, 20);
  });

  it("cut short a wrap-up that outlasts the time limit by a tenth", () => {
    const world = World.withGoal({ time: HOUR });
    world.pass(HOUR + 359_000);
    assert.deepEqual([world.goal.status, world.requests, Boolean(world.request)], ["budgetLimited", 2, true]);
    world.pass(1000);
    assert.equal(world.request, undefined);
  });
});

it("gives up on a run that pi never starts, but not while pi is compacting", () => {
  const context = { ...World.withGoal().context, loop: { ...IDLE_LOOP, phase: "starting", giveUpAt: 0 } };
  const events = (isBusy) => step(context, { pi: { type: "alarm", isBusy } }).events.map(({ status }) => status);
  assert.deepEqual([events(true), events(false)], [[], ["paused"]]);
});

it("still guards a run in which the agent paused the goal to do something else for the user", () => {
  for (const [limits, sideTask, requests] of [
    [{ turns: 6 }, WORK, 7],
    [{}, { progress: false }, 14],
  ]) {
    const world = World.withGoal(limits);
    world.message("chat");
    world.respond(WORK);
    world.respond({ move: { type: "agentPause", reason: "asked" } });
    world.playOut([sideTask]);
    assert.deepEqual([world.goal.status, world.requests], ["paused", requests]);
  }
});

it("moves the queue only when a goal completes", () => {
  const world = World.withGoal();
  world.user({ type: "enqueue", spec: { ...terms(), objective: "Next" } });
  world.playOut([{ text: "Hmm." }]);
  assert.equal(world.goal.objective, "Ship");
  world.user(RESUME);
  world.respond(DONE);
  world.respond({ text: "Summary." });
  assert.deepEqual([world.goal.objective, world.goal.status, world.branch.queue], ["Next", "active", []]);
});
