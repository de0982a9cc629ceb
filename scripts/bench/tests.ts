// The tests gate beside one plain run of the same suite, and how its own work grows with the number of tests.
import { statSync } from "node:fs";
import { assertExit, Lab } from "../../test/harness/lab.ts";
import { claim, runGates, shell } from "../../test/harness/replies.ts";
import { keepFastest, ratio, time } from "./measure.ts";

const SLOW_SUITE = {
  "package.json": '{ "scripts": { "test": "node --test" } }',
  "source.js": "",
  "test/slow.test.js": `const { test } = require("node:test");
for (let n = 0; n < 200; n++) test("waits " + n, () => new Promise((done) => setTimeout(done, 50)));
`,
};

const SHOWS_FIX = `test("shows", () => require("node:assert").equal(require("../source.js"), 1));`;
const FIX = "echo 'module.exports = 1;' > source.js";
const RED_SUITE = { ...SLOW_SUITE, "test/slow.test.js": SLOW_SUITE["test/slow.test.js"] + SHOWS_FIX };

/** The time from the claim to the next request. */
async function timeClaim(files: Record<string, string>, options: string, change: string) {
  await using lab = await Lab.openRepository({ files, worker: [runGates, shell(change), claim] });
  assertExit(await lab.pi(["-p", `/goal ${options} Ship`]), 0);
  return { ms: lab.requests[3].arrivedAt - lab.requests[2].arrivedAt, bytes: statSync(lab.sessionFile).size };
}

async function timePlainRun() {
  await using lab = await Lab.open({ files: SLOW_SUITE });
  return await time(() => lab.shell("npm test"));
}

/** A runner that costs next to nothing, so that the time is the gate's own. */
const manyTests = (count: number) => () =>
  timeClaim(
    {
      "test/results.tap": `1..${count}\n${Array.from({ length: count }, (_, n) => `ok ${n + 1} - case ${n}\n`).join("")}`,
    },
    "--tests-command 'cat test/results.tap'",
    "touch source.js",
  );

export async function measureTestsGate(runs: number) {
  const [plain, light, unchanged, changed, shownByOld, shownByNew, few, many] = await keepFastest(
    Math.min(runs, 2),
    timePlainRun,
    () => timeClaim(SLOW_SUITE, "", `${FIX}; echo '${SHOWS_FIX}' >> test/slow.test.js`),
    () => timeClaim(SLOW_SUITE, "--tests", "echo '// a fix' > source.js"),
    () => timeClaim(SLOW_SUITE, "--tests", `echo 'test("is new", () => {});' >> test/slow.test.js`),
    () => timeClaim(RED_SUITE, "--prove", FIX),
    () => timeClaim(SLOW_SUITE, "--prove", `${FIX}; echo '${SHOWS_FIX}' >> test/slow.test.js`),
    manyTests(5000),
    manyTests(50_000),
  );
  return {
    "a green claim with no option over a plain run, with a new test": ratio(light.ms, plain.ms),
    "a claim over a plain run, test files unchanged": ratio(unchanged.ms, plain.ms),
    "a claim over a plain run, test files changed": ratio(changed.ms, plain.ms),
    "a claim with --prove over a plain run, shown by a test that failed at the start": ratio(shownByOld.ms, plain.ms),
    "a claim with --prove over a plain run, shown by a new test": ratio(shownByNew.ms, plain.ms),
    "a claim at 50,000 tests over one at 5,000": ratio(many.ms, few.ms),
    "session file at 50,000 tests over that at 5,000": ratio(many.bytes, few.bytes),
  };
}
