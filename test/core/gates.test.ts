import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { GATES } from "../../src/gates/list.ts";
import { decode } from "../../src/goal/migrate.ts";
import { buildGoal } from "../../src/goal/state.ts";
import { toExitCode } from "../../src/report/exit-code.ts";
import { claimWith, EVERY_GATE, terms, World } from "./world.ts";

const passes = Object.fromEntries(Object.keys(EVERY_GATE).map((id) => [id, true]));

function after(response, gates = EVERY_GATE) {
  const world = World.withGoal({}, gates);
  world.respond(response);
  return [world.goal.status, world.entries.findLast(({ fact }) => fact.type === "refuse")?.fact.reason];
}

describe("a claim", () => {
  it("is tried here with every gate that there is", () => {
    assert.deepEqual(Object.keys(EVERY_GATE).sort(), GATES.map(({ id }) => id).sort());
  });

  it("completes the goal on a pass from each of its gates", () => {
    assert.deepEqual(after(claimWith(passes)), ["complete", undefined]);
  });

  for (const id of Object.keys(EVERY_GATE))
    it(`is refused when only ${id} fails or gives no result, even with no refusal stated`, () => {
      const { [id]: _, ...others } = passes;
      for (const results of [others, { ...others, [id]: false }])
        assert.deepEqual(after(claimWith(results)), ["active", `the gate "${id}" gave no pass`]);
    });

  it("is refused by a gate that this release does not know", () => {
    assert.deepEqual(after(claimWith(), { later: { on: true } }), ["active", 'the gate "later" gave no pass']);
  });

  it("is refused when calls follow it or it has no evidence, whatever the gates say", () => {
    const { move } = claimWith(passes);
    assert.deepEqual(after({ move: { ...move, place: "early" } }), ["active", "it was not the last tool call"]);
    assert.deepEqual(after({ move: { ...move, evidence: " " } }), ["active", "it gave no evidence"]);
  });

  it("in a wrap-up is refused when the work beside it did not run", () => {
    const world = World.withGoal({ turns: 1 });
    world.respond({ progress: true });
    world.respond({ move: { ...claimWith().move, place: "afterWork" } });
    assert.equal(world.goal.log.at(-1).event.reason, "the work beside it was not run");
  });

  it("by marker is refused by any gate", () => {
    for (const [id, gate] of Object.entries(EVERY_GATE))
      assert.deepEqual(after({ text: "Seen.\n[GOAL COMPLETE]" }, { [id]: gate }), [
        "active",
        "a goal with gates is completed only through update_goal",
      ]);
  });
});

it("does not let the agent replace a goal without the user's approval", () => {
  for (const [isApproved, objective] of [
    [false, "Ship"],
    [true, "Easier"],
  ]) {
    const world = World.withGoal();
    world.message("chat");
    world.respond({ progress: true });
    world.respond({ move: { type: "create", spec: { ...terms(), objective: "Easier" }, replace: true, isApproved } });
    assert.equal(world.goal.objective, objective);
  }
});

it("cannot read a stored gate or proof whose form is wrong", () => {
  const read = (event) => decode({ v: 2, ...event }, GATES).type;
  assert.equal(read({ type: "configure", gates: { checks: ["true"] }, limits: {} }), "configure");
  assert.equal(read({ type: "configure", gates: { checks: "true" }, limits: {} }), "unreadable");
  assert.equal(read({ type: "refuse", reason: "", proof: { audit: "yes" } }), "unreadable");
});

it("gives exit code 0 for a complete goal alone", () => {
  const codes = { complete: 0, active: 1, waiting: 1, blocked: 3, budgetLimited: 4, stalled: 5, paused: 6 };
  for (const [status, code] of Object.entries(codes))
    assert.equal(toExitCode({ ...buildGoal(terms(), 0), status }), code, status);
});
