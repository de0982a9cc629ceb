import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { CallHistory } from "../../src/goal/call-history.ts";
import { claimWith, terms, World } from "./world.ts";

const bash = (output, command = "make", isError = false) => ({
  tool: "bash",
  kind: "other",
  args: { command },
  output,
  isError,
});
const file = (kind, args, output = "", isError = false) => ({ tool: kind, kind, args, output, isError });

function worthOfLast(...calls) {
  const history = new CallHistory();
  return calls.map((call) => (call === "compaction" ? history.compacted() : history.record(call))).at(-1);
}

describe("a call is", () => {
  for (const [worth, when, ...calls] of [
    ["none", "it is the same again", bash("a"), bash("a")],
    ["none", "only its arguments' order differs", file("read", { a: 1, b: 2 }), file("read", { b: 2, a: 1 })],
    ["none", "it is an edit that failed", file("write", { path: "a" }, "no match", true)],
    ["variation", "only numbers differ", bash("1 failed in 0.52s"), bash("1 failed in  11.03s")],
    ["variation", "only an id differs", bash("job 9f3a-77c0 failed"), bash("job e1b2-04dd failed")],
    ["variation", "only a temporary path differs", bash("/tmp/tmp.AbCdEf/x: no"), bash("/tmp/tmp.zYxWvU/x: no")],
    [
      "variation",
      "it fails alike in other words",
      bash("no", "# again\nmake", true),
      bash("no", "# once more\nmake", true),
    ],
    ["variation", "a file that it read before has other numbers", file("read", {}, "1"), file("read", {}, "2")],
    ["variation", "it is repeated after a compaction", bash("a"), "compaction", bash("a")],
    ["new", "it says something else", bash("parse failed"), bash("print failed")],
    ["new", "it is another quiet command", bash("", "touch a"), bash("", "touch b")],
    ["new", "it reads the next page of numbers", file("read", { offset: 1 }, "1"), file("read", { offset: 2 }, "2")],
    ["new", "it writes other numbers", file("write", { content: "1" }), file("write", { content: "2" })],
  ])
    it(`${worth} when ${when}`, () => assert.equal(worthOfLast(...calls), worth));
});

const REFUSED = claimWith({}, { refusal: "no" });
const scoring = (score) => claimWith({}, { refusal: "no", results: { checks: { passed: false, summary: "", score } } });

function outcome(world: World, responses) {
  world.playOut(responses);
  return [world.goal.status, world.goal.usage.turns];
}

describe("a goal", () => {
  it("goes on variations for 30 turns, and then has its 12 quiet ones and a last word", () => {
    assert.deepEqual(outcome(World.withGoal(), [{ progress: "variation" }]), ["stalled", 43]);
  });

  it("stalls after eight refusals, unless there is progress between them", () => {
    assert.deepEqual(outcome(World.withGoal(), [REFUSED]), ["stalled", 9]);
    assert.equal(outcome(World.withGoal({ turns: 60 }), [REFUSED, { progress: true }])[0], "budgetLimited");
  });

  it("takes a gate's better result for progress, but not one that it has had", () => {
    const rising = Array.from({ length: 30 }, (_, score) => scoring(score));
    assert.equal(outcome(World.withGoal({ turns: 25 }), rising)[0], "budgetLimited");
    assert.equal(outcome(World.withGoal({ turns: 25 }), [scoring(1), scoring(2)])[0], "stalled");
  });

  it("does not take checking one item over and over for progress", () => {
    const world = new World();
    world.user({ type: "start", spec: { ...terms(), checklist: [{ id: "a", description: "A", criteria: "" }] } });
    const ticks = [
      { done: { a: "seen" }, reopened: [] },
      { done: {}, reopened: ["a"] },
    ];
    assert.equal(
      outcome(
        world,
        ticks.map((tick) => ({ move: { type: "tick", ...tick } })),
      )[0],
      "stalled",
    );
  });
});
