// npm run soak: one long goal through the real pi process, with --tests, snapshots, compactions, outages and kill -9. The model is scripted.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { eventually } from "../test/harness/eventually.ts";
import { Lab } from "../test/harness/lab.ts";
import type { ModelRequest, Reply } from "../test/harness/model.ts";
import { claim, runGates, shell, use, work } from "../test/harness/replies.ts";

const number = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values } = parseArgs({ options: { turns: number(2000), kills: number(20), seed: number(1) } });
const [TURNS, KILLS, seed] = [values.turns, values.kills, values.seed].map(Number);

const draw = (arbitrary, numRuns: number) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });
// The moments are ten turns apart at least, so that one kill has landed before the next is due.
const moments = fc.uniqueArray(fc.integer({ min: 1, max: TURNS / 10 - 2 }), { minLength: KILLS, maxLength: KILLS });
const killAt = (await draw(moments, 1))[0].map((moment) => 10 * moment);
const dice = await draw(fc.nat(999), 10_007);
const TEST_FILE = "test/soak.test.js";
const OLD_TESTS = `const { test } = require("node:test");
test("takes a moment", () => new Promise((done) => setTimeout(done, 300)));
`;
const AGENTS_TESTS = `${OLD_TESTS}test("is the agent's", () => {});\n`;
const seen = { killsInSwap: 0, answered: 0, errors: 0, kills: 0, breaks: 0, unbriefed: 0 };
let pi: ReturnType<Lab["start"]>;
let previous: ModelRequest | undefined;
let outage = 0;

function worker(request: ModelRequest, nth: number): Reply | string {
  if (previous && !request.followsSummary && !request.extends(previous)) seen.breaks++;
  if (!request.transcript.includes("You have a goal.")) seen.unbriefed++;
  previous = request;
  const roll = dice[nth % dice.length];
  // One error is pi's to retry. Two in a row outlast its retries, and are the goal's to sit out.
  if (!outage && roll < 20) outage = roll < 6 ? 2 : 1;
  if (outage) {
    outage--;
    seen.errors++;
    return { fail: roll % 2 ? [429, "Too Many Requests"] : [503, "Service Unavailable"] };
  }
  if (++seen.answered === 1) return runGates;
  if (seen.answered === 2) return use("write", { path: TEST_FILE, content: AGENTS_TESTS });
  if (killAt.includes(seen.answered)) {
    // Every other kill lands while the original tests are in place of the agent's.
    if (seen.kills % 2) {
      void eventually(() => lab.read(TEST_FILE) === OLD_TESTS).then(() => pi.kill("SIGKILL"));
      return runGates;
    }
    // The rest land somewhere in the next few turns: in a response, a tool call, a snapshot, a compaction or a write.
    setTimeout(() => pi.kill("SIGKILL"), roll % 40);
  }
  if (request.news.includes("The goal is complete")) return "The soak is over.";
  const usage = { input: 200, output: 30, cacheRead: request.messages.length * 150 };
  if (seen.answered >= TURNS + KILLS && seen.kills === KILLS) return { ...claim, usage };
  if (seen.answered % 100 === 1) return { ...runGates, usage };
  if (seen.answered % 5 === 0) return { say: `Step ${nth} is done.`, usage };
  return { ...(roll % 4 ? work(nth % 50, `text ${nth}\n`.repeat(20)) : shell(`echo ${nth}`)), usage };
}

await using lab = await Lab.open({
  worker,
  files: { "package.json": '{ "scripts": { "test": "node --test" } }', [TEST_FILE]: OLD_TESTS },
  model: { contextWindow: 60_000 },
  settings: { retry: { maxRetries: 1, baseDelayMs: 5 }, compaction: { keepRecentTokens: 1000 } },
  keepsRequests: false,
});
lab.commitAll();
const flags = [
  "--goal",
  "Survive",
  "--goal-tests",
  "--goal-protect",
  "package.json",
  "--goal-report",
  "../receipt.json",
];
for (;;) {
  pi = lab.start([...flags, "-p", "--continue"]);
  pi.stdin.end();
  const { code, stderr } = await pi.outcome;
  if (code === 0) break;
  assert.equal(code, null, stderr.slice(-1000));
  console.error(`kill ${++seen.kills}, after ${seen.answered} responses`);
  if (lab.read(TEST_FILE) === OLD_TESTS) seen.killsInSwap++;
  await lab.pi(["--continue", "-p", "/goal status"]);
  assert.equal(lab.read(TEST_FILE), AGENTS_TESTS, "the agent's tests are not back");
}

// The totals again, from the session file and without the extension's code.
const { entries, receipt } = lab;
const billed = entries.flatMap((entry) => entry.message?.usage ?? entry.usage ?? []);
const sum = (amount: (usage) => number): number => billed.reduce((total, usage) => total + amount(usage), 0);
const inFile = {
  turns: entries.filter(({ message }) => message?.role === "assistant" && message.stopReason !== "error").length,
  tokens: sum(({ input, cacheWrite, output }) => input + cacheWrite + output),
  costUsd: Number(sum(({ cost }) => cost.total).toFixed(8)),
};
console.table({ receipt, "session file": inFile }, Object.keys(inFile));
console.log({
  status: receipt.status,
  kills: seen.kills,
  killsWithTheOriginalTestsInPlace: seen.killsInSwap,
  compactions: entries.filter(({ type }) => type === "compaction").length,
  errorsInjected: seen.errors,
  outagesSatOut: entries.filter(({ data }) => data?.type === "wait").length,
  cacheBreaks: seen.breaks,
  requestsWithoutBrief: seen.unbriefed,
});
assert.partialDeepStrictEqual(receipt, { status: "complete", ...inFile });
assert.deepEqual([seen.kills, seen.breaks, seen.unbriefed], [KILLS, 0, 0]);

// Each snapshot is restored through pi, and the files are compared with its tree as plain git lists it.
const snapshots = entries.filter(({ data }) => data?.type === "snapshot").map(({ data }) => data);
const [store] = globSync(join(lab.home, "goalpost/snapshots/*"));
const blobId = (bytes: Buffer): string => hash("sha1", Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]));
const restorer = lab.rpc("--continue");
for (const { number, tree } of snapshots) {
  await restorer.type(`/goal restore ${number}`);
  const held = lab.git("--git-dir", store, "ls-tree", "-r", "--format=%(objectname) %(path)", tree).split("\n");
  const onDisk = globSync(["package.json", "work-*", "test/*"], { cwd: lab.project }).map(
    (path) => `${blobId(readFileSync(join(lab.project, path)))} ${path}`,
  );
  assert.deepEqual(onDisk.sort(), held.sort(), `snapshot ${number}`);
}
console.log({ snapshotsRestored: snapshots.length });
