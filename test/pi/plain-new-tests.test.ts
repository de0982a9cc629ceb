// What the default gate sees of new tests in its one run.
import assert from "node:assert/strict";
import { it } from "node:test";
import { assertStatus } from "../harness/lab.ts";
import { claim, shell } from "../harness/replies.ts";
import { countRuns, DOUBLES, declare, FIX, makeTestFile, openProject } from "./plain-project.ts";

it("refuses a new test file that the command misses, or a skipped test, until it is declared", async () => {
  const write = (path: string, test: string): string => `echo '${makeTestFile(test)}' > ${path}`;
  await using lab = await openProject({
    files: { "package.json": '{ "scripts": { "test": "echo >> ../runs; node --test test/*.test.js" } }\n' },
    worker: [
      shell(`${FIX}; ${write("test/new.spec.js", DOUBLES)}`),
      claim,
      shell(`rm test/new.spec.js; ${write("test/new.test.js", DOUBLES.replace("test(", "test.skip("))}`),
      claim,
      declare("doubles"),
    ],
  });
  const run = await lab.run("/goal Ship");
  assertStatus(run, "complete");
  assert.match(lab.requests[2].news, /Claim refused[\s\S]*new.spec.js \(the test command does not reach it/);
  assert.match(lab.requests[4].news, /Claim refused[\s\S]*doubles \(it is skipped/);
  assert.match(run.cards, /new test never ran: .*doubles.*It must change/);
  assert.deepEqual(lab.receipt.tests.neverRan, [
    { name: "test/new.test.js: doubles", why: "skipped", reason: "It must change." },
  ]);
  assert.equal(countRuns(lab), 3);
});
