// The command line of goalpost verify, and what it prints.
import { constants } from "node:os";
import { type Command, Option } from "commander";
import { firstRefusal } from "../gates/judge.ts";
import { GATES } from "../gates/list.ts";
import { fromEachGate } from "../gates/state.ts";
import { OPTIONS } from "../gates/terms.ts";
import { OptionValues, type Values } from "../options/spec.ts";
import { receiptMarkdown } from "../report/receipt-markdown.ts";
import { filesRows, type Row, rowsAsText } from "../report/status.ts";
import { plain } from "../text/format.ts";
import { answer, answerJson, asUsage, note, paint } from "./terminal.ts";
import { type Verification, verify } from "./verify.ts";

/** The others need a model, or a goal's history. */
const GATE_IDS = ["tests", "checks", "protect"];
const NAMES = [
  ...GATES.filter(({ id }) => GATE_IDS.includes(id)).flatMap(({ options }) => Object.keys(options)),
  "setup",
];
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const VERDICTS = {
  holds: { exitCode: 0, colour: "green", title: "The change holds" },
  refused: { exitCode: 1, colour: "red", title: "The change is refused" },
  needsApproval: { exitCode: 3, colour: "yellow", title: "Changed tests need a person's approval" },
} as const;

function verdictOf({ goal, outcomes }: Verification): keyof typeof VERDICTS {
  if (!firstRefusal(outcomes) && [...outcomes.values()].some(({ approval }) => approval)) return "needsApproval";
  return goal.status === "complete" ? "holds" : "refused";
}

/** The gates word their advice for pi, where an option follows /goal. */
const forShell = (text: string): string => text.replace(/\/goal (?=--)| \(\/goal diff\)/g, "");

function verdictText(verification: Verification, base: string): string {
  const { goal, outcomes, mergeBase } = verification;
  const { colour, title } = VERDICTS[verdictOf(verification)];
  const refusal = firstRefusal(outcomes);
  const isRefused = verdictOf(verification) === "refused";
  const shown = fromEachGate(goal, (gate, state) =>
    state.proof === undefined || outcomes.get(gate.id)?.refusal !== undefined || !outcomes.has(gate.id)
      ? []
      : gate.card({ ...state, proof: state.proof }),
  );
  const rows: Row[] = [
    ["Why", isRefused ? (goal.reason ?? "") : ""],
    ["Base", `${base}, from ${mergeBase.slice(0, 12)}`],
    ["Shown", shown.join("\n")],
    ...filesRows(goal),
  ];
  const details = [...outcomes.values()].flatMap(({ approval }) => approval?.details ?? []);
  const body = [rowsAsText(rows.filter(([, value]) => value)), ...details, refusal?.explanation ?? ""];
  return `${paint(colour, title)}\n${forShell(plain(body.join("\n\n")))}`;
}

async function run(values: Values, { json, markdown }: { json?: boolean; markdown?: boolean }): Promise<void> {
  const given = new OptionValues(values);
  const base = await asUsage(async () => {
    for (const name of NAMES) OPTIONS[name]?.repeats ? given.many(name) : given.one(name);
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
    const verification = await verify({ cwd: process.cwd(), base, given, signal });
    signal.throwIfAborted();
    const { goal, mergeBase } = verification;
    const verdict = verdictOf(verification);
    const receipt = { ...verification.receipt, verify: { verdict, base, mergeBase } };
    if (json) answerJson(receipt);
    else answer(markdown ? forShell(receiptMarkdown(goal, receipt)) : verdictText(verification, base));
    // With the answer sent to a file, the job's log would not say how it ended.
    if (json || markdown)
      note(forShell(`${VERDICTS[verdict].title}${verdict === "refused" ? `: ${goal.reason}` : "."}`));
    process.exitCode = VERDICTS[verdict].exitCode;
  } catch (error) {
    if (!signal.aborted) throw Object.assign(error as Error, { message: forShell((error as Error).message) });
    note((error as Error).name === "AbortError" ? "Interrupted." : (error as Error).message);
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
  for (const name of NAMES) {
    const { value, help, repeats } = OPTIONS[name] ?? {
      value: "CMD",
      help: "Run once for each side, before its tests",
    };
    add(name, value, repeats ? `${help} (repeats)` : help);
  }
  command
    .addOption(new Option("--json", "print the receipt").conflicts("markdown"))
    .option("--markdown", "print the text for a job summary")
    .action((options) => run(values, options));
}
