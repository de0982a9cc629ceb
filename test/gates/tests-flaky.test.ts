// A test that fails by chance: when its run is repeated, and that it shows no change.
import assert from "node:assert/strict";
import { it } from "node:test";
import { Bench, refused } from "./tests-bench.ts";

const SCRIPT = `echo 1..1; echo >> ../runs; grep -qw $(wc -l < ../runs) ../bad && printf 'not '; echo "ok 1 - shaky"\n`;
const FILES = { "src/code": "", "test/run.sh": SCRIPT };
const PROVE = { prove: ["true"], "tests-command": ["sh test/run.sh"] };
const EDIT_BOTH = "echo 1 > src/code; echo : >> test/run.sh";

/** From now on, the test fails in the runs with these numbers. */
const failingIn = (...runs: number[]): string => `rm -f ../runs; echo ${runs.join(" ")} > ../bad`;

it("does not let a test that was seen to be flaky show the change", async () => {
  using bench = Bench.create(FILES);
  bench.sh(failingIn());
  await bench.open(PROVE);
  const outcome = await bench.try(`${EDIT_BOTH}; ${failingIn(1, 3)}`);
  refused(outcome, /no test shows a change/);
  assert.deepEqual([outcome.result?.flaky.first, bench.runs], [["shaky"], 4]);
});

it("gives a test that failed at the start no second chance, and no credit without a change", async () => {
  using bench = Bench.create(FILES);
  bench.sh(failingIn(1));
  await bench.open(PROVE);
  refused(await bench.try(failingIn()), /no file has changed/);
  refused(await bench.try(`${EDIT_BOTH}; ${failingIn(2, 3)}`), /FAILED shaky/);
});
