// What the core asks for when a goal ends, and how its events are stored.
import assert from "node:assert/strict";
import { it } from "node:test";
import { GATES } from "../../src/gates/list.ts";
import { decode, encode } from "../../src/goal/migrate.ts";
import { step } from "../../src/goal/step.ts";
import { claimWith, EVERY_GATE, terms, World } from "./world.ts";

const PLAN = { path: "PLAN.md", locators: [] };
const types = (effects) => effects.map(({ type }) => type);

function started(more = {}, amounts = {}) {
  const world = new World();
  Object.assign(world.policy, { notifies: true, onStop: "true" });
  world.user({ type: "start", spec: { ...terms(amounts), ...more }, replace: false });
  world.effects.length = 0;
  return world;
}

it("commits before a completion is stored, and calls the user only after the model's last word", () => {
  const world = started({ branch: { name: "fix", remote: "origin" } });
  const claim = { ...claimWith({}, { snapshot: 2 }).move, revision: world.branch.revision };
  const [commit, ...others] = step(world.context, { agent: claim }).preparations;
  assert.deepEqual([commit.type, commit.run.snapshot, others], ["commit", 2, []]);
  world.respond({ move: claim });
  assert.deepEqual(types(world.effects.splice(0)), ["writeReceipts", "snapshot"]);
  world.respond({ text: "Done." });
  assert.deepEqual(types(world.effects), ["writeReceipts", "notify", "runOnStop"]);
});

it("goes back to the best attempt at a limit, after a last snapshot and before the receipt", () => {
  const world = started({ plan: PLAN }, { turns: 1 });
  world.respond({ progress: true });
  world.effects.length = 0;
  world.respond({ text: "Out of turns." });
  assert.deepEqual(types(world.effects), [
    "snapshot",
    "restoreBest",
    "checkPlan",
    "writeReceipts",
    "notify",
    "runOnStop",
  ]);
});

it("does not call a user who paused the goal themselves", () => {
  const world = started();
  world.user({ type: "pause" });
  world.respond({ text: "Paused." });
  assert.deepEqual([...new Set(types(world.effects))].sort(), ["snapshot", "writeReceipts"]);
});

it("refuses the marker of a goal with a plan", () => {
  const world = started({ plan: PLAN });
  world.respond({ text: "Seen.\n[GOAL COMPLETE]" });
  assert.equal(world.goal.status, "active");
});

it("stores the plan among the gates and every absent gate too, as readers of the stream expect", () => {
  const spec = { ...terms({}, { audit: EVERY_GATE.audit }), plan: PLAN };
  const entry = encode({ type: "start", terms: spec, by: "user" });
  assert.deepEqual(entry.terms.gates, { tests: null, checks: [], protect: [], plan: PLAN, metric: null, audit: {} });
  assert.deepEqual(decode(entry, GATES).terms, spec);
});

it("stores a run's results under their public keys", () => {
  const found = { proof: { protect: ["a"] }, results: {}, openTasks: { count: 0, lines: [] } };
  const entry = encode({ type: "run", ...found });
  assert.deepEqual([entry.proof, entry.results.plan.passed], [{ changed: ["a"], plan: found.openTasks }, true]);
  const { proof, results, openTasks } = decode(entry, GATES);
  assert.deepEqual({ proof, results, openTasks }, found);
});
