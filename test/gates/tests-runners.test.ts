// One real case for each runner. test/matrix has the rest.
import assert from "node:assert/strict";
import { it } from "node:test";
import { accepted, Bench, edit, needs, shownIn } from "./tests-bench.ts";
import { SAMPLES } from "./tests-samples.ts";

for (const [runner, { command, report, source, testFile, tests, ...sample }] of Object.entries(SAMPLES)) {
  it(`${runner} reports a failing test by name, and then its fix`, needs(sample.needs ?? "true"), async () => {
    const testText = tests([
      ["zero", "double(0)", 0],
      ["four", "double(4)", 8],
    ]);
    using bench = Bench.create({ ...sample.files, [source[0]]: source[1], [testFile]: testText });
    const baseline = await bench.open({ "tests-command": [command], ...(report && { "tests-report": [report] }) });
    assert.match(baseline.explanation, /1 of 2 tests passed[\s\S]*FAILED .*four/);
    // The file's size changes too, so that no cache can miss the edit.
    bench.sh(edit(source[0], "s/\\* 3/*  2/"));
    assert.deepEqual(shownIn(accepted(await bench.claim())), ["four failed"]);
  });
}
