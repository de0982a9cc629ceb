// --check: each command exits 0.
import { Type } from "typebox";
import type { OptionValues } from "../options/spec.ts";
import { fence } from "../util/fence.ts";
import { span } from "../util/markdown.ts";
import { hidesExitCode } from "../util/shell-words.ts";
import { keepTail, oneLine, plain } from "../util/text.ts";
import type { ConfigureContext, Gate, GateContext, GateOutcome, GateState, Prepared } from "./gate.ts";

interface Outcome {
  command: string;
  exitCode: number | null;
}

const TAIL = { ofClaim: { lines: 60, chars: 4000 }, ofRun: { lines: 20, chars: 1500 } };

async function prepare(given: OptionValues, { warn }: ConfigureContext<string[]>): Promise<Prepared<string[]>> {
  const config = given.many("check") ?? [];
  for (const command of config.filter(hidesExitCode))
    warn(
      `A pipe hides the exit code in the check \`${oneLine(command, 100)}\`: only its last command counts. Start it with \`set -o pipefail;\`.`,
    );
  return { config };
}

function failure({ command, exitCode }: Outcome, tail: string): { refusal: string; explanation: string } {
  const result = exitCode === null ? "gave no exit code" : `exited ${exitCode}`;
  const cause = exitCode === null ? `: ${oneLine(tail.split("\n").at(-1) ?? "")}` : "";
  return {
    refusal: `the check \`${oneLine(command, 100)}\` ${result}${cause}`,
    explanation: `The check ${JSON.stringify(command)} ${result}. The end of its output:\n${fence("output", tail)}`,
  };
}

async function run({ config }: GateState<string[]>, context: GateContext<Outcome[]>): Promise<GateOutcome<Outcome[]>> {
  const result: Outcome[] = [];
  const explanations: string[] = [];
  const most = context.evidence === undefined ? TAIL.ofRun : TAIL.ofClaim;
  let refusal: string | undefined;
  for (const command of config) {
    const { exitCode, output } = await context.shell(command);
    result.push({ command, exitCode });
    const failed = exitCode === 0 ? undefined : failure({ command, exitCode }, keepTail(output, most));
    explanations.push(failed?.explanation ?? `The check ${JSON.stringify(command)} exited 0.`);
    refusal ??= failed?.refusal;
    // A run without a claim is for learning where things stand, so it goes on to the other checks.
    if (failed && context.evidence !== undefined) break;
  }
  const score = result.filter(({ exitCode }) => exitCode === 0).length;
  return {
    result,
    refusal,
    score,
    summary: `checks ${score}/${config.length}`,
    explanation: explanations.join("\n"),
  };
}

const outcomes = ({ config, result }: GateState<string[], Outcome[]>): Outcome[] =>
  config.map((command) => result?.find((outcome) => outcome.command === command) ?? { command, exitCode: null });

export const checks: Gate<string[], Outcome[]> = {
  id: "checks",
  kind: "command",
  options: { check: { value: "CMD", help: "A command that must exit 0", repeats: true, hasSetting: true } },
  stored: {
    config: Type.Array(Type.String()),
    result: Type.Array(Type.Object({ command: Type.String(), exitCode: Type.Union([Type.Number(), Type.Null()]) })),
    proofKey: "checks",
    none: [],
  },
  prepare,
  merge: (own, added) => [...new Set([...own, ...added])],
  async load() {},
  baseline: null,
  run,
  hooks: { commands: (config) => config.map((command) => ({ command })) },
  brief: ({ config }) => config.map((command) => `This command exits 0: ${command}`),
  status: ({ config }) => config.map((command) => `check: ${plain(command)}`),
  card: ({ result }) => result.map(({ command }) => `the check \`${oneLine(command, 100)}\` exited 0`),
  receipt: (state) => ({ checks: state ? outcomes(state) : [] }),
  markdown: (state) => ({
    items: outcomes(state).map(
      ({ command, exitCode }) => `Check ${span(command)}: ${exitCode === null ? "no result" : `exit ${exitCode}`}`,
    ),
  }),
};
