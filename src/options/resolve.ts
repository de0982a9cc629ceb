// Which value of an option applies when several places give one. No other file decides that.
//
// The higher place wins:
//
//   1. the /goal line, or the arguments of the agent's create_goal
//   2. the --goal-… flags
//   3. the goal's files, where the one of --file is above a plan
//   4. pi's settings
//
// These exceptions keep a gate from being lost:
//
//   - A list, such as --check, adds to the list of a file. The agent's list adds to that of the settings too, whereas the
//     user's replaces it. `none` replaces any list.
//   - The flags' gates are configured once, when the process starts, and are merged into each goal (goal/flags.ts). So
//     a goal's options never include the flags' lists, and the line cannot turn off a gate of the flags.
//   - --no-tests, --tests and --prove are one choice, which the highest place makes. The agent only adds to it.
//   - A gate that is turned off takes no options from the flags or the settings.
//   - A goal that exists has read its files and the settings already, and does not read them again.
import type { GoalSpec } from "../goal/state.ts";
import { isNone } from "./amounts.ts";
import { type Preferences, readPreferences } from "./preferences.ts";
import { type GateOptions, type OptionSpecs, OptionValues, type ValuesByOption } from "./spec.ts";

/** What each place says. A place that is left out says nothing. */
export interface OptionSources {
  line?: OptionValues | undefined;
  /** The line is the agent's, and not the user's. */
  isFromAgent?: boolean;
  flags?: OptionValues | undefined;
  files?: OptionValues | undefined;
  settings?: OptionValues | undefined;
}

const NOTHING = new OptionValues();

/** Whether these values include any option of the gate. */
export function namesGate(gate: GateOptions, values: OptionValues): boolean {
  return Object.keys(gate.options).some((name) => values.has(name));
}

/** A gate is off with its --no-… switch, if its first option is `none` or false, or if one of its commands is `none`. */
export function turnsGateOff(gate: GateOptions, values: OptionValues): boolean {
  if (values.isOn(`no-${gate.id}`)) return true;
  return Object.entries(gate.options).some(([name, spec], index) => {
    if (index > 0 && spec.value !== "CMD") return false;
    return spec.value ? values.saysNone(name) : values.isOn(name) === false;
  });
}

const dropChoice = (gate: GateOptions, values: OptionValues): OptionValues =>
  values.only((name) => !gate.choice?.includes(name));

/** `lower` without an "off" that would undo what `upper` asks of the gate. */
function dropOverruledOff(gate: GateOptions, upper: OptionValues, lower: OptionValues): OptionValues {
  const isAsked = Object.entries(gate.options).some(([name, spec]) =>
    spec.value ? upper.has(name) && !upper.saysNone(name) : upper.isOn(name),
  );
  return isAsked && turnsGateOff(gate, lower) ? dropChoice(gate, lower) : lower;
}

/** `lower` without its choice, if `upper` makes one. */
function dropOverruled(gate: GateOptions, upper: OptionValues, lower: OptionValues): OptionValues {
  if (!gate.choice) return lower;
  const hasChosen = turnsGateOff(gate, upper) || gate.choice.some((name) => upper.isOn(name));
  return hasChosen ? dropChoice(gate, lower) : dropOverruledOff(gate, upper, lower);
}

function selectGate(gate: GateOptions, values: OptionValues): OptionValues {
  return values.only((name) => name in gate.options);
}

function dropLists(gate: GateOptions, values: OptionValues): OptionValues {
  return values.only((name) => !gate.options[name]?.repeats);
}

/** The options of `upper`, and those of `lower` that it lacks. Where both give a list, the two are joined. */
export function joinOptions(specs: OptionSpecs, upper: OptionValues, lower: OptionValues): OptionValues {
  const lists: ValuesByOption = {};
  for (const [name, values] of Object.entries(upper.values)) {
    if (!values || !specs[name]?.repeats || upper.saysNone(name)) continue;
    const inherited = (lower.values[name] ?? []).filter((value) => !isNone(value));
    lists[name] = [...inherited, ...values];
  }
  return upper.with(lists).over(lower);
}

/** Fill in the options of one gate from `defaults`, unless the gate is turned off. */
function addDefaults(gate: GateOptions, values: OptionValues, defaults: OptionValues): OptionValues {
  return turnsGateOff(gate, values) ? values : values.over(selectGate(gate, dropOverruled(gate, values, defaults)));
}

function resolveGate(gate: GateOptions, sources: OptionSources): OptionValues {
  const { line = NOTHING, flags = NOTHING, files = NOTHING, settings = NOTHING } = sources;
  const isOffByFlag = gate.choice !== undefined && turnsGateOff(gate, flags);
  const fromFiles = isOffByFlag ? NOTHING : dropOverruled(gate, line, files);
  const own = selectGate(gate, joinOptions(gate.options, line, fromFiles));
  // The flags' gate has taken its defaults from the settings already.
  if (!namesGate(gate, own) && namesGate(gate, flags)) return NOTHING;
  // What the flags have settled, such as the test command, must not be detected again.
  const withFlags = addDefaults(gate, own, dropLists(gate, flags));
  if (sources.isFromAgent)
    return joinOptions(gate.options, withFlags, selectGate(gate, dropOverruledOff(gate, withFlags, settings)));
  return addDefaults(gate, withFlags, settings);
}

/** The options of a new goal. */
export function resolveOptions(gates: GateOptions[], sources: OptionSources): OptionValues {
  const { line = NOTHING, flags = NOTHING, files = NOTHING, settings = NOTHING } = sources;
  // A goal without its own --fresh-after follows the settings of whichever session runs it.
  const storedSettings = settings.only((name) => name !== "fresh-after");
  const layered = line.over(flags).over(files).over(storedSettings);
  let resolved = layered.only((name) => !gates.some((gate) => name in gate.options));
  for (const gate of gates) resolved = resolved.over(resolveGate(gate, sources));
  return resolved;
}

/** The flags, with each gate that they name made whole. --goal-target, for one, may need the --minimize of a file. */
export function resolveFlags(gates: GateOptions[], sources: OptionSources): OptionValues {
  const { flags = NOTHING, files = NOTHING, settings = NOTHING } = sources;
  let resolved = flags;
  for (const gate of gates)
    if (namesGate(gate, flags))
      resolved = addDefaults(gate, resolved, dropLists(gate, files).over(dropOverruled(gate, files, settings)));
  return resolved;
}

/** The options that change a goal that exists. `thisProcess` tells whether the flags have already joined that goal. */
export function resolveChanges(
  gates: GateOptions[],
  sources: OptionSources,
  goal: Pick<GoalSpec, "gates" | "setup" | "process">,
  thisProcess: number,
): OptionValues {
  const { line = NOTHING, flags = NOTHING, settings = NOTHING } = sources;
  // A flag that repeats the goal's set-up must not run it again.
  const hasNewSetup = goal.process !== thisProcess && flags.oneUnlessNone("setup") !== goal.setup;
  const flagNames = hasNewSetup ? ["commit", "worktree", "setup"] : ["commit", "worktree"];
  if (goal.process !== thisProcess) flagNames.push("no-verify");
  let resolved = line.over(flags.only((name) => flagNames.includes(name)));
  for (const gate of gates) {
    const isNewGate = namesGate(gate, line) && goal.gates[gate.id] == null;
    if (isNewGate) resolved = addDefaults(gate, resolved, settings);
  }
  return resolved;
}

/** The options that hold for the whole process. */
export function resolvePreferences({ flags = NOTHING, settings = NOTHING }: OptionSources): Partial<Preferences> {
  return readPreferences(flags.over(settings));
}
