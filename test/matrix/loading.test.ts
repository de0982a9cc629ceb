// What a goal costs to load, counted and not timed.
import assert from "node:assert/strict";
import { it } from "node:test";
import { assertExit, Lab } from "../harness/lab.ts";
import { claim } from "../harness/replies.ts";

/** What pi's loader says of its cache while one goal runs. */
async function traceLoading() {
  await using lab = await Lab.openRepository({ env: { JITI_DEBUG: "1" }, worker: [claim] });
  const run = await lab.print("/goal Ship");
  assertExit(run, 0);
  return run.stdout + run.stderr;
}

it("compiles no file again for a second goal", async () => {
  await traceLoading();
  const trace = await traceLoading();
  assert.match(trace, /\[cache\] \[hit\]/);
  assert.deepEqual(trace.match(/\[miss\].*/g), null);
});
