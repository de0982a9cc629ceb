// --protect on 10,000 files of 4 kB, beside reading each of them once.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { protect } from "../../src/gates/protect/gate.ts";
import { OptionValues } from "../../src/options/spec.ts";
import { tempProject } from "../../test/gates/temp-project.ts";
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
  using project = tempProject({ ...Object.fromEntries(files), ".gitignore": "*.log\n" });
  project.git("init", "-q");
  const readAll = (): void => {
    for (const entry of readdirSync(project.path("test"), { recursive: true, withFileTypes: true }))
      if (entry.isFile()) readFileSync(join(entry.parentPath, entry.name));
  };
  const [read, digested] = await interleaved(
    runs,
    timed(readAll),
    timed(() => protect.prepare(new OptionValues({ protect: ["test/**"] }), project.setup())),
  );
  return { "digesting over reading": ratio(digested.ms, read.ms) };
}
