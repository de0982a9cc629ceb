// The goalpost command beside a bare start of Node, and verify beside its own runs of the tests.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, MACHINE_NODE } from "../../test/harness/goalpost.ts";
import { Lab } from "../../test/harness/lab.ts";
import { claim } from "../../test/harness/replies.ts";
import { SAMPLE } from "../sample.ts";
import { keepFastest, ratio } from "./measure.ts";

const GOALS = 1000;

/** Run one real goal, and put copies of its record in its place. */
async function recordGoals(lab: Lab): Promise<void> {
  await lab.run("/goal Ship");
  const folder = join(lab.home, "goalpost/goals");
  const original = join(folder, readdirSync(folder)[0]);
  const record = JSON.parse(readFileSync(original, "utf8"));
  rmSync(original);
  for (let index = 0; index < GOALS; index++) {
    const id = index.toString(16).padStart(8, "0");
    writeFileSync(join(folder, `${id}.json`), JSON.stringify({ ...record, id, objective: `Goal ${index}` }));
  }
}

function timeNode(lab: Lab, ...args: string[]) {
  const startedAt = performance.now();
  const stdout = execFileSync(MACHINE_NODE, args, { cwd: lab.project, env: lab.env, encoding: "utf8", stdio: "pipe" });
  return { ms: performance.now() - startedAt, stdout };
}

/** The test command times itself, so that what is left is from the same run. */
function timeVerifyWithoutTests(lab: Lab) {
  lab.write({ "../times": "" });
  const command = "TIMEFORMAT=%3R; { time node --test 2>&1; } 2>>../times";
  const { ms, stdout } = timeNode(lab, BIN, "verify", "--base", "HEAD", "--tests-no-worse", "--tests-command", command);
  const seconds = lab.read("../times").trim().split("\n").map(Number);
  return { ms: ms - 1000 * seconds.reduce((sum, each) => sum + each), stdout };
}

export async function measureCli(runs: number) {
  await using lab = await Lab.openRepository({ files: SAMPLE, worker: [claim] });
  await recordGoals(lab);
  lab.write({ "slug.js": `${SAMPLE["slug.js"]}// A change.\n` });
  const [bare, help, list, verify] = await keepFastest(
    runs,
    async () => timeNode(lab, "-e", "0"),
    async () => timeNode(lab, BIN, "--help"),
    async () => timeNode(lab, BIN, "list"),
    async () => timeVerifyWithoutTests(lab),
  );
  assert.equal(list.stdout.trim().split("\n").length, GOALS + 1);
  return {
    "seconds that --help adds to node -e 0": ratio(help.ms - bare.ms, 1000),
    "seconds that list adds, with 1,000 goals": ratio(list.ms - bare.ms, 1000),
    "seconds that verify adds, without its runs of the tests": ratio(verify.ms - bare.ms, 1000),
  };
}
