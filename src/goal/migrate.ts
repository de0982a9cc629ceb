// Between what a goal stores and what the code works with. No other file knows which format a goal was stored in.
//
// Programs read our entries from pi's stream, so each format only adds to the one before, and every field keeps its place.
// In an entry, but not in an event:
// - a goal lists every gate, with null or [] for one that it lacks;
// - the plan stands among the gates;
// - the result of --protect is under the key "changed".
import type { TSchema } from "typebox";
import { Compile, type Validator } from "typebox/compile";
import { Check } from "typebox/value";
import { EVENT, type GoalEvent } from "./events.ts";
import { type GateConfigs, type Goal, gateIds, summarizeOpenTasks } from "./state.ts";

export const FORMAT_VERSION = 4;

/** What is needed of a gate to check its stored parts. */
export interface GateSchemas {
  id: string;
  schema: { config: TSchema; result: TSchema; baseline?: TSchema };
}

export interface Unreadable {
  type: "unreadable";
  reason: string;
}

type Fields = Record<string, unknown>;

const ABSENT_GATES: Fields = { tests: null, checks: [], protect: [], plan: null, metric: null, audit: null };

const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isAbsent = (config: unknown): boolean => config === null || (Array.isArray(config) && config.length === 0);

/** The data to store for an event. */
export function encode(event: GoalEvent): Fields {
  const entry: Fields = { v: FORMAT_VERSION, ...event };
  if ("terms" in event) {
    const { plan = null, gates, ...terms } = event.terms;
    entry.terms = { ...terms, gates: { ...ABSENT_GATES, ...encodeGates(gates), plan } };
  }
  if (event.type === "configure") {
    entry.gates = { ...encodeGates(event.gates), plan: event.plan };
    entry.plan = undefined;
  }
  if ("proof" in event) {
    const { protect, ...proof } = event.proof;
    entry.proof = { ...proof, changed: protect, plan: event.openTasks };
    const plan = event.openTasks && { passed: true, summary: summarizeOpenTasks(event.openTasks) };
    entry.results = { ...event.results, plan };
    entry.openTasks = undefined;
  }
  return dropUndefined(entry);
}

function encodeGates(gates: GateConfigs): Fields {
  return Object.fromEntries(Object.entries(gates).map(([id, config]) => [id, config ?? ABSENT_GATES[id] ?? null]));
}

/** pi keeps an entry in memory as it is given, and it must read the same there as from the file. */
const dropUndefined = (entry: Fields): Fields => JSON.parse(JSON.stringify(entry));

/** The event in a stored entry, or why it cannot be used. `goal` is the goal as of the entry before. */
export function decode(entry: unknown, gates: GateSchemas[], goal?: Goal): GoalEvent | Unreadable {
  const unreadable = (why: string): Unreadable => ({
    type: "unreadable",
    reason: `a goal entry in this session ${why}`,
  });
  if (!isObject(entry) || typeof entry.v !== "number") return unreadable("is unreadable");
  const version = entry.v;
  if (version > FORMAT_VERSION) return unreadable(`is from a newer pi-goalpost (format ${version})`);
  const event = upgrade(entry, goal);
  const isSound = Number.isInteger(version) && version >= 1 && isEvent(event) && hasSoundGates(event, version, gates);
  return isSound ? event : unreadable("is unreadable");
}

/** The entry has not been checked yet, so a part with the wrong shape is left for the schema to refuse. */
function upgrade(entry: Fields, goal: Goal | undefined): Fields {
  const event = { ...entry };
  if (isObject(entry.terms) && isObject(entry.terms.gates)) {
    const { plan, ...gates } = entry.terms.gates;
    const present = Object.entries(gates).filter(([, config]) => !isAbsent(config));
    const terms: Fields = { ...entry.terms, gates: upgradeGates(Object.fromEntries(present)), plan: plan ?? undefined };
    // Up to format 3, a goal ran no hooks and made its commits from all the files as they were.
    if (entry.terms.branch && entry.terms.runsHooks === undefined) terms.commitsEverything = true;
    event.terms = terms;
  }
  if (isObject(entry.gates)) {
    const { plan, ...gates } = entry.gates;
    const changes = Object.entries(gates).map(([id, config]) => [id, isAbsent(config) ? null : config]);
    event.gates = upgradeGates(Object.fromEntries(changes));
    if (plan === null) event.plan = null;
  }
  if (isObject(entry.proof)) {
    const { changed, plan, ...proof } = entry.proof;
    event.proof = changed === undefined ? proof : { ...proof, protect: changed };
    // A plan's result is `true` where nothing is known of its file, as always in format 2.
    if (plan !== true) event.openTasks = plan;
    // Format 1 has no summaries.
    event.results ??= {};
  }
  if (isObject(event.results)) {
    const { plan: _plan, ...results } = event.results;
    event.results = results;
  }
  // A snapshot of format 2 has no branch, and no mark for changes that were not the agent's. But the snapshot that a
  // resume took at once holds what the user did while the goal was stopped.
  if (entry.type === "snapshot" && entry.branch === undefined) {
    const before = goal?.log.at(-1);
    event.isOutside = before?.event.type === "resume" && before.turn === goal?.usage.turns;
  }
  return event;
}

/** In format 1 a wildcard of --protect matched only files. Such a set must select no more now, or old files would count as new. */
function upgradeGates(gates: Fields): Fields {
  if (!Array.isArray(gates.protect)) return gates;
  return { ...gates, protect: gates.protect.map((set) => (isObject(set) ? { coversFolders: false, ...set } : set)) };
}

/**
 * The tests gate's baseline, from the text that the snapshot store keeps. Up to format 3 a suite error had the status
 * "broken", the survey was called `facts`, and two fields could be missing.
 */
export function decodeTestsBaseline(text: string): unknown {
  const { facts, results, ...record } = JSON.parse(text);
  const upgradeResult = (result: Fields): Fields =>
    result.status === "broken" ? { ...result, status: "suiteError" } : result;
  return { exitCode: 0, writtenAs: {}, survey: facts, ...record, results: results.map(upgradeResult) };
}

const validators = new Map<unknown, Validator | undefined>();

/** A long session has thousands of events, so each meets only the schema of its own type, compiled at first need. */
function isEvent(event: Fields): event is GoalEvent {
  if (!validators.has(event.type)) {
    const schema = EVENT.anyOf.find(({ properties }) => properties.type.const === event.type);
    validators.set(event.type, schema && Compile(schema));
  }
  return validators.get(event.type)?.Check(event) ?? false;
}

function hasSoundGates(event: GoalEvent, version: number, gates: GateSchemas[]): boolean {
  let configs: GateConfigs = {};
  if ("terms" in event) configs = event.terms.gates;
  if ("gates" in event) configs = event.gates;
  const results = "proof" in event ? event.proof : {};
  const baselines = event.type === "run" ? (event.baselines ?? {}) : {};
  // Format 1 had a fixed set of gates. From format 2 on, an unknown one is a later release's, and refuses every claim.
  if (version === 1 && gateIds(configs).some((id) => !gates.some((gate) => gate.id === id))) return false;

  const fits = (schema: TSchema | undefined, value: unknown): boolean =>
    value === undefined || !schema || Check(schema, value);
  return gates.every(
    ({ id, schema }) =>
      fits(schema.config, configs[id] ?? undefined) &&
      fits(schema.result, results[id]) &&
      fits(schema.baseline, baselines[id]),
  );
}
