// Builds the spec of a new goal, and the changes to that of an existing one. Bad usage throws, before any request.

import { Checkout } from "../../engine/checkout.ts";
import { configureGates, mergeGates, OPTIONS } from "../../gates/configure.ts";
import { GATES } from "../../gates/list.ts";
import { withFlags } from "../../goal/flags.ts";
import { withAmounts } from "../../goal/limits.ts";
import { applyGateChanges, type ChecklistItem, type GitBranch, type GoalSpec } from "../../goal/state.ts";
import type { SpecChanges } from "../../goal/user-commands.ts";
import { readGoalFiles } from "../../options/goal-file.ts";
import { readFreshAfter } from "../../options/preferences.ts";
import { resolveChanges, resolveOptions } from "../../options/resolve.ts";
import type { OptionValues } from "../../options/spec.ts";
import { readLimits } from "../../options/table.ts";
import { openPlan } from "../../plan/checklist.ts";
import type { Using } from "../session/parts.ts";
import { chooseBranch, requireSameBranch } from "./branch.ts";
import { addDefaultTests, addEarlierTestCommand } from "./default-tests.ts";
import { createGateEnvironment, type PreflightParts, requireRunnable, requireSetupTools } from "./preflight.ts";

/** A new goal as it was asked for, before the flags and the settings have had their say. */
export interface GoalProposal {
  objective: string;
  by: "user" | "agent";
  /** The options of the /goal line, of create_goal, or of the flags that start a goal. */
  options: OptionValues;
  fileOptions?: OptionValues;
  /** The agent's checklist. Without one, the plan's tasks are the checklist. */
  checklist?: ChecklistItem[];
}

/** What a worktree that was made for the goal has settled. */
interface WorktreeDefaults {
  branch: GitBranch;
  setup: string | undefined;
}

/** Read the files that the user's options name. `typed` is the objective, unless a file gives it. */
export async function readProposal(
  { cwd, warnings }: Using<"cwd" | "warnings">,
  typed: string | undefined,
  options: OptionValues,
): Promise<GoalProposal> {
  const context = { cwd, table: OPTIONS, warn: (text: string) => warnings.once(text) };
  const { objective, options: fileOptions } = await readGoalFiles(typed, options, context);
  return { objective, by: "user", options, fileOptions };
}

export function resolveProposal({ config }: Using<"config">, proposal: GoalProposal): OptionValues {
  return resolveOptions(GATES, {
    ...config.sources,
    line: proposal.options,
    isFromAgent: proposal.by === "agent",
    files: proposal.fileOptions,
  });
}

export async function buildGoalSpec(
  parts: PreflightParts,
  proposal: GoalProposal,
  worktree?: WorktreeDefaults,
): Promise<GoalSpec> {
  const { cwd, config, warnings } = parts;
  const { flags, flagGates } = config.current;
  const { objective, by } = proposal;
  const options = resolveProposal(parts, proposal);
  const limits = withAmounts({}, readLimits(options));
  const freshAfter = readFreshAfter(options);

  const branch = worktree?.branch ?? (await chooseBranch(parts, options, by));
  const gateOptions = addEarlierTestCommand(parts, options, branch);
  const configured = await configureGates(gateOptions, {}, await createGateEnvironment(parts));
  // The flags' digests of protected files are from before the agent could touch them, so they win over its own.
  const ownGates = by === "agent" ? mergeGates(flagGates, configured.gates) : configured.gates;
  const gates = flags.addTo(applyGateChanges({}, ownGates));

  const opened = await new Checkout(parts).read(async () => openPlan(options, cwd, (text) => warnings.now(text)));
  const checklist = proposal.checklist ?? opened?.checklist ?? [];
  // /make-goal tries a spec out before the agent has drafted its checklist.
  const isChecklistFinal = by === "user" || proposal.checklist !== undefined;
  if (freshAfter && isChecklistFinal && !checklist.length)
    warnings.once("--fresh-after acts when an item is checked, and this goal has none. --plan gives it some.");

  const { process } = flags;
  const spec: GoalSpec = { objective, checklist, gates, plan: opened?.plan, limits, process, freshAfter };
  await requireRunnable(parts, spec);

  if (branch) {
    spec.branch = branch;
    spec.runsHooks = !options.isOn("no-verify");
    if (branch.worktree) spec.testsFreshCheckout = true;
  } else if (proposal.options.isOn("no-verify")) {
    warnings.once("--no-verify skips git's hooks, and this goal does not commit. --commit or --worktree NAME would.");
  }

  // A follow-up is set up as the goal before it was. A queued goal finds the files ready.
  const earlier = options.isOn("next") ? undefined : branch?.earlier;
  const defaultSetup = earlier?.isSetUp ? earlier.setup : (earlier?.setup ?? worktree?.setup);
  const setup = options.has("setup") ? options.oneUnlessNone("setup") : defaultSetup;
  if (setup) {
    requireSetupTools(parts);
    spec.setup = setup;
  }
  return addDefaultTests(parts, spec, options);
}

/** Resolve the options of a line about an existing goal. It throws unless that goal can go on with its branch. */
export async function resolveLine(parts: PreflightParts, spec: GoalSpec, line: OptionValues): Promise<OptionValues> {
  const { sources, current } = parts.config;
  const options = resolveChanges(GATES, { ...sources, line }, spec, current.flags.process);
  await requireSameBranch(parts, spec.branch, options);
  return options;
}

/** The changes that `/goal [options]` or `/goal resume [options]` makes. */
export async function buildSpecChanges(
  parts: PreflightParts,
  spec: GoalSpec,
  line: OptionValues,
): Promise<SpecChanges> {
  const { config, warnings } = parts;
  const options = await resolveLine(parts, spec, line);
  const amounts = readLimits(options);
  const freshAfter = readFreshAfter(options);

  const skipsHooks = spec.runsHooks === undefined ? undefined : options.isOn("no-verify");

  // Null removes the set-up, and undefined leaves it as it is.
  const setup = options.saysNone("setup") ? null : options.oneUnlessNone("setup");
  if (setup) requireSetupTools(parts);

  // What a gate has to say about a change, such as which files already differed, belongs in the log.
  const environment = { ...(await createGateEnvironment(parts)), warn: (text: string) => warnings.remark(text) };
  const { gates, retake } = await configureGates(options, spec.gates, environment);

  const changed = { ...spec, gates: { ...spec.gates, ...gates }, limits: withAmounts(spec.limits, amounts) };
  await requireRunnable(parts, withFlags(changed, config.current.flags));
  return {
    gates,
    plan: spec.plan && options.has("plan") ? null : undefined,
    amounts,
    freshAfter,
    setup,
    runsHooks: skipsHooks === undefined ? undefined : !skipsHooks,
    retake: retake.length ? retake : undefined,
  };
}
