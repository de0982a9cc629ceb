// npm run soak: one long goal through the real pi process, with compactions, outages and kill -9. The model is scripted.
import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { Lab } from "../test/harness/lab.ts";
import type { ModelRequest, Reply } from "../test/harness/model.ts";
import { claim, shell, work } from "../test/harness/replies.ts";

const number = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values } = parseArgs({ options: { turns: number(2000), kills: number(20), seed: number(1) } });
const [TURNS, KILLS, seed] = [values.turns, values.kills, values.seed].map(Number);

const draw = (arbitrary, numRuns: number) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });
const moments = fc.uniqueArray(fc.integer({ min: 3, max: TURNS - 20 }), { minLength: KILLS, maxLength: KILLS });
const [killAt] = await draw(moments, 1);
const dice = await draw(fc.nat(999), 10_007);
const seen = { answered: 0, errors: 0, kills: 0, breaks: 0, unbriefed: 0 };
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
  // The kill lands somewhere in the next few turns: in a response, a tool call, a compaction or a write.
  if (killAt.includes(++seen.answered)) setTimeout(() => pi.kill("SIGKILL"), roll % 40);
  if (request.news.includes("The goal is complete")) return "The soak is over.";
  const usage = { input: 200, output: 30, cacheRead: request.messages.length * 150 };
  if (seen.answered >= TURNS + KILLS && seen.kills === KILLS) return { ...claim, usage };
  if (seen.answered % 5 === 0) return { say: `Step ${nth} is done.`, usage };
  return { ...(roll % 4 ? work(nth, "text ".repeat(40)) : shell(`echo ${nth}`)), usage };
}

await using lab = await Lab.open({
  worker,
  files: { "test/keep": "as it is" },
  model: { contextWindow: 60_000 },
  settings: { retry: { maxRetries: 1, baseDelayMs: 5 }, compaction: { keepRecentTokens: 1000 } },
  keepsRequests: false,
});
const flags = [
  "--goal",
  "Survive",
  "--goal-check",
  "true",
  "--goal-protect",
  "test",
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
  compactions: entries.filter(({ type }) => type === "compaction").length,
  errorsInjected: seen.errors,
  outagesSatOut: entries.filter(({ data }) => data?.type === "wait").length,
  cacheBreaks: seen.breaks,
  requestsWithoutBrief: seen.unbriefed,
});
assert.partialDeepStrictEqual(receipt, { status: "complete", ...inFile });
assert.deepEqual([seen.kills, seen.breaks, seen.unbriefed], [KILLS, 0, 0]);
