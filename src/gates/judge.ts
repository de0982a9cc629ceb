// Running a goal's gates.

import type { Judgement } from "../goal/claim.ts";
import { oneLine, someOf } from "../text/format.ts";
import type { Gate, Review, Ruling, Trial } from "./gate.ts";
import { GATES } from "./list.ts";
import { gatesIn, stateOf, unknownGates } from "./state.ts";

export type SharedTrial = Omit<Trial, "earlier" | "standingPass" | "review"> & {
  review(model: string | undefined, findings: string | undefined, earlier: Ruling[]): Promise<Review>;
};

/** By gate id, in the order in which the gates first ran. */
export type Rulings = Map<string, Ruling & { baseline?: unknown }>;

const isPass = ({ refusal, failure, stop }: Ruling): boolean => refusal === undefined && !failure && !stop;

function couldNotRun(id: string, cause: string): Ruling {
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
  terms: unknown,
  trial: Trial,
): Promise<Ruling & { baseline?: unknown }> {
  if (trial.evidence !== undefined) return couldNotRun(id, "it has had no opening run");
  try {
    if (!trial.files) throw new Error("it needs a snapshot of the files, and none could be taken");
    const { baseline, ruling } = await take(terms, trial);
    return { ...ruling, baseline };
  } catch (error) {
    const cause = (error as Error).message;
    const reason = `the baseline could not be taken: ${oneLine(cause, 1000)}`;
    return { ...couldNotRun(id, cause), stop: { status: "blocked", reason } };
  }
}

/** A review only reads. If the files change meanwhile, something else is at work, and the earlier passes are of other files. */
async function onStillFiles(review: () => Promise<Ruling>, { files, earlier }: Trial): Promise<Ruling> {
  if (!files || !earlier.length) return review();
  const before = await files.snapshots.capture();
  const ruling = await review();
  const changes = isPass(ruling)
    ? await files.snapshots.changes(before.tree, (await files.snapshots.capture()).tree)
    : [];
  if (!changes.length) return ruling;
  const paths = someOf(
    changes.map(({ path }) => oneLine(path)),
    10,
  );
  return {
    summary: "files changed",
    refusal: `files changed during the review: ${paths}`,
    explanation: `Files changed during the review, after the other gates had passed: ${paths}. Stop whatever writes them, or let it finish.`,
  };
}

async function rule(gate: Gate, shared: SharedTrial, rulings: Rulings, standing?: Ruling): Promise<Ruling> {
  const standingPass = standing && isPass(standing) ? standing : undefined;
  const earlier = [...rulings].filter(([id]) => id !== gate.id).map(([, ruling]) => ruling);
  const review: Trial["review"] = (model, findings) => shared.review(model, findings, earlier);
  const trial = { ...shared, earlier, standingPass, review };
  const state = stateOf(gate, shared.goal);
  if (gate.baseline && state.baseline === undefined) return takeBaseline(gate.id, gate.baseline, state.terms, trial);
  try {
    const run = (): Promise<Ruling> => gate.run(state, trial);
    return await (gate.kind === "review" ? onStillFiles(run, trial) : run());
  } catch (error) {
    return couldNotRun(gate.id, (error as Error).message);
  }
}

/**
 * A claim runs the gates up to the first that does not pass. A run without one runs all but the review.
 * `standing` are the rulings of the run just before, if nothing has happened since.
 */
export async function runGates(trial: SharedTrial, standing?: Rulings): Promise<Rulings> {
  const { gates } = trial.goal;
  const unknown = (id: string): Ruling => couldNotRun(id, `"${id}" needs a newer pi-goalpost`);
  const rulings: Rulings = new Map(unknownGates(gates).map((id) => [id, unknown(id)]));
  const isClaim = trial.evidence !== undefined;
  for (const gate of inOrder(gatesIn(gates).filter(({ kind }) => isClaim || kind !== "review"))) {
    if (
      trial.signal?.aborted ||
      [...rulings.values()].some((ruling) => (isClaim ? !isPass(ruling) : ruling.stop?.status === "blocked"))
    )
      break;
    const earlier = rulings.get(gate.id);
    if (!earlier || isPass(earlier)) rulings.set(gate.id, await rule(gate, trial, rulings, standing?.get(gate.id)));
  }
  return rulings;
}

export const firstRefusal = (rulings: Rulings): Ruling | undefined =>
  [...rulings.values()].find((ruling) => !isPass(ruling));

/** The rulings as the core takes them. */
export function judgementOf(rulings: Rulings): Judgement {
  const { refusal, failure } = firstRefusal(rulings) ?? {};
  const stop = [...rulings.values()].find((ruling) => ruling.stop)?.stop;
  const proofs = GATES.map(({ id, stored }) => [stored.proofKey, rulings.get(id)?.proof]);
  const results = [...rulings].map(([id, ruling]) => [
    id,
    { passed: isPass(ruling), summary: ruling.summary, score: ruling.score },
  ]);
  const baselines = [...rulings].flatMap(([id, { baseline }]) => (baseline === undefined ? [] : [[id, baseline]]));
  return {
    baselines: baselines.length ? Object.fromEntries(baselines) : undefined,
    proof: Object.fromEntries(proofs.filter(([, proof]) => proof !== undefined)),
    results: Object.fromEntries(results),
    refusal,
    failure,
    stop,
  };
}
