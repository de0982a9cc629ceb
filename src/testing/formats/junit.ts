// Parsing JUnit XML, from any command that leaves it.
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { isTest, type ReportEntry, type TestResult } from "../results.ts";

const listChildren = (element: XmlElement): XmlElement[] =>
  element.children.filter((node) => node instanceof XmlElement);

const FAILURE = /^(failure|error)$/;
const FAILED_ATTEMPT = /^flaky(Failure|Error)$/;
/** A test with a warning, in PHPUnit, has neither failed nor passed. */
const NO_VERDICT = /^(skipped|ignored|disabled|pending|todo|incomplete|warning)$/;
/** The values of `status` and `result`, as ctest, googletest, Bazel, Ginkgo and behave write them. */
const PASSED = /^(|run|completed|pass(ed)?|success(ful)?|ok)$/;
const NOT_RUN = /^(notrun|notexecuted|suppressed|skip(ped)?|disabled|ignored|pending|todo|untested|filtered)$/;

/** Runners copy a test's output into the report, with characters that XML allows neither raw nor by their number. */
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]|&#(x0*([0-8bcef]|1[\da-f])|0*([0-8]|1[124-9]|2\d|3[01]));/giu;

const readMessage = (failure: XmlElement): string => failure.attributes.message || failure.text.trim();

function readStatus(testcase: XmlElement): Pick<TestResult, "status" | "message" | "isFlaky"> {
  const children = listChildren(testcase);
  const failure = children.find(({ name }) => FAILURE.test(name));
  if (failure) return { status: "failed", message: readMessage(failure) };
  const { status = "", result = "" } = testcase.attributes;
  const stated = [status, result].map((value) => value.toLowerCase().replace(/[\s_-]/g, ""));
  const unknown = stated.find((value) => !PASSED.test(value) && !NOT_RUN.test(value));
  if (unknown) return { status: "failed", message: `The report gives its status as "${unknown}".` };
  const isSkipped =
    stated.some((value) => NOT_RUN.test(value)) ||
    children.some(({ name }) => NO_VERDICT.test(name)) ||
    Object.entries(testcase.attributes).some(([name, value]) => NO_VERDICT.test(name) && /^(true|1)$/i.test(value));
  if (isSkipped) return { status: "skipped" };
  const wasRetried = children.some(({ name }) => FAILED_ATTEMPT.test(name));
  return wasRetried ? { status: "passed", isFlaky: true } : { status: "passed" };
}

/** What the XML says of one test. `suites` are the names of the elements around it, with the outermost first. */
export interface JunitTestcase {
  file: string;
  classname: string;
  name: string;
  suites: string[];
}

/** Gives a test its file and its name. Runners differ in where they put those. */
type IdentifyTest = (testcase: JunitTestcase) => { file: string; name: string };

const identifyByClass: IdentifyTest = ({ file, classname, name, suites }) => ({
  file,
  name: [classname || suites.at(-1), name].filter(Boolean).join(" > "),
});

function readEntries(element: XmlElement, suites: string[], identify: IdentifyTest): ReportEntry[] {
  const { name = "", classname = "", file = "" } = element.attributes;
  // A suite has a failure of its own when its set-up fails.
  if (FAILURE.test(element.name))
    return [{ file: "", name: suites.at(-1) ?? "", status: "suiteError", message: readMessage(element) }];
  if (element.name !== "testcase") {
    const innerSuites = name ? [...suites, name] : suites;
    return listChildren(element).flatMap((child) => readEntries(child, innerSuites, identify));
  }
  const test = { ...identify({ file, classname, name, suites }), ...readStatus(element) };
  const nested = listChildren(element).filter((child) => child.name === "testcase");
  return [test, ...nested.flatMap((child) => readEntries(child, [...suites, test.name], identify))];
}

/** Throws for XML that is not well formed. */
export function parseJunit(xml: string, identify: IdentifyTest = identifyByClass): ReportEntry[] {
  const { root } = parseXml(xml.replace(CONTROL_CHARACTER, ""));
  return root ? readEntries(root, [], identify) : [];
}

/** Gradle names a case of a parametrized test by its arguments alone, so the cases of two tests may share a name. */
const NAMED_BY_ARGUMENTS = / > \[\d+\]/;

/**
 * Makes one test of a name that is listed once for each attempt. Only a failure is retried, so a name that comes
 * again after a pass or a skip belongs to several tests, which all stay.
 */
export function mergeRetries(entries: ReportEntry[]): ReportEntry[] {
  const groups = Map.groupBy(entries.filter(isTest), ({ file, name }) => `${file}\0${name}`);
  const superseded = new Set<ReportEntry>();
  const flaky = new Set<ReportEntry>();
  for (const attempts of groups.values()) {
    const last = attempts.pop();
    if (!last || last.status === "skipped" || NAMED_BY_ARGUMENTS.test(last.name)) continue;
    if (attempts.length === 0 || attempts.some(({ status }) => status !== "failed")) continue;
    for (const attempt of attempts) superseded.add(attempt);
    if (last.status === "passed") flaky.add(last);
  }
  return entries
    .filter((entry) => !superseded.has(entry))
    .map((entry) => (flaky.has(entry) ? { ...entry, isFlaky: true } : entry));
}
