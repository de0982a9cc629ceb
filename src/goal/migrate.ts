// From a stored entry to its event.
import type { TSchema } from "typebox";
import { Compile, type Validator } from "typebox/compile";
import { Check } from "typebox/value";
import { EVENT, FORMAT_VERSION, type GoalEvent } from "./events.ts";
import { type GateConfigs, gateIds, type Proof } from "./state.ts";

/** The forms in which one gate is stored. */
export interface GateForms {
  id: string;
  stored: { config: TSchema; result: TSchema; proofKey: string };
  baseline: { stored: TSchema } | null;
}

const validators = new Map<unknown, Validator | undefined>();

/** A long session has thousands of events, so each meets only the schema of its own type, compiled at first need. */
function isEvent(data: unknown): data is GoalEvent {
  const { type } = data as { type?: unknown };
  if (!validators.has(type)) {
    const schema = EVENT.anyOf.find(({ properties }) => properties.type.const === type);
    validators.set(type, schema && Compile(schema));
  }
  return validators.get(type)?.Check(data) ?? false;
}

function hasSoundGates(event: GoalEvent, version: number, forms: GateForms[]): boolean {
  const gates: GateConfigs = "terms" in event ? event.terms.gates : "gates" in event ? event.gates : {};
  const proof: Proof = "proof" in event ? event.proof : {};
  const baselines = (event.type === "run" && event.baselines) || {};
  const isSoundGate = (id: string): boolean => {
    const form = forms.find((known) => known.id === id);
    // Format 1 had a fixed set of gates. From format 2 on, an unknown one is a later release's, and refuses every claim.
    return form ? Check(form.stored.config, gates[id]) : version > 1;
  };
  return (
    gateIds(gates).every(isSoundGate) &&
    forms.every(({ id, baseline }) => !baseline || !(id in baselines) || Check(baseline.stored, baselines[id])) &&
    forms.every(({ stored }) => proof[stored.proofKey] === undefined || Check(stored.result, proof[stored.proofKey]))
  );
}

/** The event in a stored entry, or why it cannot be used. */
export function decode(data: unknown, forms: GateForms[]): GoalEvent | { type: "unreadable"; reason: string } {
  const version = (data as { v?: unknown } | null | undefined)?.v;
  const isKnown = typeof version === "number" && Number.isInteger(version) && version >= 1 && version <= FORMAT_VERSION;
  if (isKnown && isEvent(data) && hasSoundGates(data, version, forms)) return data;
  const isNewer = typeof version === "number" && version > FORMAT_VERSION;
  const reason = isNewer ? `is from a newer pi-goalpost (format ${version})` : "is unreadable";
  return { type: "unreadable", reason: `a goal entry in this session ${reason}` };
}
