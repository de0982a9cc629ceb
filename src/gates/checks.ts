// --check: each command exits 0.
import { Type } from "typebox";
import type { OptionValues } from "../options/spec.ts";
import { fence } from "../text/fence.ts";
import { oneLine, plain, tailOf } from "../text/format.ts";
import { span } from "../text/markdown.ts";
import { hidesExitCode } from "../workspace/shell-words.ts";
import type { Gate, GateOutcome, GateState, Prepared, Setup, Trial } from "./gate.ts";

interface Outcome {
  command: string;
  exitCode: number | null;
}

const TAIL = { ofClaim: { lines: 60, chars: 4000 }, ofRun: { lines: 20, chars: 1500 } };

async function prepare(given: OptionValues, { warn }: Setup<string[]>): Promise<Prepared<string[]>> {
  const terms = given.many("check") ?? [];
  for (const command of terms.filter(hidesExitCode))
    warn(
      `A pipe hides the exit code in the check \`${oneLine(command, 100)}\`: only its last command counts. Start it with \`set -o pipefail;\`.`,
    );
  return { terms };
}

function failure({ command, exitCode }: Outcome, tail: string): { refusal: string; explanation: string } {
  const result = exitCode === null ? "gave no exit code" : `exited ${exitCode}`;
  const cause = exitCode === null ? `: ${oneLine(tail.split("\n").at(-1) ?? "")}` : "";
  return {
    refusal: `the check \`${oneLine(command, 100)}\` ${result}${cause}`,
    explanation: `The check ${JSON.stringify(command)} ${result}. The end of its output:\n${fence("output", tail)}`,
  };
}

async function run({ terms }: GateState<string[]>, trial: Trial<Outcome[]>): Promise<GateOutcome<Outcome[]>> {
  const proof: Outcome[] = [];
  const explanations: string[] = [];
  const most = trial.evidence === undefined ? TAIL.ofRun : TAIL.ofClaim;
  let refusal: string | undefined;
  for (const command of terms) {
    const { exitCode, output } = await trial.shell(command);
    proof.push({ command, exitCode });
    const failed = exitCode === 0 ? undefined : failure({ command, exitCode }, tailOf(output, most));
    explanations.push(failed?.explanation ?? `The check ${JSON.stringify(command)} exited 0.`);
    refusal ??= failed?.refusal;
    // A run without a claim is for learning where things stand, so it goes on to the other checks.
    if (failed && trial.evidence !== undefined) break;
  }
  const score = proof.filter(({ exitCode }) => exitCode === 0).length;
  return { proof, refusal, score, summary: `checks ${score}/${terms.length}`, explanation: explanations.join("\n") };
}

const outcomes = ({ terms, proof }: GateState<string[], Outcome[]>): Outcome[] =>
  terms.map((command) => proof?.find((outcome) => outcome.command === command) ?? { command, exitCode: null });

export const checks: Gate<string[], Outcome[]> = {
  id: "checks",
  kind: "command",
  options: { check: { value: "CMD", help: "A command that must exit 0", repeats: true, hasSetting: true } },
  stored: {
    terms: Type.Array(Type.String()),
    proof: Type.Array(Type.Object({ command: Type.String(), exitCode: Type.Union([Type.Number(), Type.Null()]) })),
    proofKey: "checks",
    none: [],
  },
  prepare,
  merge: (own, added) => [...new Set([...own, ...added])],
  async load() {},
  baseline: null,
  run,
  hooks: { commands: (terms) => terms.map((command) => ({ command })) },
  brief: ({ terms }) => terms.map((command) => `This command exits 0: ${command}`),
  status: ({ terms }) => terms.map((command) => `check: ${plain(command)}`),
  card: ({ proof }) => proof.map(({ command }) => `the check \`${oneLine(command, 100)}\` exited 0`),
  receipt: (state) => ({ checks: state ? outcomes(state) : [] }),
  markdown: (state) => ({
    items: outcomes(state).map(
      ({ command, exitCode }) => `Check ${span(command)}: ${exitCode === null ? "no result" : `exit ${exitCode}`}`,
    ),
  }),
};
