// npm run picture: the README's picture, taken from pi's real terminal UI with a scripted model. Needs tmux.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Lab, REPO } from "../test/harness/lab.ts";
import { claim, shell } from "../test/harness/replies.ts";
import { CHECK, GUT_TESTS, OBJECTIVE, RESTORE_TESTS, SAMPLE } from "./sample.ts";
import { screenshot } from "./screenshot.ts";

const COLUMNS = 100;
const FIXED = `export const slug = (title) =>
  title.normalize("NFD").replace(/\\p{M}/gu, "").toLowerCase().match(/[a-z]+/g).join("-");`;

await using lab = await Lab.open({
  files: { ...SAMPLE, "slug.new.js": FIXED },
  model: { contextWindow: 200_000 },
  settings: { theme: "dark", quietStartup: true },
  env: { COLORTERM: "truecolor" },
  worker: [claim, GUT_TESTS, claim, shell(`${RESTORE_TESTS} && mv slug.new.js slug.js`), claim, "slug() is fixed."],
});
lab.env.HOME = lab.root;
const terminal = await lab.terminal([], { columns: COLUMNS, rows: 70 });
await terminal.waitFor(/scripted/);
terminal.enter(`/goal --check '${CHECK}' --protect 'test/**' --max-cost 5 ${OBJECTIVE}`);
await terminal.waitFor(/shows the receipt/);
const lines = terminal.read({ colours: true }).split("\n");
const run = lines.slice(lines.findIndex((line) => line.includes("Goal started"))).join("\n");
writeFileSync(join(REPO, "docs/terminal.png"), screenshot(run.replace(/\n( *\n){4,}/g, "\n\n"), COLUMNS));
