// The command line of goalpost verify, and what it prints.
import { constants } from "node:os";
import { type Command, Option } from "commander";
import { GATES } from "../gates/list.ts";
import { listGates, readGateState } from "../gates/state.ts";
import { type Goal, latestRun } from "../goal/state.ts";
import { type OptionSpec, OptionValues, type ValuesByOption } from "../options/spec.ts";
import { buildLog } from "../report/log.ts";
import { formatReceiptMarkdown } from "../report/receipt-markdown.ts";
import { formatRows, listApprovalRows, listFileRows, type Row } from "../report/status.ts";
import { plain } from "../util/text.ts";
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

const VERDICTS = {
  holds: { exitCode: 0, colour: "green", title: "The change holds" },
  refused: { exitCode: 1, colour: "red", title: "The change is refused" },
  needsApproval: { exitCode: 3, colour: "yellow", title: "Changed tests need a person's approval" },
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
  return `${paint(colour, title)}\n${rewordAdvice(plain(formatRows(rows.filter(([, value]) => value))))}`;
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

function printVerification(verification: Verification, base: string, asJson: boolean): void {
  if (!verification.receipt) {
    answer(formatVerdict(verification, base));
    return;
  }
  const { goal, mergeBase } = verification;
  const verdict = readVerdict(goal);
  const { title } = VERDICTS[verdict];
  const receipt = { ...verification.receipt, verify: { verdict, base, mergeBase } };
  if (asJson) answerJson(receipt);
  else answer(rewordAdvice(formatReceiptMarkdown(goal, receipt, title)));
  // With the answer sent to a file, the job's log would not say how it ended.
  note(rewordAdvice(verdict === "refused" ? `${title}: ${goal.reason}` : `${title}.`));
}

async function run(
  values: ValuesByOption,
  { json = false, markdown = false }: { json?: boolean; markdown?: boolean },
): Promise<void> {
  const options = new OptionValues(values);
  const base = await treatErrorsAsUsage(async () => validateOptions(options));
  const signal = abortOnSignals();
  try {
    const verification = await verify({ cwd: process.cwd(), base, options, signal, wantsReceipt: json || markdown });
    signal.throwIfAborted();
    printVerification(verification, base, json);
    process.exitCode = VERDICTS[readVerdict(verification.goal)].exitCode;
  } catch (caught) {
    const error = caught as Error;
    if (!signal.aborted) throw Object.assign(error, { message: rewordAdvice(error.message) });
    // The error may tell of files that could not be put back.
    note(error.name === "AbortError" ? "Interrupted." : error.message);
    note(STALE_OUTPUT);
  }
}

/** The gates' options come from the table that /goal reads. */
export function defineVerify(command: Command): void {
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
    .action((options) => run(values, options));
}
