// Telling the parts of a pom.xml that decide how the tests run from those that describe the project.
import { isDeepStrictEqual } from "node:util";
import { parseXml, XmlElement } from "@rgrove/parse-xml";

const TEST_PLUGIN = /surefire|failsafe|jacoco/;
/** Elements such as `skipTests`, `maven.test.skip`, `testSourceDirectory` and the compiler's `testExcludes`. */
const TEST_SETTING = /^(?!.*version$)(skip|test|maven\.test|(surefire|failsafe|jacoco)\.|(excluded)?groups$|argLine$)/i;
/** The sections in which plugins are configured. */
const BUILD_SECTION = /^(build|profiles)$/;

const listChildren = (element: XmlElement | undefined): XmlElement[] =>
  element?.children.filter((node) => node instanceof XmlElement) ?? [];

const findChild = (element: XmlElement, name: string): XmlElement | undefined =>
  listChildren(element).find((child) => child.name === name);

/** The element's names and values, without comments or layout. */
function summarize(element: XmlElement): string {
  const children = listChildren(element);
  return `${element.name}(${children.length ? children.map(summarize).join() : element.text.trim()})`;
}

function listTestSettings(element: XmlElement): string[] {
  if (TEST_SETTING.test(element.name)) return [summarize(element)];
  if (element.name === "plugin" && TEST_PLUGIN.test(findChild(element, "artifactId")?.text ?? "")) {
    const settings = listChildren(element).filter(({ name }) => name === "configuration" || name === "executions");
    return settings.map(summarize);
  }
  return listChildren(element).flatMap(listTestSettings);
}

function parsePom(text: string): XmlElement | undefined {
  try {
    return parseXml(text, { includeOffsets: true, ignoreUndefinedEntities: true }).root ?? undefined;
  } catch {
    return undefined;
  }
}

/** The edited pom.xml, with the original's build sections and test properties if a setting of the tests has changed. */
export function restorePomTestConfig(originalText: string, editedText: string): string {
  const original = parsePom(originalText);
  const edited = parsePom(editedText);
  if (!original || !edited) return originalText;
  if (isDeepStrictEqual(listTestSettings(original), listTestSettings(edited))) return editedText;

  const quoteOriginal = ({ start, end }: XmlElement): string => originalText.slice(start, end);
  const quoteEdited = ({ start, end }: XmlElement): string => editedText.slice(start, end);
  const oldProperties = listChildren(findChild(original, "properties"));
  const newProperties = listChildren(findChild(edited, "properties")).filter(({ name }) => !TEST_SETTING.test(name));
  // The original's build sections may use a property that is gone.
  const keptProperties = oldProperties.filter((old) => !newProperties.some(({ name }) => name === old.name));
  const description = listChildren(edited).filter(({ name }) => name !== "properties" && !BUILD_SECTION.test(name));
  const buildSections = listChildren(original).filter(({ name }) => BUILD_SECTION.test(name));
  return [
    editedText.slice(0, listChildren(edited)[0]?.start),
    ...description.map(quoteEdited),
    "<properties>",
    ...keptProperties.map(quoteOriginal),
    ...newProperties.map(quoteEdited),
    "</properties>",
    ...buildSections.map(quoteOriginal),
    "</project>\n",
  ].join("\n");
}
