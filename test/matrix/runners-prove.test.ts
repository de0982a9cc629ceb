// --prove and changed tests on every runner. The fix keeps the size of its file and is made in the second of the run
// before it, so a cache that served the wrong source would turn one of these verdicts.
import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import type { ValuesByOption } from "../../src/options/spec.ts";
import { accepted, Bench, changesIn, declare, edit, needs, shownIn } from "../gates/tests-bench.ts";
import { type Case, SAMPLES } from "../gates/tests-samples.ts";

const ZERO: Case = ["zero", "double(0)", 0];

for (const [runner, sample] of Object.entries(SAMPLES)) {
  it(`${runner} shows a change, and judges a rewritten test`, needs(sample.needs ?? "true"), async () => {
    const { command, report, source, testFile, tests } = sample;
    using bench = Bench.create({
      ...sample.files,
      [source[0]]: source[1],
      [testFile]: tests([ZERO, ["four", "double(4)", 12]]),
    });
    const options: ValuesByOption = { prove: ["true"], "tests-may-change": ["true"], "tests-command": [command] };
    const age = (minutes: number) =>
      sample.countsWholeSeconds && utimesSync(join(bench.top, source[0]), 0, Date.now() / 1000 - 60 * minutes);
    age(2);
    await bench.open({ ...options, ...(report && { "tests-report": [report] }) });

    bench.sh(edit(source[0], "s/\\* 3/* 2/"));
    const fixed = tests([ZERO, ["four", "double(4)", 8], ["five", "double(5)", 10], ["hollow", "double(0)", 0]]);
    const result = accepted(await bench.try({ [testFile]: fixed }, declare(testFile)));
    assert.deepEqual(
      [shownIn(result).sort(), changesIn(result), bench.runs],
      [["five failed", "four failed"], ["four rewritten"], 3],
    );

    age(1);
    const feature = await bench.try({ ...sample.addHalf, [sample.newFile]: tests([["halves", "half(4)", 2]], true) });
    assert.deepEqual([shownIn(accepted(feature)), bench.runs], [["halves did not load"], 3]);
  });
}
