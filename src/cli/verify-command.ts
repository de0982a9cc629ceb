// The command line of goalpost verify, and what it prints.
import { constants } from "node:os";
import { type Command, Option } from "commander";
import { GATES } from "../gates/list.ts";
import { listGates, readGateState } from "../gates/state.ts";
import { type Goal, latestRun } from "../goal/state.ts";
import { type OptionSpec, OptionValues, type ValuesByOption } from "../options/spec.ts";
import { buildLog } from "../report/log.ts";
import type { Receipt } from "../report/receipt.ts";
import { formatReceiptMarkdown } from "../report/receipt-markdown.ts";
import { formatRows, listApprovalRows, listFileRows, type Row } from "../report/status.ts";
import { defuseCommands } from "../util/job-commands.ts";
import { plain } from "../util/text.ts";
import { listAnnotations } from "./annotations.ts";
import { JobStep } from "./github.ts";
import { answer, answerJson, note, paint, treatErrorsAsUsage } from "./terminal.ts";
import { STALE_OUTPUT, type Verification, verify } from "./verify.ts";

/** The gates that verify can run. The others need a model, or a goal's history. */
const GATE_IDS = ["tests", "checks", "protect"];
const VERIFY_GATES = GATES.filter(({ id }) => GATE_IDS.includes(id));
const OPTIONS: Record<string, OptionSpec> = {
  ...Object.fromEntries(
    VERIFY_GATES.flatMap(({ options }) => Object.entries(options)).filter(([name]) => name !== "no-tests"),
  ),
  setup: { value: "CMD", help: "A command to run once for each side, before its gates" },
};
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export const NEEDS_APPROVAL_EXIT_CODE = 3;

const VERDICTS = {
  holds: { exitCode: 0, colour: "green", title: "The change passes" },
  refused: { exitCode: 1, colour: "red", title: "The change is refused" },
  needsApproval: {
    exitCode: NEEDS_APPROVAL_EXIT_CODE,
    colour: "yellow",
    title: "Changed tests need a person's approval",
  },
} as const;

function readVerdict({ status, pendingApproval }: Goal): keyof typeof VERDICTS {
  if (status === "complete") return "holds";
  return pendingApproval ? "needsApproval" : "refused";
}

/** The gates word their advice for pi, where an option follows /goal. */
const rewordAdvice = (text: string): string => text.replace(/\/goal (?=--)| \(\/goal diff\)/g, "");

function formatVerdict({ goal, mergeBase, isJudged }: Verification, base: string): string {
  const verdict = readVerdict(goal);
  const { results = {} } = latestRun(goal) ?? {};
  const passed = listGates(goal.gates).filter(({ id }) => isJudged && results[id]?.passed);
  const shown = passed.flatMap((gate) => gate.describe(readGateState(gate, goal)).card);
  const rows: Row[] = [
    ["Why", verdict === "refused" ? (goal.reason ?? "") : ""],
    ["Base", `${base}, from ${mergeBase.slice(0, 12)}`],
    ["Shown", shown.join("\n")],
    ...(isJudged ? listFileRows(goal) : []),
    ...buildLog(goal).flatMap(({ type, text }): Row[] => (type === "remark" ? [["Note", text]] : [])),
    ...listApprovalRows(goal),
  ];
  const { colour, title } = VERDICTS[verdict];
  const text = plain(formatRows(rows.filter(([, value]) => value)));
  return `${paint(colour, title)}\n${defuseCommands(rewordAdvice(text))}`;
}

/** Every option is read once here, so that a repeated one is refused before any work. It returns --base. */
function validateOptions(options: OptionValues): string {
  for (const [name, { repeats }] of Object.entries(OPTIONS)) {
    if (repeats) options.many(name);
    else options.one(name);
  }
  return options.one("base") as string;
}

/** The process's first signal sets the exit code and aborts the work, which then puts the user's files back. */
function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of SIGNALS)
    process.on(name, () => {
      if (!controller.signal.aborted) process.exitCode = 128 + constants.signals[name];
      controller.abort(new Error("Interrupted."));
    });
  return controller.signal;
}

interface OutputFlags {
  json?: boolean;
  markdown?: boolean;
  github?: boolean;
}

/** The Action has begun its step before the options are read. */
interface ActionContext {
  step: JobStep;
}

function formatMarkdown({ goal, receipt }: Verification): string {
  return rewordAdvice(formatReceiptMarkdown(goal, receipt as Receipt, VERDICTS[readVerdict(goal)].title));
}

function printVerification(verification: Verification, base: string, { json, markdown }: OutputFlags): void {
  if (!json && !markdown) {
    answer(formatVerdict(verification, base));
    return;
  }
  const { goal, mergeBase, receipt } = verification;
  const verdict = readVerdict(goal);
  const { title } = VERDICTS[verdict];
  if (json) answerJson({ ...receipt, verify: { verdict, base, mergeBase } });
  else answer(defuseCommands(formatMarkdown(verification)));
  // With the answer sent to a file, the job's log would not say how it ended.
  note(rewordAdvice(verdict === "refused" ? `${title}: ${goal.reason}` : `${title}.`));
}

async function reportToJob(step: JobStep, verification: Verification): Promise<void> {
  const annotations = await listAnnotations(verification.goal, verification.isJudged, process.cwd());
  const reworded = annotations.map((annotation) => ({ ...annotation, message: rewordAdvice(annotation.message) }));
  step.report(formatMarkdown(verification), reworded);
}

async function run(
  values: ValuesByOption,
  flags: OutputFlags,
  { step, installsByDefault }: { step?: JobStep; installsByDefault: boolean },
): Promise<void> {
  const options = new OptionValues(values);
  const base = await treatErrorsAsUsage(async () => validateOptions(options));
  const signal = abortOnSignals();
  const wantsReceipt = Boolean(flags.json || flags.markdown || step);
  try {
    const verification = await verify({ cwd: process.cwd(), base, options, signal, wantsReceipt, installsByDefault });
    signal.throwIfAborted();
    printVerification(verification, base, flags);
    if (step) await reportToJob(step, verification);
    process.exitCode = VERDICTS[readVerdict(verification.goal)].exitCode;
  } catch (caught) {
    const error = caught as Error;
    if (!signal.aborted) throw Object.assign(error, { message: rewordAdvice(error.message) });
    // The error may tell of files that could not be put back.
    note(error.name === "AbortError" ? "Interrupted." : error.message);
    note(STALE_OUTPUT);
  }
}

function start(values: ValuesByOption, flags: OutputFlags, action: ActionContext | undefined): Promise<void> {
  if (action) return run(values, flags, { step: action.step, installsByDefault: true });
  if (!flags.github) return run(values, flags, { installsByDefault: false });
  // GitHub reads both streams, so an answer that may be sent to a file keeps stdout to itself.
  const step = new JobStep(flags.json || flags.markdown ? process.stderr : process.stdout);
  return step.reportIfFails(() => run(values, flags, { step, installsByDefault: false }));
}

/** The gates' options come from the table that /goal reads. */
export function defineVerify(command: Command, action?: ActionContext): void {
  const values: ValuesByOption = {};
  function add(name: string, value: string | undefined, help: string): Option {
    const option = new Option(
      `--${name}${value ? ` <${value}>` : ""}`,
      help.replace(/^./, (first) => first.toLowerCase()),
    );
    command.addOption(option).on(`option:${name}`, (typed = "true") => {
      // commander would take the next option for the value that an unset variable left out.
      if (typed.startsWith("--")) command.error(`error: option '${option.flags}' argument missing`);
      values[name] = [...(values[name] ?? []), typed];
    });
    return option;
  }
  add("base", "REF", "The branch or commit that the change is meant for").makeOptionMandatory();
  for (const [name, { value, help, repeats }] of Object.entries(OPTIONS))
    add(name, value, repeats ? `${help} (repeats)` : help);
  command
    .addOption(new Option("--json", "print the receipt").conflicts("markdown"))
    .option("--markdown", "print the text for a job summary")
    .option("--github", "in GitHub Actions, write the job's summary and annotate the pull request")
    .action((flags) => start(values, flags, action));
}
