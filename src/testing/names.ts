// The names that a person or a model may type to mean a test.
import { formatName, type ReportEntry, stripPanicSuffix } from "./results.ts";
import { findLanguage } from "./runners/list.ts";

const SEPARATOR = / [>›»] |::|: /;

/** Removes the differences that do not matter in a typed name: case, spacing and the kind of separator. */
export function normalizeName(name: string): string {
  return name.split(SEPARATOR).join(" ").replace(/\s+/g, " ").trim().toLowerCase();
}

export const mayHaveSubtests = ({ file }: ReportEntry): boolean => findLanguage(file)?.hasSubtests === true;

/** For the subtest "a/b/c", these are "a" and "a/b". */
export const listParentNames = (name: string): string[] =>
  [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));

/** Every unbroken part of a name. For "a > b > c" these are "a b c", "b c", "c", "a b", "b" and "a". */
function listNameParts(name: string): string[] {
  const segments = name.split(/ > |::/);
  const parts: string[] = [];
  for (let end = segments.length; end > 0; end--) {
    for (let start = 0; start < end; start++) parts.push(segments.slice(start, end).join(" "));
  }
  return parts.filter(Boolean);
}

/**
 * The test's names, normalized, with the most specific first. Each part of its name counts, alone or after one of
 * `files`. So the name of a group, or of a parametrized test, stands for every test in it.
 */
export function listTestNames(test: ReportEntry, files: string[]): string[] {
  const withoutParameters = test.name.replace(/\[.*/, "");
  const parents = mayHaveSubtests(test) ? listParentNames(test.name) : [];
  const fullNames = new Set([test.name, withoutParameters, ...parents, stripPanicSuffix(test.name)]);
  const parts = [...fullNames].flatMap(listNameParts);
  const partsAfterFile = files.flatMap((file) => parts.map((part) => `${file} ${part}`));
  return [formatName(test), ...partsAfterFile, ...parts].map(normalizeName);
}
