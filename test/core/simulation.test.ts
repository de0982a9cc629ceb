// Random nights. For a longer search: npm run simulate -- --runs 50000 --seed 7
import assert from "node:assert/strict";
import { it } from "node:test";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { isRunning } from "../../src/goal/state.ts";
import { nextAlarm } from "../../src/goal/step.ts";
import { HOUR, terms, World } from "./world.ts";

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
const gates = some({ checks: oneOf([], ["test"]), audit: oneOf(null, {}) });
const anyTerms = fc.tuple(amounts, gates).map(([limits, gated]) => terms(limits, gated));
const changes = fc.record({ gates, amounts });
const failure = fc.record({
  kind: oneOf("transient", "transient", "usageLimit", "fatal"),
  message: fc.constant("down"),
  resetMs: oneOf(undefined, 0, HOUR),
});

const control = fc.oneof(
  kind("start", { terms: anyTerms, replace: fc.boolean() }),
  kind("enqueue", { terms: anyTerms }),
  { weight: 4, arbitrary: kind("resume", { changes }) },
  kind("configure", { changes }),
  kind("edit", { objective: oneOf("Other"), revision: fc.nat(3) }),
  oneOf("pause", "clear", "clearQueue", "cancelWake", "declineResume").map((type) => ({ type })),
);

/** Whatever the gates might report, short of a pass for the check `test`. */
const failing = fc.record({
  refusal: oneOf(undefined, "no"),
  failure: fc.option(failure, { nil: undefined, freq: 2 }),
  proof: some({
    changed: oneOf([], ["a"]),
    checks: oneOf(
      [],
      [{ command: "test", exitCode: 1 }],
      [{ command: "test", exitCode: null }],
      [{ command: "true", exitCode: 0 }],
    ),
    audit: fc.record({ model: oneOf("m"), approved: fc.boolean(), findings: oneOf("") }),
  }),
});
const passing = {
  proof: { checks: [{ command: "test", exitCode: 0 }], audit: { model: "m", approved: true, findings: "" } },
};

const fruitless = fc.oneof(
  { weight: 3, arbitrary: oneOf({ text: "Hmm." }, { progress: false }, { text: "[GOAL COMPLETE]" }) },
  fc.record({ failure }),
  fc.record({ move: kind("wait", { reason: oneOf("build"), ms: oneOf(1, 60_000, 99 * HOUR) }) }),
  fc.record({ move: kind("claim", { evidence: oneOf("", "seen"), judgement: failing }) }),
  fc.record({ move: fc.oneof(kind("agentResume"), kind("tick", { done: oneOf({}), reopened: oneOf([]) })) }),
);
const unproven = fc.oneof(
  { weight: 5, arbitrary: fruitless },
  { weight: 5, arbitrary: oneOf({ progress: true }) },
  oneOf({ text: "Seen.\n[GOAL COMPLETE]" }, { text: "[GOAL BLOCKED: stuck]" }),
  fc.record({ move: kind("create", { terms: anyTerms, replace: fc.boolean() }) }),
  fc.record({ move: fc.oneof(kind("block", { reason: oneOf("x") }), kind("agentPause", { reason: oneOf("x") })) }),
);
const response = fc.oneof(
  { weight: 12, arbitrary: unproven },
  oneOf({ move: { type: "claim", evidence: "seen", judgement: passing } }),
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
    world.reopen(Math.max(0, world.branch.length - action.back), { amounts: action.amounts });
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
        assert.deepEqual(stored(world.ledger), stored(world.refold()), "the live state is not the fold of the branch");
        assert.notEqual(world.refold().goal?.cause, "damage", "an event was stored that cannot be read back");
        if (world.goal?.status === "active") assert.ok(world.request, "an active goal is idle");
        if (world.goal?.status === "waiting") assert.notEqual(nextAlarm(world.scene), undefined, "a wait has no end");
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
  const property = fc.property(amounts, night(fc.oneof(responds(unproven), ...outside)), (limits, actions) => {
    const world = World.withGoal(limits, { checks: ["test"], audit: {} });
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
