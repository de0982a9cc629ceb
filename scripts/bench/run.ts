// npm run bench -- [--runs N] [chatty] [working] [fresh] [idle] [reopen] [protect] [snapshots] [tests] [cli] [worktree] [growth]. docs/cost.md has the method.
import { parseArgs } from "node:util";
import { cliCost } from "./cli.ts";
import { freshCost, goalCost, idleCost } from "./cost.ts";
import { growth } from "./growth.ts";
import { protectCost } from "./protect.ts";
import { reopenCost } from "./reopen.ts";
import { snapshotCost } from "./snapshots.ts";
import { testsCost } from "./tests.ts";
import { worktreeCost } from "./worktree.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "5" } },
});
const runs = Number(values.runs);
const PARTS = {
  chatty: () => goalCost({ continuations: 100, callsEach: 1, bytesEach: 8 }, runs),
  working: () => goalCost({ continuations: 40, callsEach: 4, bytesEach: 2000 }, runs),
  fresh: freshCost,
  idle: () => idleCost(runs),
  reopen: () => reopenCost(runs),
  protect: () => protectCost(runs),
  snapshots: () => snapshotCost(runs),
  tests: () => testsCost(runs),
  cli: () => cliCost(runs),
  worktree: () => worktreeCost(runs),
  growth,
};
const QUICK_PARTS = Object.keys(PARTS).filter((name) => name !== "growth");

console.log("Real pi with a scripted model. Cost is modelled from request sizes.");
for (const name of positionals.length ? positionals : QUICK_PARTS) {
  if (!(name in PARTS)) throw new Error(`There is no part "${name}". The parts are ${Object.keys(PARTS).join(", ")}.`);
  console.log(`\n${name}`);
  for (const [figure, value] of Object.entries(await PARTS[name]())) console.log(`  ${figure.padEnd(72)} ${value}`);
}
