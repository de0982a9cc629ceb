// npm run picture: the README's picture, taken from pi's real terminal UI with a scripted model. Needs tmux.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPO } from "../test/harness/lab.ts";
import { GOAL, openSample } from "./sample.ts";
import { screenshot } from "./screenshot.ts";

const COLUMNS = 100;

await using lab = await openSample({
  model: { contextWindow: 200_000 },
  settings: { theme: "dark", quietStartup: true },
  env: { COLORTERM: "truecolor" },
});
// The paths on the cards then read as a user's do.
const agentFolder = join(lab.root, ".pi");
renameSync(lab.home, agentFolder);
Object.assign(lab.env, { HOME: lab.root, PI_CODING_AGENT_DIR: agentFolder });
const terminal = await lab.terminal([], { columns: COLUMNS, rows: 90 });
await terminal.waitFor(/scripted/);
terminal.enter(GOAL);
for (const stage of [/Goal started/, /Claim refused/, /shows the receipt/]) await terminal.waitFor(stage);
// The scratch folder is this run's home, so the picture shortens it as a shell would.
const lines = terminal.read({ colours: true }).replaceAll(lab.root, "~").split("\n");
const run = lines.slice(lines.findIndex((line) => line.includes("Goal started"))).join("\n");
writeFileSync(join(REPO, "docs/terminal.png"), screenshot(run.replace(/\n( *\n){4,}/g, "\n\n"), COLUMNS));
