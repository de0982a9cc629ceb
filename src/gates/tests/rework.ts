// What the agent has written in the test files, read from their lines before and after.

import type { TestResult } from "../../suites/results.ts";
import { leafOf } from "../../suites/results.ts";
import { type Start, textAtStart } from "./start.ts";

const DECLARED_TITLE = /(?:\b(?:it|test)\(\s*["'`]|\bdef (?=test)|\bfunc (?=Test))([^"'`($\\]+)/;

interface Rewritten {
  path: string;
  before: Set<string>;
  after: Set<string>;
  gained: string[];
}

const linesOf = (text: string): Set<string> => new Set(text.split("\n").map((line) => line.trim()));

const isWork = (line: string): boolean =>
  /\w/.test(line) && !/^(\/\/|#|\/?\*)/.test(line) && !/\b(only|skip|todo)\b/i.test(line);

export class Rework {
  readonly #files: Rewritten[];

  private constructor(files: Rewritten[]) {
    this.#files = files;
  }

  static async of(start: Start, paths: string[]): Promise<Rework> {
    const read = async (path: string): Promise<Rewritten> => {
      const [before, after] = [linesOf(await textAtStart(start, path)), linesOf(start.project.read(path))];
      return { path, before, after, gained: [...after].filter((line) => !before.has(line) && isWork(line)) };
    };
    return new Rework(await Promise.all(paths.map(read)));
  }

  /** Whether the test has been taken out of its file, and something else written there, or anywhere if the file is gone. */
  replaces(test: TestResult): boolean {
    const title = leafOf(test).replace(/[[/].*/, "");
    const declares = (line: string): boolean => ['"', "'", "`", "("].some((end) => line.includes(title + end));
    const holder = this.#files.find(({ path, before }) =>
      test.file ? path === test.file : [...before].some(declares),
    );
    if (!holder || test.isInline) return false;
    const declarations = [...holder.before].filter(declares);
    // A test that is still written down was switched off, unless it only lost some of its cases.
    const isStillThere = declarations.length > 0 && declarations.every((line) => holder.after.has(line));
    if (isStillThere && title === leafOf(test)) return false;
    const isGone = ![...holder.after].some(Boolean);
    return (isGone ? this.#files : [holder]).some(({ gained }) => gained.length > 0);
  }

  /** Whether a test that the agent wrote is not among those that passed. */
  hasTestBesides(results: TestResult[]): boolean {
    const passed = results.flatMap(({ name, status }) => (status === "passed" ? name.split(/ > |::|\[/) : []));
    const titles = this.#files.flatMap(({ gained }) => gained.flatMap((line) => DECLARED_TITLE.exec(line)?.[1] ?? []));
    return titles.some((title) => !passed.includes(title));
  }
}
