// --untested: once a claim has passed every gate, each part of the change is reverted alone, to see if a test notices.
import { compareRun } from "../../../testing/compare/compare.ts";
import { isTest, type TestRun } from "../../../testing/results.ts";
import { RunStoppedError } from "../../../testing/run-tests.ts";
import { fence } from "../../../util/fence.ts";
import { count, oneLine } from "../../../util/text.ts";
import type { GateContext, GateOutcome } from "../../gate.ts";
import type { TestsClaim } from "../claim.ts";
import {
  createScenarioContext,
  runScenario,
  type Scenario,
  type ScenarioContext,
  TestCommandError,
} from "../runs/scenario.ts";
import type { TestsResult, Untested } from "../stored.ts";
import { listPartsByFile, locatePart, type Part, revertPart } from "./untested-parts.ts";
import { formatPart, summarizeUntested } from "./untested-report.ts";

const LIMITS = { runs: 20, seconds: 600 };
/** A reverted part may hang the tests. Its run gets this many times as long as that of the whole change. */
const TIMEOUT_FACTOR = 5;
const MIN_TIMEOUT_SECONDS = 30;

/** A part that another depends on was taken away, so the failure says nothing about what the tests check. */
const UNDEFINED_NAME =
  /\bis not defined\b|\b(Name|Reference|UnboundLocal|Import|ModuleNotFound)Error\b|does not provide an export|Cannot find module/;

export type PartVerdict = "untested" | "noticed" | "noVerdict";

/** A claim that has passed, with the run of its files and how long that took. */
export interface PassedClaim {
  claim: TestsClaim;
  run: TestRun;
  seconds: number;
}

/** `passing` is the run of the whole change. What failed there may fail here too. */
export function judgeRevertedRun(run: TestRun, passing: TestRun): PartVerdict {
  if (run.status === "timeout") return "noticed";
  const { problems } = compareRun(run, { expected: passing, testFiles: "same", noWorse: true });
  if (problems.length === 0) return "untested";
  if (problems.some(({ test }) => UNDEFINED_NAME.test(test?.message ?? ""))) return "noVerdict";
  const hasFailedTest = problems.some(({ kind, test }) => kind === "failed" && isTest(test) && !test.didNotRun);
  // With no error at all, the part decides which tests there are, or which are skipped.
  return hasFailedTest || run.exitCode === 0 ? "noticed" : "noVerdict";
}

/** The first part of each file, then the second of each, and so on. */
function spreadOverFiles(partsByFile: Part[][]): Part[] {
  const ranked = partsByFile.flatMap((parts) => parts.map((part, rank) => ({ part, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ part }) => part);
}

/** `tryPart` returns undefined if the tests cannot be run any more. */
export async function tryParts(
  partsByFile: Part[][],
  tryPart: (part: Part) => Promise<PartVerdict | undefined>,
): Promise<Untested> {
  const deadline = Date.now() + LIMITS.seconds * 1000;
  const queue = spreadOverFiles(partsByFile);
  const verdicts = new Map<Part, PartVerdict | undefined>(queue.map((part) => [part, undefined]));
  for (let runs = 0; runs < LIMITS.runs && Date.now() < deadline; runs++) {
    const part = queue.shift();
    const verdict = part ? await tryPart(part) : undefined;
    if (!part || !verdict) break;

    const hunks = partsByFile.find(([first]) => first?.file === part.file) ?? [];
    const isWholeFile = !hunks.includes(part);
    if (isWholeFile && verdict === "noVerdict") continue;
    // A file that gives a verdict only as a whole counts as one part.
    if (isWholeFile) for (const hunk of hunks) verdicts.delete(hunk);
    verdicts.set(part, verdict);
    if (hunks.length > 1 && hunks.every((hunk) => verdicts.get(hunk) === "noVerdict"))
      queue.unshift({ ...part, edits: hunks.flatMap(({ edits }) => edits) });
  }

  const select = (wanted: PartVerdict | undefined): Part[] =>
    [...verdicts.keys()].filter((part) => verdicts.get(part) === wanted);
  const parts = select("untested").map(locatePart);
  return {
    parts: parts.sort((a, b) => a.file.localeCompare(b.file, "en") || a.line - b.line),
    tried: verdicts.size - select(undefined).length,
    total: verdicts.size,
    noVerdict: select("noVerdict").length,
  };
}

/** A run that the shell had to stop has hung. One that the shell would not start gives undefined. */
async function runOrGiveUp(scenario: Scenario, scenarios: ScenarioContext): Promise<TestRun | "hung" | undefined> {
  try {
    return await runScenario(scenario, scenarios);
  } catch (error) {
    if (!(error instanceof TestCommandError)) throw error;
    return error.cause instanceof RunStoppedError ? "hung" : undefined;
  }
}

async function findUntested({ claim, run: passing, seconds }: PassedClaim, context: GateContext): Promise<Untested> {
  const { snapshots, tree: target } = claim.baseline;
  // An edit to a reverted file is kept, so after one the files are no longer those that passed.
  const scenarios = { ...createScenarioContext(claim, context), mayBeOutput: () => false };
  const timeoutSeconds = Math.ceil(Math.max(MIN_TIMEOUT_SECONDS, TIMEOUT_FACTOR * seconds));
  const limits = { timeoutSeconds, stopAfterSeconds: timeoutSeconds + 10 };

  async function tryPart(part: Part): Promise<PartVerdict | undefined> {
    const contents = part.isNewFile ? {} : { [part.file]: await snapshots.put(revertPart(part)) };
    const variant = `without ${oneLine(formatPart(locatePart(part)))}`;
    const run = await runOrGiveUp({ ...limits, variant, tree: { target, paths: [part.file], contents } }, scenarios);
    if (run === "hung") return "noticed";
    return run ? judgeRevertedRun(run, passing) : undefined;
  }
  const untested = await tryParts(await listPartsByFile(claim, passing), tryPart);
  // This run leaves the change's own build output in place.
  if (untested.tried > 0) await runOrGiveUp(limits, scenarios);
  return untested;
}

function listEarlierFindings({ goal }: GateContext): { tree: string | undefined; result: TestsResult }[] {
  return goal.runs.flatMap(({ proof, snapshot }) => {
    const result = proof.tests as TestsResult | undefined;
    return result?.untested ? [{ tree: goal.snapshots[snapshot ?? -1]?.tree, result }] : [];
  });
}

function explainParts(untested: Untested): string {
  return [
    "Every gate passes, but the tests also pass with any one of these parts of your change reverted:",
    fence("output", untested.parts.map((part) => oneLine(formatPart(part), 300)).join("\n")),
    `In all, ${summarizeUntested(untested)}.`,
    "For each, add a test that fails without it, or take it out if the objective does not need it. If neither makes sense, just claim again: you are told only once, and the user sees what remains.",
  ].join("\n");
}

/** Adds the untested parts to a pass. The first time that there are any, the claim goes back to the agent. */
export async function addUntested(
  outcome: GateOutcome<TestsResult>,
  passed: PassedClaim,
  context: GateContext,
): Promise<GateOutcome<TestsResult>> {
  const { result } = outcome;
  if (!result) return outcome;
  const earlier = listEarlierFindings(context);
  const onSameFiles = earlier.findLast(
    (finding) => finding.tree === context.files?.tree && finding.result.basis === result.basis,
  );
  const untested = onSameFiles?.result.untested ?? (await findUntested(passed, context));
  const withParts = { ...outcome, result: { ...result, untested } };

  const wasTold = earlier.some((finding) => finding.result.untested?.parts.length);
  const canClaimAgain = context.declared !== "all" && context.goal.status === "active" && context.hasBudget();
  if (untested.parts.length === 0 || wasTold || !canClaimAgain) return withParts;
  const headline = `no test notices ${count(untested.parts.length, "part")} of the change`;
  return {
    ...withParts,
    summary: `${outcome.summary}, but ${headline}`,
    refusal: `${headline}, which the agent is told once`,
    isReminder: true,
    explanation: explainParts(untested),
  };
}
