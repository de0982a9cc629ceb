// npm run bench -- [--runs N] [PART…]. docs/cost.md has the method.
import { parseArgs } from "node:util";
import { measureCli } from "./cli.ts";
import { measureFreshContexts, measureGoal } from "./cost.ts";
import { measureGrowth } from "./growth.ts";
import { measureProtect } from "./protect.ts";
import { measureReopening } from "./reopen.ts";
import { measureSnapshots } from "./snapshots.ts";
import { measureIdle, measureShortGoal } from "./start-up.ts";
import { measureTestsGate } from "./tests.ts";
import { measureWorktree } from "./worktree.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "5" } },
});
const runs = Number(values.runs);
if (!Number.isInteger(runs) || runs < 1) throw new Error(`--runs takes a whole number from 1, not "${values.runs}".`);

const PARTS = {
  idle: () => measureIdle(runs),
  goal: () => measureShortGoal(runs),
  snapshots: () => measureSnapshots(runs),
  chatty: () => measureGoal({ continuations: 100, callsEach: 1, bytesEach: 8 }, runs),
  working: () => measureGoal({ continuations: 40, callsEach: 4, bytesEach: 2000 }, runs),
  fresh: () => measureFreshContexts(),
  reopen: () => measureReopening(runs),
  protect: () => measureProtect(runs),
  tests: () => measureTestsGate(runs),
  cli: () => measureCli(runs),
  worktree: () => measureWorktree(runs),
  growth: () => measureGrowth(),
};
const names = Object.keys(PARTS);
// Growth takes a quarter of an hour, so it runs only when it is named.
const chosen = positionals.length ? positionals : names.filter((name) => name !== "growth");
for (const name of chosen)
  if (!names.includes(name)) throw new Error(`There is no part "${name}". The parts are ${names.join(", ")}.`);

console.log("Real pi with a scripted model. Cost is modelled from request sizes.");
for (const name of chosen) {
  console.log(`\n${name}`);
  const figures = await PARTS[name]();
  for (const [figure, value] of Object.entries(figures)) console.log(`  ${figure.padEnd(72)} ${value}`);
}
