// Parsing JUnit XML, from any command that leaves it.
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import type { ReportEntry, TestResult } from "../results.ts";

const listChildren = (element: XmlElement): XmlElement[] =>
  element.children.filter((node) => node instanceof XmlElement);

const FAILURE = /^(failure|error)$/;
/** A test with a warning, in PHPUnit, has neither failed nor passed. */
const NO_VERDICT = /^(skipped|ignored|disabled|pending|todo|incomplete|warning)$/;
/** The values of `status` and `result`, as ctest, googletest, Bazel, Ginkgo and behave write them. */
const PASSED = /^(|run|completed|pass(ed)?|success(ful)?|ok)$/;
const NOT_RUN = /^(notrun|notexecuted|suppressed|skip(ped)?|disabled|ignored|pending|todo|untested|filtered)$/;

/** Runners copy a test's output into the report, with characters that XML allows neither raw nor by their number. */
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]|&#(x0*([0-8bcef]|1[\da-f])|0*([0-8]|1[124-9]|2\d|3[01]));/giu;

const readMessage = (failure: XmlElement): string => failure.attributes.message || failure.text.trim();

function readStatus(testcase: XmlElement): Pick<TestResult, "status" | "message"> {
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
  return { status: isSkipped ? "skipped" : "passed" };
}

function readEntries(element: XmlElement, suite: string): ReportEntry[] {
  const { name = "", classname, file = "" } = element.attributes;
  // A suite has a failure of its own when its set-up fails.
  if (FAILURE.test(element.name))
    return [{ file: "", name: suite, status: "suiteError", message: readMessage(element) }];
  if (element.name !== "testcase") return listChildren(element).flatMap((child) => readEntries(child, name || suite));
  const title = [classname || suite, name].filter(Boolean).join(" > ");
  const nested = listChildren(element).filter((child) => child.name === "testcase");
  return [{ file, name: title, ...readStatus(element) }, ...nested.flatMap((child) => readEntries(child, title))];
}

/** Throws for XML that is not well formed. */
export function parseJunit(xml: string): ReportEntry[] {
  const { root } = parseXml(xml.replace(CONTROL_CHARACTER, ""));
  return root ? readEntries(root, "") : [];
}
