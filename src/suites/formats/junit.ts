// JUnit XML, from any command that leaves it.
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import type { TestResult } from "../results.ts";

const childrenOf = (element: XmlElement): XmlElement[] => element.children.filter((node) => node instanceof XmlElement);

function resultsIn(element: XmlElement, suite: string): TestResult[] {
  const { name = "", classname, file = "" } = element.attributes;
  if (element.name !== "testcase") return childrenOf(element).flatMap((child) => resultsIn(child, name || suite));
  const failure = childrenOf(element).find((child) => child.name === "failure" || child.name === "error");
  const isSkipped = childrenOf(element).some((child) => child.name === "skipped");
  return [
    {
      file,
      name: [classname || suite, name].filter(Boolean).join(" > "),
      status: failure ? "failed" : isSkipped ? "skipped" : "passed",
      message: failure && (failure.attributes.message || failure.text),
    },
  ];
}

/** It throws for XML that is not well formed. */
export function readJunit(xml: string): TestResult[] {
  // Runners copy a test's output into the report, with control characters that XML does not allow.
  const { root } = parseXml(xml.replace(/[^\P{Cc}\t\n\r]|&#(x1b|27);/giu, ""));
  return root ? resultsIn(root, "") : [];
}
