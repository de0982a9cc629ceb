// A verdict as the model reads it, a person reads it and the session keeps it.
// Each is bounded, however many tests there are.
import type { Problem } from "../../../testing/compare/compare.ts";
import {
  describeProblems,
  formatProblem,
  isRootCause,
  shortenMessage,
  summarizeProblems,
} from "../../../testing/compare/problems.ts";
import { formatName, isTest, listFailures, listPassed, type TestResults } from "../../../testing/results.ts";
import { fence } from "../../../util/fence.ts";
import { count, exact, listSome, oneLine, shellQuote } from "../../../util/text.ts";
import type { GateOutcome } from "../../gate.ts";
import { CHANGE_KINDS } from "../changes/change-kind.ts";
import type { LostLines } from "../changes/lost-lines.ts";
import type { ClaimBasis } from "../claim.ts";
import type { ChangeKind, Counts, EditedFile, NeverRanEntry, TestsResult } from "../stored.ts";
import { isUnexplained } from "../verdict/never-ran.ts";
import type { NotShown } from "../verdict/shown.ts";
import type { TestsVerdict } from "../verdict/verdict.ts";
import { digestJson, MAX_STORED_CHANGES } from "./approval.ts";
import { formatNeverRan, leaveAsIs, listChanges, listEditedFiles, listNeverRan } from "./attention.ts";
import { summarizeShown } from "./report.ts";

const MAX_STORED_NAMES = 100;
const MAX_LISTED_NAMES = 30;
const MAX_STORED_LINES = { ofFile: 50, inAll: 200 };

const DECLARE_ADVICE = `If the objective calls for a change, keep it and declare it in your claim: changed_tests: [{name, reason}]. Otherwise mend the code, so that the test passes as it was. name is a test as listed, or a file for all of its tests. A renamed test needs an entry of its own that also gives its new name in the field "now", or it counts as removed. The user sees each.`;

const NEW_FAILURE_ADVICE = `These did not fail at the start. If the objective changes what an old test expects, update that test and declare it in your claim: changed_tests: [{name, reason}]. Otherwise mend the code. If you declare a test and leave it failing, that stops the goal for the user's approval.`;

const NEVER_RAN_ADVICE = `Make each one run: remove its skip, or put its file where the test command finds it. If it cannot run here, declare it in your claim: changed_tests: [{name, reason}]. That needs no approval, and the user sees it.`;

/** One reason to refuse the claim. */
interface RefusalReason {
  /** In a few words, for the user. */
  headline: string;
  /** For the footer, where the count alone would look like a pass. */
  footerNote?: string;
  heading?: string;
  output?: string | undefined;
  /** For the agent alone. */
  advice?: string | undefined;
}

/** A suite error counts as one failure. */
export function countResults(results: TestResults): Counts {
  return {
    passed: listPassed(results).length,
    failed: listFailures(results).length,
    skipped: results.tests.filter(({ status }) => status === "skipped").length,
  };
}

/** Declarations and approvals matter only if a test has changed or never ran. */
export function digestBasis({ config, approvals, declared }: ClaimBasis, result: TestsResult | undefined): string {
  const mayMatter = Boolean(result?.changed?.total || result?.neverRan?.total);
  return digestJson([config, mayMatter ? [declared, approvals] : false]);
}

const nameFiles = (paths: string[]): string => oneLine(listSome(paths, 2), 80);

function explainProblems({ run, problems, swappedFiles }: TestsVerdict, isLight: boolean): RefusalReason {
  const headline = summarizeProblems(problems, run);
  const output = describeProblems(problems, run);
  if (!swappedFiles)
    return {
      headline,
      output,
      advice: isLight && problems.some(({ kind }) => kind === "failed") ? NEW_FAILURE_ADVICE : undefined,
    };
  const options = swappedFiles.slice(0, 5).map((path) => `--tests-files ${shellQuote(`!${path}`)}`);
  return {
    headline: `${headline} (with ${nameFiles(swappedFiles)} as at the start)`,
    output,
    advice: `If the objective really needs those files to change, only the user can allow it: set the status "blocked", and ask them to type: /goal resume ${options.join(" ")}`,
  };
}

function tallyUndeclared(undeclared: Problem[]): string {
  const phrases: [kinds: Problem["kind"][], singular: string, plural: string][] = [
    [["failed", "edited"], "fails", "fail"],
    [["notRun"], "cannot run", "cannot run"],
    [["missing", "skipped"], "is gone or skipped", "are gone or skipped"],
  ];
  const parts: string[] = [];
  for (const [kinds, singular, plural] of phrases) {
    const amount = undeclared.filter(({ kind }) => kinds.includes(kind)).length;
    if (amount) parts.push(`${exact(amount)} ${amount > 1 ? plural : singular}`);
  }
  return parts.join(", ") || "they cannot run";
}

function explainUndeclared({ run, undeclared = [], editedFiles = [], newNames = [] }: TestsVerdict): RefusalReason {
  const cause = editedFiles.length ? `${nameFiles(editedFiles)} changed, not declared` : "not declared";
  const files = editedFiles.length ? ` Changed since the start: ${listSome(editedFiles, 5)}.` : "";
  const beside = newNames.length ? `\nNew beside them: ${oneLine(listSome(newNames, 10), 800)}` : "";
  return {
    headline: `${summarizeProblems(undeclared, run)} (${cause})`,
    footerNote: "old tests changed and not declared",
    heading: `Old versions: ${tallyUndeclared(undeclared)}.${files}`,
    output: describeProblems(undeclared, run) + beside,
    advice: DECLARE_ADVICE,
  };
}

function explainNeverRan(entries: NeverRanEntry[]): RefusalReason {
  const listed = { first: entries, total: entries.length };
  return {
    headline: `new tests never ran: ${oneLine(
      listSome(
        entries.map((entry) => formatNeverRan(entry)),
        2,
      ),
      240,
    )}`,
    footerNote: "but new tests never ran",
    heading: "But these new tests never ran:",
    output: listNeverRan(listed, { max: MAX_LISTED_NAMES, quote: leaveAsIs }).join("\n"),
    advice: NEVER_RAN_ADVICE,
  };
}

/** For a person, who can drop --prove if no test could show this kind of change. */
function adviseOnLackOfProof(why: string, kind: ChangeKind = "source"): string {
  if (kind === "source") return `${why}. For a refactoring, use --tests in place of --prove`;
  const { fact, name } = CHANGE_KINDS[kind];
  return name ? `${fact}. For ${name}, use --tests in place of --prove` : why;
}

function explainLackOfProof({ why, advice, output }: NotShown, { isBaseline, touched }: TestsVerdict): RefusalReason {
  if (isBaseline) return { headline: `no test shows a change: ${why}`, advice };
  return {
    headline: `no test shows a change: ${adviseOnLackOfProof(why, touched)}`,
    footerNote: "but none shows a change",
    heading: `But no test shows a change: ${why}.`,
    output: output ? shortenMessage(output, 16).join("\n") : undefined,
    advice: `${advice} If the objective is a refactoring, which no test can show, set the status "blocked": it needs --tests alone, which the user gets with /goal resume --tests`,
  };
}

function listRefusalReasons(verdict: TestsVerdict, { config }: ClaimBasis): RefusalReason[] {
  const reasons: RefusalReason[] = [];
  if (verdict.problems.length) reasons.push(explainProblems(verdict, config.isLight === true));
  if (verdict.undeclared?.length) reasons.push(explainUndeclared(verdict));
  const neverRan = verdict.neverRan?.filter(isUnexplained) ?? [];
  if (neverRan.length) reasons.push(explainNeverRan(neverRan));
  if (verdict.notShown) reasons.push(explainLackOfProof(verdict.notShown, verdict));
  return reasons;
}

function keepFirst<Item, Kept>(items: Item[], convert: (item: Item) => Kept): { first: Kept[]; total: number } {
  return { first: items.slice(0, MAX_STORED_NAMES).map(convert), total: items.length };
}

function keepFirstLines(lostLines: LostLines[]): NonNullable<TestsResult["edited"]> {
  let room = MAX_STORED_LINES.inAll;
  return keepFirst(lostLines, ({ file, lines }): EditedFile => {
    const kept = lines.slice(0, Math.min(room, MAX_STORED_LINES.ofFile));
    room -= kept.length;
    return { file, lines: kept.map(({ text }) => oneLine(text, 200)), total: lines.length };
  });
}

function toStoredResult(verdict: TestsVerdict, basis: ClaimBasis): TestsResult {
  const { run, undeclared = [], changed = [], shownBy = [], fixed = [], added = [], flaky, touched } = verdict;
  const problems = [...verdict.problems, ...undeclared.filter((problem) => !isRootCause(problem))];
  const { failed = [], "did not load": unloaded = [] } = Object.groupBy(shownBy, ({ without }) => without);
  const result: TestsResult = {
    counts: countResults(run),
    fixed: keepFirst(fixed, formatName),
    added: keepFirst(added, formatName),
    flaky: keepFirst(flaky, formatName),
    problems: keepFirst(problems, (problem) => (problem.test ? formatName(problem.test) : formatProblem(problem, run))),
    changed: { first: changed.slice(0, MAX_STORED_CHANGES), total: changed.length },
    shownBy: keepFirst([...failed, ...unloaded], ({ test, without }) => ({ name: formatName(test), without })),
  };
  if (verdict.lostLines?.length) result.edited = keepFirstLines(verdict.lostLines);
  if (verdict.neverRan?.length) result.neverRan = keepFirst(verdict.neverRan, (entry) => entry);
  if (verdict.widerCommand) result.widerCommand = verdict.widerCommand;
  if (unloaded.length) result.unloaded = unloaded.length;
  if (touched) result.touched = touched;
  result.basis = digestBasis(basis, result);
  return result;
}

/** The number of tests that should have passed. */
function countExpected({ run, problems, absent }: TestsVerdict, { passed, failed }: Counts): number {
  if (problems.length === 0) return passed + failed;
  const wronglySkipped = problems.filter(({ kind }) => kind === "skipped").length;
  // A suite error is already counted as one failure, so it stands for one of the absent tests.
  return passed + failed + wronglySkipped + Math.max(0, absent.length - run.suiteErrors.length);
}

const fenceList = (title: string, lines: string[]): string[] =>
  lines.length ? [title, fence("output", lines.join("\n"))] : [];

function formatList<Item>(
  title: string,
  items: { first: Item[]; total: number } | undefined,
  format: (item: Item) => string,
): string[] {
  if (!items?.total) return [];
  const lines = items.first.slice(0, MAX_LISTED_NAMES).map(format);
  if (items.total > MAX_LISTED_NAMES) lines.push(`and ${exact(items.total - MAX_LISTED_NAMES)} more`);
  return fenceList(title, lines);
}

function formatHeading({ isBaseline, undeclared, swappedFiles }: TestsVerdict): string {
  if (isBaseline) return "Baseline";
  if (swappedFiles) return `Tests, with ${listSome(swappedFiles, 5)} as at the start`;
  return undeclared?.length ? "Current versions" : "Tests";
}

function describeAllowedFailures({ run, problems, changed = [] }: TestsVerdict): string[] {
  const declared = new Set(changed.filter(({ kind }) => kind === "failing").map(({ name }) => name));
  const failures = listFailures(run)
    .filter((test) => !declared.has(formatName(test)))
    .map((test): Problem => ({ kind: isTest(test) ? "failed" : "suiteError", test }));
  if (problems.length > 0 || failures.length === 0) return [];
  return ["The rest failed at the start, and may.", fence("output", describeProblems(failures, run))];
}

function describeRefusalReason({ heading, output, advice }: RefusalReason): string[] {
  const lines = [heading, output ? fence("output", output) : undefined, advice];
  return lines.filter((line) => line !== undefined);
}

/** The reviewer of --audit reads this too. */
function describePass(verdict: TestsVerdict, result: TestsResult, { approvals, config }: ClaimBasis): string[] {
  const style = { max: MAX_LISTED_NAMES, quote: leaveAsIs };
  const lines = fenceList("Old tests that changed:", listChanges(result.changed, approvals, style));
  if (verdict.approval) lines.push("The user is asked to approve them once a claim has passed every gate.");
  lines.push(
    ...fenceList("Lines that old tests have lost:", listEditedFiles(result.edited, { ...style, max: 10 })),
    ...fenceList("New tests that never ran:", listNeverRan(result.neverRan, style)),
    ...formatList(
      "What these tests did without the change:",
      result.shownBy,
      ({ name, without }) => `${without}: ${name}`,
    ),
  );
  if (verdict.shownBy?.length === 0 && !config.isLight) lines.push(`Shown: ${summarizeShown(result)}.`);
  return lines;
}

function describeUnknownNames({ unknownNames = [] }: TestsVerdict): string[] {
  if (unknownNames.length === 0) return [];
  const quoted = unknownNames.map((name) => `"${oneLine(name, 160)}"`);
  return [`You declared ${listSome(quoted, 5)}, which is no old test and no file of tests.`];
}

/** What a pass of the light policy leaves open. The other policies say that with their baseline run. */
function warnOfGaps({ run }: TestsVerdict): string | undefined {
  const sentences = [...run.leftOut];
  if (run.exitCode !== 0 && listFailures(run).length === 0)
    sentences.push(`No test fails, but the test command exits with ${run.exitCode}. It failed at the start too.`);
  return sentences.join(" ") || undefined;
}

export function explainVerdict(verdict: TestsVerdict, basis: ClaimBasis): GateOutcome<TestsResult> {
  const { notes = [] } = verdict;
  const result = toStoredResult(verdict, basis);
  const { passed } = result.counts;
  const total = countExpected(verdict, result.counts);
  const reasons = listRefusalReasons(verdict, basis);
  const explanation = [
    `${formatHeading(verdict)}: ${exact(passed)} of ${count(total, "test")} passed.`,
    ...describeAllowedFailures(verdict),
    ...(reasons.length ? reasons.flatMap(describeRefusalReason) : describePass(verdict, result, basis)),
    ...describeUnknownNames(verdict),
    ...formatList("Flaky, and passed when repeated:", result.flaky, String),
    ...verdict.run.leftOut,
    ...notes,
  ];
  const outcome: GateOutcome<TestsResult> = {
    result,
    summary: `tests ${passed}/${total}`,
    explanation: explanation.join("\n"),
    score: passed,
  };

  const [mainReason] = reasons;
  if (!mainReason)
    return { ...outcome, approval: verdict.approval, notice: basis.config.isLight ? warnOfGaps(verdict) : undefined };
  if (mainReason.footerNote) outcome.summary += `, ${mainReason.footerNote}`;
  // Where there is no agent, the refusal is all that a person reads, so it gets the details too.
  const details = basis.declared === "all" ? reasons.flatMap(({ output }) => output ?? []) : [];
  return { ...outcome, refusal: [`tests: ${mainReason.headline}`, ...details].join("\n") };
}
