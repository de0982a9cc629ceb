// Running a goal's gates.

import type { Verdict } from "../goal/claim.ts";
import { listPaths, oneLine } from "../util/text.ts";
import type { Gate, GateContext, GateOutcome, Review } from "./gate.ts";
import { GATES } from "./list.ts";
import { listGates, readGateState, unknownGates } from "./state.ts";

export type SharedTrial = Omit<GateContext, "earlier" | "reusablePass" | "review"> & {
  review(model: string | undefined, findings: string | undefined, earlier: GateOutcome[]): Promise<Review>;
};

/** By gate id, in the order in which the gates first ran. */
export type GateOutcomes = Map<string, GateOutcome & { baseline?: unknown }>;

const isPass = ({ refusal, failure, stop }: GateOutcome): boolean => refusal === undefined && !failure && !stop;

function couldNotRun(id: string, cause: string): GateOutcome {
  return {
    summary: `${id} could not run`,
    refusal: `a gate could not run: ${cause}`,
    explanation: `A gate could not run: ${cause}`,
  };
}

/** A `files` gate runs again after each gate of another kind, because the files could have changed meanwhile. */
function inOrder(gates: Gate[]): Gate[] {
  const ofFiles = gates.filter(({ kind }) => kind === "files");
  return [...ofFiles, ...gates.filter(({ kind }) => kind !== "files").flatMap((gate) => [gate, ...ofFiles])];
}

async function takeBaseline(
  id: string,
  { take }: NonNullable<Gate["baseline"]>,
  config: unknown,
  context: GateContext,
): Promise<GateOutcome & { baseline?: unknown }> {
  if (context.evidence !== undefined) return couldNotRun(id, "it has had no opening run");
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

/** A review only reads. If the files change meanwhile, something else is at work, and the earlier passes are of other files. */
async function onStillFiles(review: () => Promise<GateOutcome>, { files, earlier }: GateContext): Promise<GateOutcome> {
  if (!files || !earlier.length) return review();
  const before = await files.snapshots.capture();
  const outcome = await review();
  const changes = isPass(outcome)
    ? await files.snapshots.changes(before.tree, (await files.snapshots.capture()).tree)
    : [];
  if (!changes.length) return outcome;
  const paths = listPaths(changes);
  return {
    summary: "files changed",
    refusal: `files changed during the review: ${paths}`,
    explanation: `Files changed during the review, after the other gates had passed: ${paths}. Stop whatever writes them, or let it finish.`,
  };
}

async function rule(
  gate: Gate,
  shared: SharedTrial,
  outcomes: GateOutcomes,
  reusable?: GateOutcome,
): Promise<GateOutcome> {
  const reusablePass = reusable && isPass(reusable) ? reusable : undefined;
  const earlier = [...outcomes].filter(([id]) => id !== gate.id).map(([, outcome]) => outcome);
  const review: GateContext["review"] = (model, findings) => shared.review(model, findings, earlier);
  const context = { ...shared, earlier, reusablePass, review };
  const state = readGateState(gate, shared.goal);
  if (gate.baseline && state.baseline === undefined) return takeBaseline(gate.id, gate.baseline, state.config, context);
  try {
    const run = (): Promise<GateOutcome> => gate.run(state, context);
    return await (gate.kind === "review" ? onStillFiles(run, context) : run());
  } catch (error) {
    return couldNotRun(gate.id, (error as Error).message);
  }
}

/**
 * A claim runs the gates up to the first that does not pass. A run without one runs all but the review.
 * `reusable` are the outcomes of the run just before, if nothing has happened since.
 */
export async function runGates(context: SharedTrial, reusable?: GateOutcomes): Promise<GateOutcomes> {
  const { gates } = context.goal;
  const unknown = (id: string): GateOutcome => couldNotRun(id, `"${id}" needs a newer pi-goalpost`);
  const outcomes: GateOutcomes = new Map(unknownGates(gates).map((id) => [id, unknown(id)]));
  const isClaim = context.evidence !== undefined;
  for (const gate of inOrder(listGates(gates).filter(({ kind }) => isClaim || kind !== "review"))) {
    if (
      context.signal?.aborted ||
      [...outcomes.values()].some((outcome) => (isClaim ? !isPass(outcome) : outcome.stop?.status === "blocked"))
    )
      break;
    const earlier = outcomes.get(gate.id);
    if (!earlier || isPass(earlier)) outcomes.set(gate.id, await rule(gate, context, outcomes, reusable?.get(gate.id)));
  }
  return outcomes;
}

export const firstRefusal = (outcomes: GateOutcomes): GateOutcome | undefined =>
  [...outcomes.values()].find((outcome) => !isPass(outcome));

/** The outcomes as the core takes them. */
export function runOutcomeOf(outcomes: GateOutcomes): Verdict {
  const { refusal, failure } = firstRefusal(outcomes) ?? {};
  const stop = [...outcomes.values()].find((outcome) => outcome.stop)?.stop;
  const proofs = GATES.map(({ id, stored }) => [stored.proofKey, outcomes.get(id)?.result]);
  const results = [...outcomes].map(([id, outcome]) => [
    id,
    { passed: isPass(outcome), summary: outcome.summary, score: outcome.score },
  ]);
  const baselines = [...outcomes].flatMap(([id, { baseline }]) => (baseline === undefined ? [] : [[id, baseline]]));
  const requests = [...outcomes.values()].flatMap(({ approval }) => approval ?? []);
  return {
    approval: requests.length
      ? {
          reason: requests.map(({ reason }) => reason).join("; "),
          details: requests.map(({ details }) => details).join("\n"),
          keys: requests.flatMap(({ keys }) => keys),
        }
      : undefined,
    baselines: baselines.length ? Object.fromEntries(baselines) : undefined,
    proof: Object.fromEntries(proofs.filter(([, result]) => result !== undefined)),
    results: Object.fromEntries(results),
    refusal,
    failure,
    stop,
  };
}
