// What --protect adds to the start of a goal on 10,000 files of 4 kB, beside reading each of them once.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assertStatus, Lab } from "../../test/harness/lab.ts";
import { claim } from "../../test/harness/replies.ts";
import { keepFastest, ratio, time } from "./measure.ts";

export async function measureProtect(runs: number) {
  const paths = Array.from({ length: 10_000 }, (_, index) => `test/${index % 100}/${index}.ts`);
  await using lab = await Lab.open({
    files: Object.fromEntries(paths.map((path) => [path, path.padEnd(4096)])),
    settings: { goal: { snapshots: false } },
    worker: ({ news }) => (news.includes("You have a goal") ? claim : "Done."),
    newPrefixes: 2 * runs,
  });
  lab.git("init", "-q");

  function readAll(): void {
    for (const path of paths) readFileSync(join(lab.project, path));
  }
  async function timeStart(options: string) {
    const first = lab.requests.length;
    const startedAt = performance.now();
    assertStatus(await lab.run(`/goal ${options} Ship`), "complete");
    return { ms: lab.requests[first].arrivedAt - startedAt };
  }

  const [read, plain, protecting] = await keepFastest(
    runs,
    () => time(readAll),
    () => timeStart(""),
    () => timeStart("--protect 'test/**'"),
  );
  return { "digesting over reading": ratio(protecting.ms - plain.ms, read.ms) };
}
