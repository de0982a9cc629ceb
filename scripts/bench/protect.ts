// --protect on 10,000 files of 4 kB, beside reading each of them once.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { takeSnapshot } from "../../src/gates/protect.ts";
import { Lab } from "../../test/harness/lab.ts";
import { interleaved, ratio } from "./measure.ts";

const timed = (action: () => unknown) => async () => {
  const startedAt = performance.now();
  await action();
  return { ms: performance.now() - startedAt };
};

export async function protectCost(runs: number) {
  const files = Array.from({ length: 10_000 }, (_, index) => [
    `test/${index % 100}/${index}.ts`,
    String(index).padEnd(4096),
  ]);
  await using lab = await Lab.open({ files: { ...Object.fromEntries(files), ".gitignore": "*.log\n" } });
  lab.git("init", "-q");
  const readAll = (): void => {
    for (const entry of readdirSync(join(lab.project, "test"), { recursive: true, withFileTypes: true }))
      if (entry.isFile()) readFileSync(join(entry.parentPath, entry.name));
  };
  const [read, digested] = await interleaved(
    runs,
    timed(readAll),
    timed(() => takeSnapshot(lab.project, ["test/**"])),
  );
  return { "digesting over reading": ratio(digested.ms, read.ms) };
}
