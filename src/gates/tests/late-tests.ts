// Edited files that passed for source, because the opening run did not reach the tests that they held.

import type { TestResult } from "../../suites/results.ts";
import { leafOf } from "../../suites/results.ts";
import type { Changes } from "./changes.ts";
import { type Start, textAtStart } from "./start.ts";

export async function lateTestFiles(results: TestResult[], start: Start, { edited }: Changes): Promise<string[]> {
  const held = Map.groupBy(
    results.filter((test) => test.name && !test.isInline),
    ({ file }) => file,
  );
  const late: string[] = [];
  for (const path of edited.filter((path) => held.has(path) && !start.side.roleOf(path) && !start.side.isFreed(path))) {
    const text = await textAtStart(start, path);
    const wasThere = (test: TestResult): boolean =>
      ['"', "'", "`"].some((mark) => text.includes(mark + leafOf(test) + mark)) ||
      text.includes(`def ${leafOf(test).split("[")[0]}(`);
    if (held.get(path)?.some(wasThere)) late.push(path);
  }
  return late;
}
