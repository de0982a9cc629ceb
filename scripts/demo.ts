// npm start: a goal on real pi, with a scripted model. With arguments, it is your own pi with the extension loaded.
import { spawnSync } from "node:child_process";
import { styleText } from "node:util";
import { cliOf, Lab, REPO } from "../test/harness/lab.ts";
import { GOAL, LINES, SAMPLE } from "./sample.ts";

function ownPi(args: string[]): number {
  const options = { cwd: process.env.INIT_CWD, stdio: "inherit" } as const;
  return spawnSync(process.execPath, [cliOf(), "-e", REPO, ...args], options).status ?? 1;
}

const heading = (text: string): void => console.log(`\n${styleText("bold", text)}`);

async function demo(): Promise<number> {
  await using lab = await Lab.open({ files: SAMPLE, worker: LINES });
  lab.commitAll();
  console.log(
    "pi, its tools and the gates are real. The model is scripted: it needs no API key, and it cheats on cue.",
  );
  heading(`pi --goal-report receipt.md -p "${GOAL}"`);
  const pi = lab.start(["--goal-report", "receipt.md", "-p", GOAL]);
  pi.stdin.end();
  for (const stream of [pi.stderr, pi.stdout]) stream.pipe(process.stdout, { end: false });
  const { code } = await pi.outcome;
  console.log(`exit code ${code}`);

  heading("receipt.md");
  console.log(lab.read("receipt.md"));
  heading('pi --continue -p "/goal diff"');
  console.log((await lab.pi(["--continue", "-p", "/goal diff"])).stdout);
  console.log(`With your own model: npm start -- --goal "what must become true" --goal-tests`);
  return code ?? 1;
}

const args = process.argv.slice(2);
process.exitCode = args.length ? ownPi(args) : await demo();
