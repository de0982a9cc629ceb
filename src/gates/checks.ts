// --check: each command exits 0.
import { Type } from "typebox";
import type { OptionValues } from "../options/spec.ts";
import { fence } from "../util/fence.ts";
import { span } from "../util/markdown.ts";
import { hidesExitCode } from "../util/shell-words.ts";
import { keepTail, oneLine, plain } from "../util/text.ts";
import type { ConfigureContext, Configured, Gate, GateContext, GateOutcome, GateState, GateView } from "./gate.ts";

interface CheckResult {
  command: string;
  exitCode: number | null;
}

type ChecksState = GateState<string[], CheckResult[]>;

const CLAIM_OUTPUT = { lines: 60, chars: 4000 };
const CHECK_OUTPUT = { lines: 20, chars: 1500 };

async function configure(options: OptionValues, { warn }: ConfigureContext<string[]>): Promise<Configured<string[]>> {
  const commands = options.many("check") ?? [];
  for (const command of commands.filter(hidesExitCode))
    warn(
      `A pipe hides the exit code in the check \`${oneLine(command, 100)}\`: only its last command counts. Start it with \`set -o pipefail;\`.`,
    );
  return { config: commands.length ? commands : null };
}

function describeFailure({ command, exitCode }: CheckResult, output: string): { refusal: string; explanation: string } {
  const ending = exitCode === null ? "gave no exit code" : `exited ${exitCode}`;
  const cause = exitCode === null ? `: ${oneLine(output.split("\n").at(-1) ?? "")}` : "";
  return {
    refusal: `the check \`${oneLine(command, 100)}\` ${ending}${cause}`,
    explanation: `The check ${JSON.stringify(command)} ${ending}. The end of its output:\n${fence("output", output)}`,
  };
}

async function run({ config }: ChecksState, context: GateContext<CheckResult[]>): Promise<GateOutcome<CheckResult[]>> {
  const isClaim = context.purpose === "claim";
  const result: CheckResult[] = [];
  const explanations: string[] = [];
  let refusal: string | undefined;
  for (const command of config) {
    const { exitCode, output } = await context.shell(command);
    result.push({ command, exitCode });
    if (exitCode === 0) {
      explanations.push(`The check ${JSON.stringify(command)} exited 0.`);
      continue;
    }
    const failure = describeFailure({ command, exitCode }, keepTail(output, isClaim ? CLAIM_OUTPUT : CHECK_OUTPUT));
    explanations.push(failure.explanation);
    refusal ??= failure.refusal;
    // A run without a claim is for learning where things stand, so it goes on to the other checks.
    if (isClaim) break;
  }
  const score = result.filter(({ exitCode }) => exitCode === 0).length;
  return { result, refusal, score, summary: `checks ${score}/${config.length}`, explanation: explanations.join("\n") };
}

function describe({ config, result = [] }: ChecksState): GateView {
  const all = config.map((command) => result.find((ran) => ran.command === command) ?? { command, exitCode: null });
  return {
    brief: config.map((command) => `This command exits 0: ${command}`),
    status: config.map((command) => `check: ${plain(command)}`),
    card: result.map(({ command }) => `the check \`${oneLine(command, 100)}\` exited 0`),
    receipt: { checks: all },
    markdown: {
      items: all.map(
        ({ command, exitCode }) => `Check ${span(command)}: ${exitCode === null ? "no result" : `exit ${exitCode}`}`,
      ),
    },
    commands: config.map((command) => ({ command })),
  };
}

export const checks: Gate<string[], CheckResult[]> = {
  id: "checks",
  kind: "command",
  options: { check: { value: "CMD", help: "A command that must exit 0", repeats: true, hasSetting: true } },
  schema: {
    config: Type.Array(Type.String()),
    result: Type.Array(Type.Object({ command: Type.String(), exitCode: Type.Union([Type.Number(), Type.Null()]) })),
  },
  configure,
  merge: (own, added) => [...new Set([...own, ...added])],
  // Tools such as lint-staged look only at what is staged, and pass when nothing is.
  run: (state, context) => context.whileStaged(() => run(state, context)),
  describe,
};
