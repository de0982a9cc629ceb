// What a reviewer is shown beside the lines of a pull request: failing tests, changed tests and untested parts.

import type { TestsResult } from "../gates/tests/stored.ts";
import { formatPart } from "../gates/tests/untested/untested-report.ts";
import { explainChange, formatNeverRan } from "../gates/tests/wording/attention.ts";
import { type Goal, latestRun } from "../goal/state.ts";
import { containsLine, indexTestBlocks, type TestBlock } from "../testing/files/test-blocks.ts";
import { Project } from "../testing/project.ts";
import type { TestResult } from "../testing/results.ts";
import { hasTestFileName } from "../testing/runners/list.ts";
import { parentFolder } from "../util/paths.ts";
import type { Annotation, Place } from "./github.ts";

type LocateTest = (name: string) => Place | undefined;

/** Tests in different groups may share a title, so each group in the name narrows the choice. */
function findTestBlock(text: string, test: TestResult): TestBlock | undefined {
  const findBlocks = indexTestBlocks(text);
  let blocks = findBlocks(test);
  for (const name of test.name.split(" > ").slice(0, -1)) {
    const groups = findBlocks({ ...test, name });
    const inGroup = blocks.filter(({ titleLine }) => groups.some((group) => containsLine(group, titleLine)));
    if (inGroup.length) blocks = inGroup;
  }
  return blocks[0];
}

/** Finds a test by the name that the gate has stored, as in "test/math.js: math > adds". */
function createLocator(project: Project | undefined): LocateTest {
  const files = [...(project?.files ?? [])];
  return (fullName) => {
    const startsWithLocation = (location: string): boolean =>
      fullName === location || fullName.startsWith(`${location}: `);
    const ownFile = files.find(startsWithLocation);
    // Go names only the folder of a test, and nothing at all at the repository's root.
    const inFolder = files.filter((file) => startsWithLocation(parentFolder(file)));
    const location = ownFile ?? (inFolder[0] ? parentFolder(inFolder[0]) : "");
    const name = location ? fullName.slice(location.length + 2) : fullName;
    const neighbours = location ? inFolder : files.filter((file) => !parentFolder(file));
    const test: TestResult = { file: location, name, status: "failed" };
    for (const file of ownFile ? [ownFile] : neighbours.filter(hasTestFileName)) {
      const block = name ? findTestBlock(project?.read(file) ?? "", test) : undefined;
      if (block) return { file, line: block.titleLine };
    }
    return ownFile ? { file: ownFile, line: 1 } : undefined;
  };
}

/** A refusal gives a failing test's name on a line that starts with a label, and indents its message below that. */
function findFailureMessage(name: string, refusal: string): string[] {
  const lines = refusal.split("\n").slice(1);
  const start = lines.findIndex((line) => /^[A-Z]/.test(line) && line.endsWith(name));
  if (start < 0) return [];
  const below = lines.slice(start + 1);
  const end = below.findIndex((line) => !line.startsWith("  "));
  return end < 0 ? below : below.slice(0, end);
}

function listErrors(refusal: string, tests: TestsResult | undefined, locate: LocateTest): Annotation[] {
  const names = tests?.problems.first ?? [];
  // If the suite did not start, the whole refusal says more than the names do.
  const hasAnyPassed = Boolean(tests?.counts.passed);
  if (names.length === 0 || (!hasAnyPassed && !names.some(locate)))
    return [{ level: "error", title: "The change is refused", message: refusal }];
  return names.map((name) => ({
    level: "error",
    title: "The tests do not pass",
    message: [name, ...findFailureMessage(name, refusal)].join("\n"),
    place: locate(name),
  }));
}

function listWarnings({ changed, neverRan }: TestsResult, locate: LocateTest): Annotation[] {
  const altered = (changed?.first ?? []).filter(({ kind }) => kind !== "moved");
  const unexcused = (neverRan?.first ?? []).filter(({ excuse }) => !excuse);
  return [
    ...altered.map(
      (entry): Annotation => ({
        level: "warning",
        title: entry.kind === "removed" ? "An existing test no longer runs" : "An existing test has changed",
        message: `${entry.name}: ${explainChange(entry)}.`,
        place: locate(entry.now ?? entry.name),
      }),
    ),
    ...unexcused.map(
      (entry): Annotation => ({
        level: "warning",
        title: "A new test never ran",
        message: formatNeverRan(entry),
        place: locate(entry.name),
      }),
    ),
  ];
}

function listNotices({ untested }: TestsResult): Annotation[] {
  return (untested?.parts ?? []).map((part) => ({
    level: "notice",
    title: "No test notices this part",
    message: `The tests also pass with the change to ${formatPart(part)} taken out.`,
    place: { file: part.file, line: part.line, endLine: part.endLine },
  }));
}

/** `isJudged` is false if the goal's latest run is that of the merge base. */
export async function listAnnotations(goal: Goal, isJudged: boolean, cwd: string): Promise<Annotation[]> {
  const tests = isJudged ? (latestRun(goal)?.proof.tests as TestsResult | undefined) : undefined;
  const locate = createLocator(await Project.open(cwd));
  const isRefused = goal.status !== "complete" && !goal.pendingApproval;
  const errors = isRefused ? listErrors(goal.reason ?? "", tests, locate) : [];
  return tests ? [...errors, ...listWarnings(tests, locate), ...listNotices(tests)] : errors;
}
