// npm run soak: one long goal through the real pi process, with --worktree --prove --plan, compactions, outages and kill -9. The model is scripted.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { eventually } from "../test/harness/eventually.ts";
import { Lab } from "../test/harness/lab.ts";
import type { ModelRequest, Reply } from "../test/harness/model.ts";
import { claim, runGates, shell, together, use, work } from "../test/harness/replies.ts";

const numberOption = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values } = parseArgs({
  options: { turns: numberOption(2000), kills: numberOption(20), seed: numberOption(1) },
});
const TURNS = Number(values.turns);
const KILLS = Number(values.kills);
const seed = Number(values.seed);

const draw = (arbitrary, numRuns: number) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });
// The moments are ten turns apart at least, so that one kill has landed before the next is due.
const moments = fc.uniqueArray(fc.integer({ min: 1, max: TURNS / 10 - 2 }), { minLength: KILLS, maxLength: KILLS });
const [drawnMoments] = await draw(moments, 1);
const killAt = drawnMoments.map((moment) => 10 * moment);
const dice = await draw(fc.nat(999), 10_007);
const TEST_FILE = "test/soak.test.js";
const OLD_TESTS = `const { test } = require("node:test");
test("takes a moment", () => new Promise((done) => setTimeout(done, 300)));
`;
const AGENTS_FILES = {
  [TEST_FILE]: `${OLD_TESTS}test("is the agent's", () => require("node:assert").ok(require("../source.js")));\n`,
  "source.js": "module.exports = true;\n",
};
const TURNS_A_TASK = 100;
const TASKS = Array.from({ length: Math.ceil(TURNS / TURNS_A_TASK) }, (_, index) => `Do part ${index + 1}`);
const seen = { killsInSwap: 0, answered: 0, errors: 0, kills: 0, breaks: 0, unbriefed: 0 };
let pi: ReturnType<Lab["start"]>;
let previous: ModelRequest | undefined;
let outage = 0;

const findWorktree = (): string => `${lab.project}.soak`;
const readInWorktree = (path: string): string => readFileSync(join(findWorktree(), path), "utf8");
const listSwappedFiles = (): string[] =>
  Object.keys(AGENTS_FILES).filter((path) => readInWorktree(path) !== AGENTS_FILES[path]);
/** Read from the plan, so that a check which a kill has cut short is made again. */
const countCheckedTasks = (): number => readInWorktree("PLAN.md").split("[x]").length - 1;
const check = (nth: number): Reply =>
  use("check_goal", { completed_items: [{ id: `item-${nth}`, evidence: "Done." }] });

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
  if (seen.answered === 2)
    return together(...Object.entries(AGENTS_FILES).map(([path, content]) => use("write", { path, content })));
  if (killAt.includes(seen.answered)) {
    // Every other kill lands while the original tests, or else the starting source, are in place of the agent's.
    if (seen.kills % 2) {
      const path = seen.kills % 4 === 1 ? TEST_FILE : "source.js";
      void eventually(() => listSwappedFiles().includes(path)).then(() => pi.kill("SIGKILL"));
      return runGates;
    }
    // The rest land somewhere in the next few turns: in a response, a tool call, a snapshot, a compaction or a write.
    setTimeout(() => pi.kill("SIGKILL"), roll % 40);
  }
  if (request.news.includes("The goal is complete")) return "The soak is over.";
  const usage = { input: 200, output: 30, cacheRead: request.messages.length * 150 };
  const checked = countCheckedTasks();
  if (checked < TASKS.length && seen.answered > (checked + 1) * TURNS_A_TASK) return { ...check(checked + 1), usage };
  if (checked === TASKS.length && seen.answered >= TURNS + KILLS && seen.kills === KILLS) return { ...claim, usage };
  if (seen.answered % 5 === 0) return { say: `Step ${nth} is done.`, usage };
  return { ...(roll % 4 ? work(nth % 50, `text ${nth}\n`.repeat(20)) : shell(`echo ${nth}`)), usage };
}

await using lab = await Lab.open({
  worker,
  files: {
    "package.json": '{ "scripts": { "test": "node --test" } }',
    "PLAN.md": TASKS.map((task) => `- [ ] ${task}\n`).join(""),
    "source.js": "module.exports = false;\n",
    [TEST_FILE]: OLD_TESTS,
  },
  model: { contextWindow: 60_000 },
  settings: { retry: { maxRetries: 1, baseDelayMs: 5 }, compaction: { keepRecentTokens: 1000 } },
  keepsRequests: false,
});
const base = lab.commitAll();
lab.setGitUser();
const GOAL = "/goal --worktree soak --prove --plan PLAN.md --protect package.json";
for (;;) {
  pi = lab.start(["--goal-report", "../receipt.json", "-p", GOAL]);
  pi.stdin.end();
  const { code, stderr } = await pi.outcome;
  if (code === 0) break;
  assert.equal(code, null, stderr.slice(-1000));
  console.error(`kill ${++seen.kills}, after ${seen.answered} responses`);
  if (listSwappedFiles().length) seen.killsInSwap++;
  await lab.pi(["--session", lab.sessionFile, "-p", "/goal status"]);
  assert.deepEqual(listSwappedFiles(), [], "the agent's files are not back");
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
  killsWithOtherFilesInPlace: seen.killsInSwap,
  compactions: entries.filter(({ type }) => type === "compaction").length,
  errorsInjected: seen.errors,
  outagesSatOut: entries.filter(({ data }) => data?.type === "wait").length,
  cacheBreaks: seen.breaks,
  requestsWithoutBrief: seen.unbriefed,
});
assert.partialDeepStrictEqual(receipt, { status: "complete", ...inFile });
assert.deepEqual([seen.kills, seen.breaks, seen.unbriefed], [KILLS, 0, 0]);

const subjects = lab.git("log", "--reverse", "--format=%s", `${base}..soak`).split("\n");
console.log({ commits: subjects.length, shownBy: receipt.tests.shownBy });
assert.deepEqual(subjects.slice(0, TASKS.length), TASKS);
assert.equal(lab.git("rev-parse", "soak^{tree}"), receipt.verdict.tree, "the branch is not the proven files");
assert.deepEqual([lab.git("rev-parse", "HEAD"), lab.git("status", "--porcelain")], [base, ""], "the checkout changed");

// Each snapshot is restored through pi, and the files are compared with its tree as plain git lists it.
const snapshots = entries.filter(({ data }) => data?.type === "snapshot").map(({ data }) => data);
const [store] = globSync(join(lab.home, "goalpost/snapshots/*"));
const blobId = (bytes: Buffer): string => hash("sha1", Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]));
const restorer = lab.rpc("--session", lab.sessionFile);
for (const { number, tree } of snapshots) {
  await restorer.type(`/goal restore ${number}`);
  const held = lab.git("--git-dir", store, "ls-tree", "-r", "--format=%(objectname) %(path)", tree).split("\n");
  const onDisk = globSync(["*.*", "work-*", "test/*"], { cwd: findWorktree() }).map(
    (path) => `${blobId(readFileSync(join(findWorktree(), path)))} ${path}`,
  );
  assert.deepEqual(onDisk.sort(), held.sort(), `snapshot ${number}`);
}
console.log({ snapshotsRestored: snapshots.length });
