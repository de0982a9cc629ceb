// The goalpost command beside a bare start of Node, and verify beside its own runs of the tests.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { locate, recordFile } from "../../src/engine/goal-index.ts";
import { writePrivately } from "../../src/util/write.ts";
import { BIN, MACHINE_NODE } from "../../test/harness/goalpost.ts";
import { Lab } from "../../test/harness/lab.ts";
import { SAMPLE } from "../sample.ts";
import { interleaved, ratio } from "./measure.ts";

const GOALS = 1000;

function recordGoals(lab: Lab): void {
  for (let n = 0; n < GOALS; n++) {
    const id = n.toString(16).padStart(8, "0");
    const record = {
      id,
      status: n % 10 ? "complete" : "blocked",
      objective: `Goal ${n}: ${"make it so. ".repeat(20)}`,
      cwd: lab.project,
      ...locate(lab.project),
      session: join(lab.root, `${id}.jsonl`),
      entry: id,
      branch: `night-${n}`,
      worktree: null,
      store: null,
      updatedAt: Date.now() - n * 3_600_000,
      costUsd: n / 100,
      owner: null,
    };
    writePrivately(recordFile(join(lab.home, "goalpost"), id), JSON.stringify(record));
  }
}

export async function cliCost(runs: number) {
  await using lab = await Lab.open({ files: SAMPLE });
  lab.commitAll();
  recordGoals(lab);
  lab.write({ "slug.js": `${SAMPLE["slug.js"]}// A change.\n` });
  const node =
    (...args: string[]) =>
    async () => {
      const startedAt = performance.now();
      const { status, stdout, stderr } = spawnSync(MACHINE_NODE, args, {
        cwd: lab.project,
        env: lab.env,
        encoding: "utf8",
      });
      assert.equal(status, 0, stderr);
      return { ms: performance.now() - startedAt, stdout };
    };
  async function firstStart() {
    rmSync(join(lab.home, ".cache"), { recursive: true, force: true });
    return node(BIN, "--help")();
  }
  // The test command times itself, so that what is left is from the same run.
  async function verifyBesideTests() {
    lab.write({ "../times": "" });
    const timed = "TIMEFORMAT=%3R; { time node --test 2>&1; } 2>>../times";
    const { ms } = await node(BIN, "verify", "--base", "HEAD", "--tests-no-worse", "--tests-command", timed)();
    const seconds = lab.read("../times").trim().split("\n").map(Number);
    assert.equal(seconds.length, 2);
    return { ms: ms - 1000 * (seconds[0] + seconds[1]) };
  }
  const [bare, first, help, list, verify] = await interleaved(
    runs,
    node("-e", "0"),
    firstStart,
    node(BIN, "--help"),
    node(BIN, "list"),
    verifyBesideTests,
  );
  assert.equal(list.stdout.trim().split("\n").length, GOALS + 1);
  return {
    "--help over node -e 0": ratio(help.ms, bare.ms),
    "list with 1,000 goals over node -e 0": ratio(list.ms, bare.ms),
    "the first start after an install over node -e 0": ratio(first.ms, bare.ms),
    "verify without its runs of the tests over node -e 0": ratio(verify.ms, bare.ms),
    "verify without its runs of the tests, in seconds": ratio(verify.ms, 1000),
  };
}
