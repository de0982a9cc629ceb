// JUnit XML, from any command that leaves it.
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import type { TestResult } from "../results.ts";

const childrenOf = (element: XmlElement): XmlElement[] => element.children.filter((node) => node instanceof XmlElement);

const FAILURE = /^(failure|error)$/;
/** A test with a warning, in PHPUnit, has neither failed nor passed. */
const NO_VERDICT = /^(skipped|ignored|disabled|pending|todo|incomplete|warning)$/;
/** The values of `status` and `result`, as ctest, googletest, Bazel, Ginkgo and behave write them. */
const PASSED = /^(|run|completed|pass(ed)?|success(ful)?|ok)$/;
const NOT_RUN = /^(notrun|notexecuted|suppressed|skip(ped)?|disabled|ignored|pending|todo|untested|filtered)$/;

/** Runners copy a test's output into the report, with characters that XML allows neither raw nor by their number. */
const CONTROL = /[^\P{Cc}\t\n\r]|&#(x0*([0-8bcef]|1[\da-f])|0*([0-8]|1[124-9]|2\d|3[01]));/giu;

const messageOf = (failure: XmlElement): string => failure.attributes.message || failure.text.trim();

function verdictOf(testcase: XmlElement): Pick<TestResult, "status" | "message"> {
  const children = childrenOf(testcase);
  const failure = children.find(({ name }) => FAILURE.test(name));
  if (failure) return { status: "failed", message: messageOf(failure) };
  const { status = "", result = "" } = testcase.attributes;
  const stated = [status, result].map((value) => value.toLowerCase().replace(/[\s_-]/g, ""));
  const other = stated.find((value) => !PASSED.test(value) && !NOT_RUN.test(value));
  if (other) return { status: "failed", message: `The report gives its status as "${other}".` };
  const isSkipped =
    stated.some((value) => NOT_RUN.test(value)) ||
    children.some(({ name }) => NO_VERDICT.test(name)) ||
    Object.entries(testcase.attributes).some(([name, value]) => NO_VERDICT.test(name) && /^(true|1)$/i.test(value));
  return { status: isSkipped ? "skipped" : "passed" };
}

function resultsIn(element: XmlElement, suite: string): TestResult[] {
  const { name = "", classname, file = "" } = element.attributes;
  // A suite has a failure of its own when its set-up fails.
  if (FAILURE.test(element.name)) return [{ file: "", name: suite, status: "broken", message: messageOf(element) }];
  if (element.name !== "testcase") return childrenOf(element).flatMap((child) => resultsIn(child, name || suite));
  const title = [classname || suite, name].filter(Boolean).join(" > ");
  const nested = childrenOf(element).filter((child) => child.name === "testcase");
  return [{ file, name: title, ...verdictOf(element) }, ...nested.flatMap((child) => resultsIn(child, title))];
}

/** It throws for XML that is not well formed. */
export function readJunit(xml: string): TestResult[] {
  const { root } = parseXml(xml.replace(CONTROL, ""));
  return root ? resultsIn(root, "") : [];
}
