// Running a goal's gates in order, and summing up their outcomes for the core.
import { joinApprovals, type Verdict } from "../goal/claim.ts";
import type { Goal } from "../goal/state.ts";
import { listPaths, oneLine } from "../util/text.ts";
import type { Gate, GateContext, GateOutcome, Purpose, Review } from "./gate.ts";
import { isBaselineDue, listGates, listUnknownGates, readGateState } from "./state.ts";

/** The part of the context that is the same for every gate of a run. */
export type SharedContext = Omit<GateContext, "earlier" | "reusablePass" | "review"> & {
  review(model: string | undefined, findings: string | undefined, earlier: GateOutcome[]): Promise<Review>;
  /** Whether the caller is going to run the gates again, so that slow work such as a review would be paid for twice. */
  willRunAgain?(): Promise<boolean>;
};

type OutcomeWithBaseline = GateOutcome & { baseline?: unknown };

/** By gate id, in the order in which the gates first ran. */
export type GateOutcomes = Map<string, OutcomeWithBaseline>;

const isPass = ({ refusal, failure, stop }: GateOutcome): boolean => refusal === undefined && !failure && !stop;

export const findRefusal = (outcomes: GateOutcomes): GateOutcome | undefined =>
  [...outcomes.values()].find((outcome) => !isPass(outcome));

/**
 * A check runs every gate, to show where things stand. A claim or an item stops at the first gate that does not pass.
 * `reusable` are the outcomes of the run just before, if nothing has happened since.
 */
export async function runGates(context: SharedContext, reusable?: GateOutcomes): Promise<GateOutcomes> {
  const { goal, purpose, signal } = context;
  const outcomes: GateOutcomes = new Map();
  for (const id of listUnknownGates(goal.gates)) outcomes.set(id, couldNotRun(id, `"${id}" needs a newer pi-goalpost`));
  const endsTheRun = (outcome: GateOutcome): boolean =>
    purpose === "check" ? outcome.stop?.status === "blocked" : !isPass(outcome);

  for (const gate of orderGates(listGates(goal.gates), purpose)) {
    if (signal?.aborted || [...outcomes.values()].some(endsTheRun)) break;
    if (gate.kind === "review" && (await context.willRunAgain?.())) break;
    const earlier = outcomes.get(gate.id);
    if (earlier && !isPass(earlier)) continue;
    outcomes.set(gate.id, await runGate(gate, context, outcomes, reusable?.get(gate.id)));
  }
  if (purpose === "claim" && !(await context.willRunAgain?.())) await finishPasses(context, outcomes);
  return outcomes;
}

async function finishPasses(shared: SharedContext, outcomes: GateOutcomes): Promise<void> {
  for (const [id, outcome] of outcomes) {
    if (!outcome.afterAllPass || findRefusal(outcomes) || shared.signal?.aborted) continue;
    const review: GateContext["review"] = (model, findings) => shared.review(model, findings, []);
    try {
      outcomes.set(
        id,
        await outcome.afterAllPass(outcome, { ...shared, earlier: [], reusablePass: undefined, review }),
      );
    } catch (error) {
      outcomes.set(id, couldNotRun(id, (error as Error).message));
    }
  }
}

/** A `files` gate runs first, and again after each gate of another kind, which could have changed the files. */
function orderGates(gates: Gate[], purpose: Purpose): Gate[] {
  if (purpose === "item") return gates.filter(({ judgesItems }) => judgesItems);
  const fileGates = gates.filter(({ kind }) => kind === "files");
  const others = gates.filter(({ kind }) => kind === "command" || (kind === "review" && purpose === "claim"));
  return [...fileGates, ...others.flatMap((gate) => [gate, ...fileGates])];
}

async function runGate(
  gate: Gate,
  shared: SharedContext,
  outcomes: GateOutcomes,
  reusable: GateOutcome | undefined,
): Promise<OutcomeWithBaseline> {
  const earlier = [...outcomes].filter(([id]) => id !== gate.id).map(([, outcome]) => outcome);
  const context: GateContext = {
    ...shared,
    earlier,
    reusablePass: reusable && isPass(reusable) ? reusable : undefined,
    review: (model, findings) => shared.review(model, findings, earlier),
  };
  const state = readGateState(gate, shared.goal);
  if (gate.baseline && isBaselineDue(gate, shared.goal))
    return takeBaseline(gate.id, gate.baseline, state.config, context);
  try {
    if (gate.kind === "review") return await refuseIfFilesChange(() => gate.run(state, context), context);
    return await gate.run(state, context);
  } catch (error) {
    return couldNotRun(gate.id, (error as Error).message);
  }
}

function couldNotRun(id: string, cause: string): GateOutcome {
  return {
    summary: `${id} could not run`,
    refusal: `a gate could not run: ${cause}`,
    explanation: `A gate could not run: ${cause}`,
  };
}

async function takeBaseline(
  id: string,
  { take }: NonNullable<Gate["baseline"]>,
  config: unknown,
  context: GateContext,
): Promise<OutcomeWithBaseline> {
  if (context.purpose !== "check") return couldNotRun(id, "it has had no baseline run");
  try {
    if (!context.files) throw new Error("it needs a snapshot of the files, and none could be taken");
    const { baseline, outcome } = await take(config, context);
    return { ...outcome, baseline };
  } catch (error) {
    const cause = (error as Error).message;
    const reason = `the baseline could not be taken: ${oneLine(cause, 1000)}`;
    return { ...couldNotRun(id, cause), stop: { status: "blocked", reason } };
  }
}

/** A review only reads. If files change meanwhile, something else is at work, and the earlier passes were of other files. */
async function refuseIfFilesChange(
  review: () => Promise<GateOutcome>,
  { files, earlier }: GateContext,
): Promise<GateOutcome> {
  if (!files || !earlier.length) return review();
  const before = await files.snapshots.capture();
  const outcome = await review();
  if (!isPass(outcome)) return outcome;
  const after = await files.snapshots.capture();
  const changes = await files.snapshots.changes(before.tree, after.tree);
  if (!changes.length) return outcome;
  const paths = listPaths(changes);
  return {
    summary: "files changed",
    refusal: `files changed during the review: ${paths}`,
    explanation: `Files changed during the review, after the other gates had passed: ${paths}. Stop whatever writes them, or let it finish.`,
  };
}

/** The passes of the goal's optional gates, in a session that cannot run them. */
export function skipOptionalGates({ gates }: Goal, why: string): Verdict {
  const outcomes: GateOutcomes = new Map();
  for (const { id, optional } of listGates(gates))
    if (optional?.appliesTo(gates[id])) outcomes.set(id, optional.skip(why));
  return toVerdict(outcomes);
}

/** The outcomes as the core takes them. */
export function toVerdict(outcomes: GateOutcomes): Verdict {
  const all = [...outcomes.values()];
  const refused = findRefusal(outcomes);
  const verdict: Verdict = {
    proof: {},
    results: {},
    refusal: refused?.refusal,
    isReminder: refused?.isReminder,
    failure: refused?.failure,
    stop: all.find(({ stop }) => stop)?.stop,
    approval: joinApprovals(all.flatMap(({ approval }) => approval ?? [])),
  };
  for (const [id, outcome] of outcomes) {
    verdict.results[id] = { passed: isPass(outcome), summary: outcome.summary, score: outcome.score };
    if (outcome.result !== undefined) verdict.proof[id] = outcome.result;
    if (outcome.baseline !== undefined) verdict.baselines = { ...verdict.baselines, [id]: outcome.baseline };
  }
  return verdict;
}
