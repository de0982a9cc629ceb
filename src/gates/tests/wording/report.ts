// The gate's wording for what the session has stored: the brief, the status, the last card and the receipts.
import { prose, span } from "../../../util/markdown.ts";
import { count, exact, oneLine } from "../../../util/text.ts";
import type { GateView } from "../../gate.ts";
import { CHANGE_KINDS } from "../changes/change-kind.ts";
import type { TestsState } from "../claim.ts";
import type { Counts, OldSourceFailure, TestsConfig, TestsResult, TruncatedNames } from "../stored.ts";
import { listUntested } from "../untested/untested-report.ts";
import { isApproved, type ListStyle, leaveAsIs, listChanges, listEditedFiles, listNeverRan } from "./attention.ts";

function formatCounts({ passed, failed, skipped }: Counts): string {
  const parts = [`${exact(passed)} passed`];
  if (failed) parts.push(`${exact(failed)} failed`);
  if (skipped) parts.push(`${exact(skipped)} skipped`);
  return parts.join(", ");
}

const countDeclaredFailures = ({ changed }: TestsResult): number =>
  changed?.first.filter(({ kind }) => kind === "failing").length ?? 0;

function summarizeOldTests({ changed }: TestsResult): string {
  const { first = [], total = 0 } = changed ?? {};
  const notMoved = first.filter(({ kind }) => kind !== "moved").length;
  // Moved tests come last. If the stored part of the list has none, all the rest are counted too.
  const amount = notMoved === first.length ? total : notMoved;
  return amount ? `${count(amount, "old test")} changed` : "nothing broke";
}

function summarizeProof({ shownBy, unloaded = 0, touched }: TestsResult): string {
  const failed = (shownBy?.total ?? 0) - unloaded;
  if (failed && unloaded)
    return `without the change, ${count(failed, "test")} ${failed > 1 ? "fail" : "fails"} and ${exact(unloaded)} cannot load`;
  if (failed) return `${count(failed, "test")} ${failed > 1 ? "show" : "shows"} the change`;
  if (unloaded) return `${count(unloaded, "test")} cannot load without the change`;
  if (touched && touched !== "source") return CHANGE_KINDS[touched].fact;
  return "no test is known to show the change";
}

/** What a pass has shown, and no more. */
export const summarizeShown = (result: TestsResult): string =>
  `${summarizeOldTests(result)}; ${summarizeProof(result)}`;

/** The light policy looks for no proof, and says instead how many tests are left failing. */
function summarizeLight(result: TestsResult): string {
  const newlyFailing = countDeclaredFailures(result);
  const stillFailing = result.counts.failed - newlyFailing;
  const changed =
    (result.changed?.total ?? 0) -
    newlyFailing -
    (result.changed?.first.filter(({ kind }) => kind === "moved").length ?? 0);
  const parts: string[] = [];
  if (newlyFailing) parts.push(`${count(newlyFailing, "test")} newly failing`);
  if (changed) parts.push(`${count(changed, "old test")} changed`);
  if (parts.length === 0)
    parts.push(stillFailing ? "no new test failure" : `${count(result.counts.passed, "test")} passed`);
  if (stillFailing) parts.push(`${exact(stillFailing)} failing as at the start`);
  return parts.join("; ");
}

function summarizePass(config: TestsConfig, result: TestsResult): string {
  const summary = config.isLight ? summarizeLight(result) : summarizeShown(result);
  const { first = [], total = 0 } = result.neverRan ?? {};
  const noun = first.every(({ why }) => why === "missed") ? "new test file" : "new test";
  return total ? `${summary}; ${count(total, noun)} never ran` : summary;
}

/** Returns one line, or none if there are no names. */
function formatNames(title: string, names: TruncatedNames | undefined, { max, quote }: ListStyle): string[] {
  if (!names?.first.length) return [];
  const shown = names.first.slice(0, max);
  const rest = names.total > shown.length ? ` and ${exact(names.total - shown.length)} more` : "";
  return [`${title}: ${shown.map(quote).join(", ")}${rest}`];
}

function listFindings(result: TestsResult, style: ListStyle): string[] {
  const { shownBy = { first: [], total: 0 }, unloaded = 0, added } = result;
  const listShowing = (how: OldSourceFailure): string[] =>
    shownBy.first.filter(({ without }) => without === how).map(({ name }) => name);
  const failed = { first: listShowing("failed"), total: shownBy.total - unloaded };
  const didNotLoad = { first: listShowing("did not load"), total: unloaded };
  // A new test that shows the change is not listed again.
  const otherAdded = added.first.filter((name) => !shownBy.first.some((shown) => shown.name === name));
  const alreadyListed = added.first.length - otherAdded.length;
  return [
    ...formatNames(unloaded ? "that fail without the change" : "that show the change", failed, style),
    ...formatNames("that cannot load without the change", didNotLoad, style),
    ...formatNames("fixed", result.fixed, style),
    ...formatNames(
      alreadyListed ? "also added" : "added",
      { first: otherAdded, total: added.total - alreadyListed },
      style,
    ),
    ...formatNames("flaky", result.flaky, style),
    ...formatNames("renamed or replaced", result.replaced, style),
  ];
}

function writeBrief(config: TestsConfig): string[] {
  if (config.isLight)
    return [
      `No test newly fails (\`${config.command}\`). One that failed at the start may still fail. If the objective changes or removes an old test, declare it in changed_tests.`,
    ];
  const which = config.noWorse ? "Every test that passed at the start" : "Every test that ran at the start";
  const excluded = config.files.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const exception = excluded.length
    ? ` In ${excluded.join(", ")}, tests may change as far as the objective needs.`
    : "";
  const conditions = [
    `${which} passes (\`${config.command}\`), and so do new ones. Old tests, their fixtures and the runner's config are also run as they were, so editing or skipping them fixes nothing. If the objective itself changes an old test, update it and declare it in changed_tests. A renamed one needs its own entry, with its new name in the field "now".${exception}`,
  ];
  if (config.prove)
    conditions.push(
      "A test fails without your change and passes with it. Put a new one in a test file, not inside a source file.",
    );
  return conditions;
}

function writeStatus({ config, baseline }: TestsState): string {
  if (config.isLight)
    return `tests: ${oneLine(config.command)}, no worse than at the start (--no-tests turns this off; --tests is stricter)`;
  const parts = [oneLine(config.command)];
  if (config.prove) parts.push("a test must show the change");
  if (config.untested) parts.push("untested parts are named");
  if (config.mayChange) parts.push("old tests may be rewritten");
  if (config.noWorse) parts.push("no worse than at the start");
  if (config.files.length) parts.push(`files ${config.files.join(" ")}`);
  const atBaseline = baseline ? ` (at the start ${formatCounts(baseline.counts)})` : "";
  return `tests: ${parts.join(", ")}${atBaseline}`;
}

function writeCard(state: TestsState): string[] {
  const { result } = state;
  if (!result) return [];
  const counts = formatCounts(result.counts);
  const isPlainPass = state.config.isLight && !result.counts.failed && !result.changed?.total;
  return [
    ...listChanges(result.changed, state.approvals, { max: 10, quote: leaveAsIs }, "test "),
    ...listNeverRan(result.neverRan, { max: 5, quote: leaveAsIs }, "new test never ran: "),
    isPlainPass ? `tests: ${counts}` : `tests: ${counts}; ${summarizePass(state.config, result)}`,
    ...listEditedFiles(result.edited, { max: 5, quote: (text) => oneLine(text, 80) }, "test file "),
    ...listFindings(result, { max: 5, quote: leaveAsIs }).map((line) => `tests ${line}`),
    ...listUntested(result.untested, oneLine).map((line) => `untested: ${line}`),
  ];
}

function writeReceipt({ config, baseline, result, approvals }: TestsState): GateView["receipt"] {
  const changed = (result?.changed?.first ?? []).map((entry) => {
    const { name, kind, reason = null, now = null } = entry;
    return { name, kind, reason, now, approved: isApproved(entry, approvals) };
  });
  const edited = (result?.edited?.first ?? []).map(({ file, lines, total }) =>
    total > lines.length ? { file, lines, moreLines: total - lines.length } : { file, lines },
  );
  const neverRan = (result?.neverRan?.first ?? []).map(({ name, why, excuse, reason }) => ({
    name,
    why,
    reason: reason || excuse || null,
  }));
  const tests = {
    command: result?.widerCommand ?? config.command,
    before: baseline?.counts ?? null,
    after: result?.counts ?? null,
    fixed: result?.fixed.first ?? [],
    added: result?.added.first ?? [],
    flaky: result?.flaky.first ?? [],
    problems: result?.problems.first ?? [],
    shown: result?.problems.total === 0 ? summarizePass(config, result) : null,
    shownBy: result?.shownBy?.first ?? [],
    changed,
    edited,
    neverRan,
    untested: result?.untested ?? null,
  };
  return { tests };
}

function writeMarkdown(state: TestsState): GateView["markdown"] {
  const { config, baseline, result } = state;
  const style = { max: 100, quote: span };
  const parts = [result ? formatCounts(result.counts) : "not run"];
  if (baseline) parts.push(`at the start ${formatCounts(baseline.counts)}`);
  const summary = result?.problems.total === 0 ? summarizePass(config, result) : undefined;
  // The counts have said so already.
  if (summary && !/^[\d,]+ tests? passed$/.test(summary)) parts.push(summary);
  const markdown: GateView["markdown"] = {
    attention: [
      ...listChanges(result?.changed, state.approvals, style, "Test "),
      ...listNeverRan(result?.neverRan, style, "New test never ran: "),
      ...listEditedFiles(result?.edited, { ...style, max: 20 }, "Test file ", 10),
    ],
    items: [`Tests ${span(result?.widerCommand ?? config.command)}: ${parts.join("; ")}`],
  };
  const lists = result ? [...formatNames("with problems", result.problems, style), ...listFindings(result, style)] : [];
  if (lists.length) markdown.sections = { Tests: lists.map((line) => `- Tests ${line}`).join("\n") };
  const untested = listUntested(result?.untested, span).map(
    (line) => `- ${line.replace(/^./, (first) => first.toUpperCase())}`,
  );
  if (untested.length) markdown.sections = { ...markdown.sections, "Untested parts": untested.join("\n") };
  return markdown;
}

/** The view of a goal whose tests could not run. It must never read as a pass. */
export function describeTestsNotRun(why: string): Pick<GateView, "card" | "shown" | "receipt" | "markdown"> {
  return {
    card: [`tests not run: ${why}`],
    shown: `tests not run: ${why}`,
    receipt: { testsNotRun: why },
    markdown: { items: [], attention: [`**The tests were not run:** ${prose(why)}`] },
  };
}

export function describeTestsGate(state: TestsState): GateView {
  const { result } = state;
  if (!result?.notRun && !result?.isNotNeeded)
    return describeResults({ ...state, baseline: result?.baseline ?? state.baseline });
  const view = describeResults({ ...state, result: undefined });
  if (!result.notRun) return { ...view, card: ["tests: not run, since no code changed"] };
  const notRun = describeTestsNotRun(result.notRun);
  return { ...view, ...notRun, receipt: { ...view.receipt, ...notRun.receipt } };
}

function describeResults(state: TestsState): GateView {
  return {
    brief: writeBrief(state.config),
    status: [writeStatus(state)],
    card: writeCard(state),
    shown: state.result ? summarizePass(state.config, state.result) : undefined,
    receipt: writeReceipt(state),
    markdown: writeMarkdown(state),
    // In `eslint src && mocha test`, one folder is the work, and this gate judges the other itself.
    commands: [{ command: state.config.command, onlyFilesCount: true }],
  };
}
