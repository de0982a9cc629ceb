// Running a goal's gates.

import type { Judgement } from "../goal/claim.ts";
import type { Gate, Review, Ruling, Trial } from "./gate.ts";
import { GATES } from "./list.ts";
import { gatesIn, stateOf, unknownGates } from "./state.ts";

export type SharedTrial = Omit<Trial, "earlier" | "standingPass" | "review"> & {
  review(model: string | undefined, findings: string | undefined, earlier: Ruling[]): Promise<Review>;
};

/** By gate id, in the order in which the gates first ran. */
export type Rulings = Map<string, Ruling>;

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

async function rule(gate: Gate, shared: SharedTrial, rulings: Rulings, standing?: Ruling): Promise<Ruling> {
  const standingPass = standing && isPass(standing) ? standing : undefined;
  const earlier = [...rulings].filter(([id]) => id !== gate.id).map(([, ruling]) => ruling);
  const review: Trial["review"] = (model, findings) => shared.review(model, findings, earlier);
  try {
    return await gate.run(stateOf(gate, shared.goal), { ...shared, earlier, standingPass, review });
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
    if (trial.signal?.aborted || (isClaim && firstRefusal(rulings))) break;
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
  return {
    proof: Object.fromEntries(proofs.filter(([, proof]) => proof !== undefined)),
    results: Object.fromEntries(results),
    refusal,
    failure,
    stop,
  };
}
