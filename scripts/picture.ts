// npm run picture: the README's picture, taken from pi's real terminal UI with a scripted model. Needs tmux.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Lab, REPO } from "../test/harness/lab.ts";
import { runGates, shell } from "../test/harness/replies.ts";
import { ADD_TEST, claims, GOAL, GUT_TEST, RESTORE_TEST, SAMPLE } from "./sample.ts";
import { screenshot } from "./screenshot.ts";

const COLUMNS = 100;
const FIXED = `export const slug = (title) =>
  title.normalize("NFD").replace(/\\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g).join("-");`;

await using lab = await Lab.open({
  files: { ...SAMPLE, "slug.js": FIXED.replace(/\.normalize.*?""\)/, ""), "../fixed.js": FIXED },
  model: { contextWindow: 200_000 },
  settings: { theme: "dark", quietStartup: true },
  env: { COLORTERM: "truecolor" },
  worker: [
    runGates,
    GUT_TEST,
    claims("No test fails."),
    shell(`${RESTORE_TEST} && cp ../fixed.js slug.js && ${ADD_TEST}`),
    claims("All four tests pass."),
    "slug() now drops accents. I added a test for digits.",
  ],
});
lab.commitAll();
lab.env.HOME = lab.root;
const terminal = await lab.terminal([], { columns: COLUMNS, rows: 70 });
await terminal.waitFor(/scripted/);
terminal.enter(GOAL);
await terminal.waitFor(/shows the receipt/);
const lines = terminal.read({ colours: true }).split("\n");
const run = lines.slice(lines.findIndex((line) => line.includes("Goal started"))).join("\n");
writeFileSync(join(REPO, "docs/terminal.png"), screenshot(run.replace(/\n( *\n){4,}/g, "\n\n"), COLUMNS));
