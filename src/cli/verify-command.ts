// The command line of goalpost verify, and what it prints.
import { constants } from "node:os";
import { type Command, Option } from "commander";
import { GATES } from "../gates/list.ts";
import { listGates, readGateState } from "../gates/state.ts";
import { type Goal, latestRun } from "../goal/state.ts";
import { type OptionSpec, OptionValues, type Values } from "../options/spec.ts";
import { logOf } from "../report/log.ts";
import { receiptMarkdown } from "../report/receipt-markdown.ts";
import { approvalRows, filesRows, type Row, rowsAsText } from "../report/status.ts";
import { plain } from "../util/text.ts";
import { answer, answerJson, asUsage, note, paint } from "./terminal.ts";
import { STALE_OUTPUT, type Verification, verify } from "./verify.ts";

/** The others need a model, or a goal's history. */
const GATE_IDS = ["tests", "checks", "protect"];
const OPTIONS: Record<string, OptionSpec> = {
  ...Object.assign({}, ...GATES.filter(({ id }) => GATE_IDS.includes(id)).map(({ options }) => options)),
  setup: { value: "CMD", help: "A command to run once for each side, before its gates" },
};
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const VERDICTS = {
  holds: { exitCode: 0, colour: "green", title: "The change holds" },
  refused: { exitCode: 1, colour: "red", title: "The change is refused" },
  needsApproval: { exitCode: 3, colour: "yellow", title: "Changed tests need a person's approval" },
} as const;

function verdictOf({ status, pendingApproval }: Goal): keyof typeof VERDICTS {
  if (status === "complete") return "holds";
  return pendingApproval ? "needsApproval" : "refused";
}

/** The gates word their advice for pi, where an option follows /goal. */
const forShell = (text: string): string => text.replace(/\/goal (?=--)| \(\/goal diff\)/g, "");

function verdictText({ goal, mergeBase, isJudged }: Verification, base: string): string {
  const verdict = verdictOf(goal);
  const { results = {} } = latestRun(goal) ?? {};
  const passed = listGates(goal.gates).filter(({ id }) => isJudged && results[id]?.passed);
  const shown = passed.flatMap((gate) => gate.describe(readGateState(gate, goal)).card);
  const rows: Row[] = [
    ["Why", verdict === "refused" ? (goal.reason ?? "") : ""],
    ["Base", `${base}, from ${mergeBase.slice(0, 12)}`],
    ["Shown", shown.join("\n")],
    ...(isJudged ? filesRows(goal) : []),
    ...logOf(goal).flatMap(({ type, text }): Row[] => (type === "remark" ? [["Note", text]] : [])),
    ...approvalRows(goal),
  ];
  const { colour, title } = VERDICTS[verdict];
  return `${paint(colour, title)}\n${forShell(plain(rowsAsText(rows.filter(([, value]) => value))))}`;
}

async function run(values: Values, { json, markdown }: { json?: boolean; markdown?: boolean }): Promise<void> {
  const given = new OptionValues(values);
  const base = await asUsage(async () => {
    for (const [name, { repeats }] of Object.entries(OPTIONS)) repeats ? given.many(name) : given.one(name);
    return given.one("base") as string;
  });
  const interruption = new AbortController();
  const { signal } = interruption;
  for (const name of SIGNALS)
    process.on(name, () => {
      if (!signal.aborted) process.exitCode = 128 + constants.signals[name];
      interruption.abort(new Error("Interrupted."));
    });
  try {
    const wantsReceipt = Boolean(json || markdown);
    const verification = await verify({ cwd: process.cwd(), base, given, signal, wantsReceipt });
    signal.throwIfAborted();
    const { goal, mergeBase } = verification;
    const verdict = verdictOf(goal);
    const receipt = verification.receipt && { ...verification.receipt, verify: { verdict, base, mergeBase } };
    if (!receipt) answer(verdictText(verification, base));
    else if (json) answerJson(receipt);
    else answer(forShell(receiptMarkdown(goal, receipt, VERDICTS[verdict].title)));
    // With the answer sent to a file, the job's log would not say how it ended.
    if (receipt) note(forShell(`${VERDICTS[verdict].title}${verdict === "refused" ? `: ${goal.reason}` : "."}`));
    process.exitCode = VERDICTS[verdict].exitCode;
  } catch (error) {
    if (!signal.aborted) throw Object.assign(error as Error, { message: forShell((error as Error).message) });
    // The error may tell of files that could not be put back.
    note((error as Error).name === "AbortError" ? "Interrupted." : (error as Error).message);
    note(STALE_OUTPUT);
  }
}

/** The gates' options come from the table that /goal reads. */
export function defineVerify(command: Command): void {
  const values: Values = {};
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
