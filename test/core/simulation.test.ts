// Random nights. For a longer search: npm run simulate -- --runs 50000 --seed 7
import assert from "node:assert/strict";
import { it } from "node:test";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { isRunning } from "../../src/goal/state.ts";
import { findNextAlarm } from "../../src/goal/step.ts";
import { claimWith, EVERY_GATE, HOUR, terms, World } from "./world.ts";

const { values } = parseArgs({
  options: { runs: { type: "string", default: "1000" }, seed: { type: "string", default: "1" } },
});
const search = { numRuns: Number(values.runs), seed: Number(values.seed) };

const kind = (type: string, fields = {}) =>
  fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true });
const oneOf = fc.constantFrom;
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const amounts = some({
  turns: oneOf(null, 1, 3, 10),
  tokens: oneOf(null, 250, 2000),
  cost: oneOf(null, 0.3, 1),
  time: oneOf(null, 4000, HOUR),
});
const IDS = Object.keys(EVERY_GATE);
const forEachGate = (make) => Object.fromEntries(IDS.map((id) => [id, make(id)]));
const gates = some(forEachGate((id) => oneOf(null, EVERY_GATE[id])));
const anyTerms = fc.tuple(amounts, gates).map(([limits, gated]) => terms(limits, gated));
const changes = fc.record({ gates, amounts });
const failure = fc.record({
  kind: oneOf("transient", "transient", "usageLimit", "fatal"),
  message: fc.constant("down"),
  resetMs: oneOf(undefined, 0, HOUR),
});

const control = fc.oneof(
  kind("start", { spec: anyTerms, replace: fc.boolean() }),
  kind("enqueue", { spec: anyTerms }),
  { weight: 4, arbitrary: kind("resume", { changes }) },
  kind("configure", { changes }),
  kind("edit", { objective: oneOf("Other"), revision: fc.nat(3) }),
  oneOf("pause", "clear", "clearQueue", "cancelWake", "declineResume").map((type) => ({ type })),
);

const mishaps = some({
  refusal: oneOf("no"),
  failure,
  stop: oneOf({ status: "blocked", reason: "enough" }),
});
const place = oneOf("last", "last", "afterWork", "early");
const claims = (results, more = mishaps) =>
  fc
    .tuple(results, more, oneOf("seen", "seen", ""), place)
    .map(([passes, mishap, evidence, place]) => ({ move: { ...claimWith(passes, mishap).move, evidence, place } }));
/** Each gate passes, fails or is not reached. */
const anyResults = some(forEachGate(() => fc.boolean()));
/** Every gate passes but this one, which fails or is not reached. */
const allBut = (id) =>
  some({ [id]: oneOf(false) }).map((own) => ({
    ...Object.fromEntries(IDS.filter((other) => other !== id).map((other) => [other, true])),
    ...own,
  }));

const fruitless = fc.oneof(
  {
    weight: 3,
    arbitrary: oneOf({ text: "Hmm." }, { progress: false }, { progress: "variation" }, { text: "[GOAL COMPLETE]" }),
  },
  fc.record({ failure }),
  fc.record({ move: kind("wait", { reason: oneOf("build"), ms: oneOf(1, 60_000, 99 * HOUR) }) }),
  claims(oneOf({})),
  oneOf({ move: { ...claimWith(forEachGate(() => true)).move, type: "runGates" } }),
  fc.record({
    move: fc.oneof(
      kind("agentResume", { isApproved: fc.boolean() }),
      kind("tick", { done: oneOf({}), reopened: oneOf([]) }),
    ),
  }),
);
const unproven = fc.oneof(
  { weight: 5, arbitrary: fruitless },
  { weight: 5, arbitrary: oneOf({ progress: true }) },
  oneOf({ text: "Seen.\n[GOAL COMPLETE]" }, { text: "[GOAL BLOCKED: stuck]" }),
  fc.record({ move: kind("create", { spec: anyTerms, replace: fc.boolean(), isApproved: fc.boolean() }) }),
  fc.record({ move: fc.oneof(kind("block", { reason: oneOf("x") }), kind("agentPause", { reason: oneOf("x") })) }),
);
const response = fc.oneof(
  { weight: 12, arbitrary: unproven },
  claims(anyResults),
  oneOf(claimWith(forEachGate(() => true))),
);

const outside = [
  kind("pass", { ms: oneOf(-HOUR, 1000, 5000, HOUR, 9 * HOUR), asleep: fc.boolean() }),
  kind("message", { from: oneOf("extension") }),
];
const responds = (arbitrary) => ({
  weight: 12,
  arbitrary: kind("respond", { response: arbitrary, compacts: oneOf(false, false, false, true) }),
});
const anything = fc.oneof(
  responds(response),
  { weight: 4, arbitrary: kind("user", { control }) },
  ...outside,
  fc.oneof(
    kind("message", { from: oneOf("chat") }),
    kind("escape"),
    kind("reopen", { back: oneOf(0, 0, 1, 2, 7), amounts }),
  ),
);

function act(world: World, action): void {
  if (action.type === "user") world.user(action.control);
  if (action.type === "respond" && world.request) world.respond(action.response, action);
  if (action.type === "message") world.message(action.from);
  if (action.type === "escape") world.escape();
  if (action.type === "reopen")
    world.reopen(Math.max(0, world.entries.length - action.back), { amounts: action.amounts });
  // A timer that is due rings before anything else happens.
  world.pass(action.ms ?? 0, action);
}

const stored = (value) => JSON.parse(JSON.stringify(value));
const night = (arbitrary) => fc.array(arbitrary, { maxLength: 80, size: "max" });

it("keeps its invariants after every step of any night, and a model that makes no progress stops", () => {
  const property = fc.property(
    amounts,
    night(anything),
    fc.array(fruitless, { minLength: 1 }),
    (limits, actions, rut) => {
      const world = World.withGoal(limits);
      for (const action of actions) {
        act(world, action);
        assert.deepEqual(stored(world.branch), stored(world.refold()), "the live state is not the fold of the branch");
        assert.notEqual(world.refold().goal?.cause, "damage", "an event was stored that cannot be read back");
        if (world.goal?.status === "active") assert.ok(world.request, "an active goal is idle");
        if (world.goal?.status === "waiting")
          assert.notEqual(findNextAlarm(world.context), undefined, "a wait has no end");
        assert.ok(world.overshoot <= 1, "a limit was passed by more than the wrap-up");
      }
      // A run that answers the user after the goal has stopped is an ordinary chat, which is not ours to end.
      if (!isRunning(world.goal) || world.steering.includes("chat")) return;
      world.playOut(rut);
      assert.ok(!isRunning(world.goal));
    },
  );
  return fc.assert(property, search);
});

it("lets no sequence of the agent's moves complete a goal whose gate fails, or change its terms", () => {
  const nights = oneOf(...IDS).chain((id) =>
    night(fc.oneof(responds(fc.oneof(unproven, claims(allBut(id)), claims(allBut(id), oneOf({})))), ...outside)),
  );
  const property = fc.property(amounts, nights, (limits, actions) => {
    const world = World.withGoal(limits, EVERY_GATE);
    const agreed = ({ objective, gates, limits }) => ({ objective, gates, limits });
    const before = agreed(world.goal);
    for (const action of actions) {
      act(world, action);
      assert.notEqual(world.goal.status, "complete");
      assert.deepEqual(agreed(world.goal), before);
    }
  });
  return fc.assert(property, search);
});
