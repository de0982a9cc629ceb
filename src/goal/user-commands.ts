// What the user can do to a goal.
import { settleApproval } from "./claim.ts";
import { advance, amendSpec, changedGates, withFlags } from "./flags.ts";
import { type Amounts, limitName, regrant, spentLimits, withAmounts } from "./limits.ts";
import { type Decision, type LoopState, type StepContext, stop } from "./loop-state.ts";
import { type GateConfigs, type Goal, type GoalSpec, isRunning, isUnfinished } from "./state.ts";

export interface SpecChanges {
  gates: GateConfigs;
  /** Null stops the goal from following its plan. The checklist stays. */
  plan?: null | undefined;
  amounts: Amounts;
  /** The gates whose baselines the user wants taken afresh. */
  retake?: string[] | undefined;
  /** A new set-up, which has yet to run. Null removes it. */
  setup?: string | null | undefined;
  freshAfter?: number | undefined;
  runsHooks?: boolean | undefined;
}

export type UserCommand =
  | { type: "start"; spec: GoalSpec; replace: boolean; head?: string }
  | { type: "enqueue"; spec: GoalSpec; head?: string }
  | { type: "clearQueue" }
  | { type: "pause" }
  | { type: "cancelWake" }
  | { type: "declineResume" }
  | { type: "resume"; changes: SpecChanges; head?: string }
  | { type: "configure"; changes: SpecChanges }
  | { type: "edit"; objective: string; revision: number }
  /** `tree` holds the present files. The engine fills it in. */
  | { type: "approve"; tree?: string | undefined }
  | { type: "clear" };

export const NO_GOAL = "There is no goal. Start one with /goal <objective>.";

/** The goal was cut off by the end of its session, and the user has not yet said whether to go on. */
export const isOfferDue = (goal?: Goal): boolean =>
  goal?.status === "paused" && (goal.cause === "restore" || goal.cause === "shutdown");

export const explainWrongStatus = (verb: string, goal: Goal): string =>
  `Cannot ${verb}: the goal is ${goal.status}${goal.reason ? ` (${goal.reason})` : ""}.`;

export function onUserCommand(context: StepContext, command: UserCommand): Decision {
  const decision = decide(context, command);
  if (!("changes" in command) || !decision.events) return decision;
  const { setup, freshAfter, runsHooks } = command.changes;
  const events = [...decision.events];
  if (setup !== undefined) events.push({ type: "setup", command: setup ?? undefined, isDone: false });
  if (freshAfter !== undefined) events.push({ type: "freshAfter", tokens: freshAfter });
  if (runsHooks !== undefined) events.push({ type: "hooks", run: runsHooks });
  return { ...decision, events };
}

function decide(context: StepContext, command: UserCommand): Decision {
  const { goal, queue, revision } = context.branch;
  if (command.type === "clearQueue") return queue.length ? { events: [{ type: "clearQueue" }] } : {};
  if (command.type === "enqueue" && isUnfinished(goal)) return { events: [{ type: "enqueue", terms: command.spec }] };
  if (command.type === "enqueue" || command.type === "start") {
    if (goal && isUnfinished(goal) && command.type === "start" && !command.replace)
      return {
        refusal: `There is already a goal, which is ${goal.status}. Replace it with /goal --replace <objective>.`,
      };
    return { events: [{ type: "start", terms: command.spec, by: "user", head: command.head }] };
  }
  if (command.type === "resume" && !isUnfinished(goal) && queue[0]) return startQueued(context, queue[0], command);
  if (!goal) return { refusal: NO_GOAL };

  const isOpen = isUnfinished(goal) && goal.cause !== "damage";
  switch (command.type) {
    case "pause":
      if (!isRunning(goal)) return { refusal: explainWrongStatus("pause", goal) };
      return { events: [stop("paused", "user", "paused by the user")], loop: windDown(context.loop) };
    case "cancelWake":
      if (goal.status !== "waiting") return { refusal: explainWrongStatus("cancel a wake", goal) };
      return { events: [stop("paused", "user", "the user cancelled the wake")] };
    case "declineResume":
      return isOfferDue(goal) ? { events: [stop("paused", "declined", "not resumed on reopening")] } : {};
    case "clear":
      return { events: [{ type: "clear" }], loop: isRunning(goal) ? windDown(context.loop) : {} };
    case "approve":
      return isOpen ? settleApproval(context, goal, command.tree) : { refusal: explainWrongStatus("approve", goal) };
    case "edit":
      if (!isOpen) return { refusal: explainWrongStatus("edit", goal) };
      if (command.revision !== revision) return { refusal: "The goal changed while you were editing it." };
      return { events: [{ type: "edit", objective: command.objective }] };
    case "configure": {
      if (!isOpen) return { refusal: explainWrongStatus("change it", goal) };
      const flagged = withFlags(goal, context.policy.flags);
      const gates = { ...changedGates(goal.gates, flagged.gates), ...command.changes.gates };
      const limits = withAmounts(flagged.limits, command.changes.amounts);
      return {
        events: [
          {
            type: "configure",
            gates,
            plan: command.changes.plan,
            limits,
            process: flagged.process,
            retake: command.changes.retake,
          },
        ],
      };
    }
    case "resume":
      return isOpen && goal.status !== "active"
        ? resume(context, goal, command)
        : { refusal: explainWrongStatus("resume", goal) };
  }
}

type Resume = Extract<UserCommand, { type: "resume" }>;

/** Let the response under way finish and the model have a last word, and then end the run. */
const windDown = (loop: LoopState): Partial<LoopState> =>
  loop.phase === "idle" ? {} : { closing: { stage: "finishing", requests: 1 } };

function resume({ policy, now }: StepContext, goal: Goal, { changes }: Resume): Decision {
  const flagged = withFlags({ ...goal, gates: { ...goal.gates, ...changes.gates } }, policy.flags);
  const limits = withAmounts(regrant(flagged, now), changes.amounts);
  const [spent] = spentLimits({ ...goal, limits }, now);
  if (spent)
    return { refusal: `That ${limitName(spent)} is already spent. A limit is the goal's total: name a higher one.` };
  const newGates = amendSpec({ ...goal, limits }, { ...flagged, limits }, changes.retake);
  if (changes.plan === null)
    newGates.push({ type: "configure", gates: {}, plan: null, limits, process: flagged.process });
  return { events: [...newGates, { type: "resume", by: "user", limits, process: flagged.process }] };
}

/** The queue did not move by itself, because the goal was cleared or pi stopped just as it completed. */
function startQueued({ policy }: StepContext, next: GoalSpec, { changes, head }: Resume): Decision {
  const flagged = withFlags({ ...next, gates: { ...next.gates, ...changes.gates } }, policy.flags);
  return { events: advance(next, { ...flagged, limits: withAmounts(flagged.limits, changes.amounts) }, head) };
}
