// The names that a test goes by: ours, its runner's, and its bare title.
import { oneLine } from "../util/text.ts";
import { type TestResult, titleOf } from "./results.ts";
import { RUNNERS } from "./runners/list.ts";

export const nameOf = (test: TestResult): string => oneLine(titleOf(test), 160);

const SEPARATOR = / [>›»] |::|: /;

/** Without the differences that do not matter when a name is typed. */
export const normal = (name: string): string =>
  name.split(SEPARATOR).join(" ").replace(/\s+/g, " ").trim().toLowerCase();

/** Each run of its groups and its title, alone or after its file. A test stands for its cases too. */
export function namesOf(test: TestResult, files: string[]): string[] {
  const bases = [
    test.name,
    test.name.replace(/\[.*/, ""),
    ...RUNNERS.flatMap((runner) => runner.alsoNamed?.(test) ?? []),
  ];
  const titles = [...new Set(bases)].flatMap((base) => {
    const parts = base.split(/ > |::/);
    return parts
      .flatMap((_, cut) => parts.map((_, from) => parts.slice(from, parts.length - cut).join(" ")))
      .filter(Boolean);
  });
  const inFiles = files.flatMap((file) => titles.map((title) => `${file} ${title}`));
  return [nameOf(test), ...inFiles, ...titles].map(normal);
}
