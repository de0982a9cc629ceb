// The core, driven as src/pi/ drives it, with the clock in hand. A night passes here in milliseconds.
import assert from "node:assert/strict";
import { mergeGates } from "../../src/gates/configure.ts";
import { GATES } from "../../src/gates/list.ts";
import type { AgentAction } from "../../src/goal/agent-actions.ts";
import type { Input } from "../../src/goal/effects.ts";
import { apply, type BranchEvent } from "../../src/goal/fold.ts";
import { type Amounts, spentLimits, withAmounts } from "../../src/goal/limits.ts";
import { IDLE_LOOP, type Reminder, type Sender, type StepContext } from "../../src/goal/loop-state.ts";
import { decode, encode, FORMAT_VERSION } from "../../src/goal/migrate.ts";
import type { ProviderFailure } from "../../src/goal/outage.ts";
import { applyGateChanges, EMPTY_BRANCH, type GateConfigs, type GoalSpec } from "../../src/goal/state.ts";
import { findNextAlarm, listDueTopics, step, type Transition, wantsRun } from "../../src/goal/step.ts";
import { endsRun, findToolBlock } from "../../src/goal/tool-use.ts";
import type { UserCommand } from "../../src/goal/user-commands.ts";

export const HOUR = 3_600_000;
export const NO_CHANGES = { gates: {}, amounts: {} };
export const RESUME: UserCommand = { type: "resume", changes: NO_CHANGES };

/** Sound terms for each gate. */
export const EVERY_GATE = {
  protect: [{ globs: ["test"], digests: { "test/a": "" }, ignores: {}, coversFolders: true }],
  tests: { command: "npm test", isTyped: false, files: [], noWorse: false },
  checks: ["test"],
  metric: { command: "measure", direction: "minimize" },
  audit: {},
};

export function terms(amounts: Amounts = {}, gates: GateConfigs = {}): GoalSpec {
  return {
    objective: "Ship",
    checklist: [],
    gates: applyGateChanges({}, gates),
    limits: withAmounts({}, amounts),
    process: 1,
  };
}

/** A response: text, a tool call that is or is not progress, a goal tool's move, or a provider's error. */
export type Response =
  { text: string } | { progress: boolean | "variation" } | { move: AgentAction } | { failure: ProviderFailure };

const flags = (process: number, { gates = {}, amounts = {} } = {}) => ({
  process,
  amounts,
  addTo: (own: GateConfigs) => mergeGates(own, gates),
});

/** A claim on which the gates gave these results, each true for a pass. */
export function claimWith(passes: Record<string, boolean> = {}, more = {}) {
  const results = Object.fromEntries(Object.entries(passes).map(([id, passed]) => [id, { passed, summary: id }]));
  return { move: { type: "claim", evidence: "seen", place: "last", verdict: { proof: {}, results, ...more } } };
}

export class World {
  now = 0;
  policy = {
    progressInterval: 20,
    maxWaitMs: 6 * HOUR,
    lacksBaseline: () => false,
    confirm: false,
    defaults: {},
    flags: flags(1),
  };
  branch = EMPTY_BRANCH;
  loop = IDLE_LOOP;
  /** Each fact as it is read back from a session file. */
  entries: { fact: BranchEvent; at: number }[] = [];
  /** The request that awaits its response. */
  request: { isPastLimit: boolean; revision: number } | undefined;
  requests = 0;
  /** Turns that the goal took after a limit was spent. */
  overshoot = 0;
  reminders: Reminder[] = [];
  steering: Sender[] = [];
  effects = [];

  static withGoal(amounts?: Amounts, gates?: GateConfigs): World {
    const world = new World();
    world.user({ type: "start", spec: terms(amounts, gates), replace: false });
    return world;
  }

  get context(): StepContext {
    return { branch: this.branch, loop: this.loop, policy: this.policy, now: this.now };
  }

  get goal() {
    return this.branch.goal;
  }

  refold() {
    return this.entries.reduce((branch, { fact, at }) => apply(branch, fact, at), EMPTY_BRANCH);
  }

  user(control: UserCommand): Transition {
    const result = this.#dispatch({ user: control });
    this.#startIfWanted();
    return result;
  }

  message(from: "chat" | "extension"): void {
    this.steering.push(from);
    if (!this.request) this.#startRun();
  }

  /** Answer the open request, and go on to the next one or to the end of the run. */
  respond(response: Response, { compacts = false } = {}): Transition | undefined {
    assert.ok(this.request, "no request is open");
    const { isPastLimit, revision } = this.request;
    const failure = "failure" in response ? response.failure : undefined;
    const outcome = failure ? "failed" : "text" in response ? "text" : "calls";
    this.request = undefined;
    if (isPastLimit && !failure) this.overshoot++;
    this.#store({
      type: "work",
      spend: { tokens: 100, cost: 0.1 },
      turns: failure ? 0 : 1,
      endsExchange: outcome === "text",
    });

    const made = "move" in response ? response.move : undefined;
    const result = made && this.#dispatch({ agent: "verdict" in made ? { ...made, revision } : made });
    const isBlocked = findToolBlock(this.context, { kind: "work", isNested: false }) !== undefined;
    const worth = "progress" in response && !isBlocked && response.progress;
    const progress = worth === true ? "new" : worth || "none";
    const terminates = (made || isBlocked) && endsRun(this.context);
    if (progress !== "none") this.#dispatch({ pi: { type: "progressed", progress } });
    const reply = "text" in response ? response.text : undefined;
    this.#dispatch({ pi: failure ? { type: "turnFailed" } : { type: "turnEnded", progress, reply } });
    if (compacts) this.#store({ type: "compaction", spend: { tokens: 300, cost: 0.3 } });

    const goesOn = (outcome === "calls" && !terminates) || this.steering.length > 0;
    if (goesOn || this.#dispatch({ pi: { type: "runEnding", failure } }).hostAction === "continue") this.#startTurn();
    else this.#endRun();
    return result;
  }

  escape(): void {
    if (this.request) this.#endRun();
  }

  /** Let time pass. After `asleep` the timer is late, as on a laptop that was shut. */
  pass(ms: number, { asleep = false } = {}): void {
    const end = this.now + ms;
    for (
      let at = findNextAlarm(this.context), rings = 0;
      at !== undefined && at <= end;
      at = findNextAlarm(this.context)
    ) {
      assert.ok(++rings < 10, "the timer rings without end");
      this.now = asleep ? end : Math.max(this.now, at);
      if (this.#dispatch({ pi: { type: "alarm", isBusy: false } }).hostAction === "abort") this.#endRun();
      this.#startIfWanted();
    }
    this.now = end;
  }

  /** pi is killed, and reopened at an entry of the branch. */
  reopen(length = this.entries.length, given = {}): void {
    this.policy.flags = flags(this.policy.flags.process + 1, given);
    this.entries = this.entries.slice(0, length);
    this.branch = this.refold();
    this.loop = IDLE_LOOP;
    this.request = undefined;
    this.overshoot = 0;
    this.steering = [];
    this.#dispatch({ pi: { type: "opened" } });
  }

  /** Play the responses round and round, and sit out every wait, until nothing more happens. */
  playOut(responses: Response[], mostRequests = 2000): void {
    for (let turn = 0; this.request || findNextAlarm(this.context) !== undefined; ) {
      assert.ok(turn < mostRequests, "the goal never stops");
      if (this.request) this.respond(responses[turn++ % responses.length]);
      else this.pass(Math.max(0, findNextAlarm(this.context) - this.now));
    }
  }

  #store(fact: BranchEvent, isOurs = false): void {
    const stored = JSON.parse(JSON.stringify(fact));
    const read = isOurs ? decode(encode(fact), GATES, this.goal) : stored;
    this.entries.push({ fact: read, at: this.now });
    this.branch = apply(this.branch, isOurs ? { v: FORMAT_VERSION, ...fact } : fact, this.now);
    if (["start", "advance", "stop", "complete", "clear"].includes(fact.type))
      this.steering = this.steering.map((from) => (from === "chat" ? "oldSteering" : from));
    if (!["start", "advance", "resume", "configure"].includes(fact.type)) return;
    this.overshoot = 0;
    if (this.request) this.request.isPastLimit = false;
  }

  #dispatch(input: Input): Transition {
    const result = step(this.context, input);
    this.loop = result.loop;
    for (const event of result.events) this.#store(event, true);
    this.reminders.push(...(result.reminders ?? []));
    this.effects.push(...result.effects);
    const mayGoOn =
      this.goal?.status === "active" ||
      (this.goal?.status === "budgetLimited" && this.loop.closing?.stage === "wrapUp");
    if (result.hostAction === "continue") assert.ok(mayGoOn, `a ${this.goal?.status} goal asked for a continuation`);
    return result;
  }

  #startIfWanted(): void {
    if (!wantsRun(this.context)) return;
    this.#dispatch({ pi: { type: "runRequested" } });
    this.#startRun();
  }

  #startRun(): void {
    this.#dispatch({ pi: { type: "runStarted" } });
    this.#startTurn();
  }

  #startTurn(): void {
    const from = this.steering.shift();
    if (this.#dispatch({ pi: { type: "turnStarted", messagePending: from !== undefined } }).hostAction === "abort") {
      this.#endRun();
      return;
    }
    const topics = listDueTopics(this.context);
    if (topics.length) this.#store({ type: "told", topics, revision: this.branch.revision });
    if (from) this.#store({ type: "work", spend: { tokens: 0, cost: 0 }, turns: 0, endsExchange: true });
    if (from) this.#dispatch({ pi: { type: "message", from } });
    const isPastLimit = this.goal?.billing === true && spentLimits(this.goal, this.now).length > 0;
    this.request = { isPastLimit: isPastLimit && !from && !this.loop.asked, revision: this.branch.revision };
    this.requests++;
  }

  #endRun(): void {
    this.request = undefined;
    this.steering = [];
    this.#dispatch({ pi: { type: "runEnded" } });
    this.#startIfWanted();
  }
}
