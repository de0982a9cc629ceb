// npm start: a goal on real pi, with a scripted model. With arguments, it is your own pi with the extension loaded.
import { type ChildProcess, spawnSync } from "node:child_process";
import { join } from "node:path";
import { styleText } from "node:util";
import { startGoalpost } from "../test/harness/goalpost.ts";
import { cliOf, type Outcome, REPO } from "../test/harness/lab.ts";
import { BRANCH, GOAL, openSample, PLAIN_GOAL, PLAIN_LINES } from "./sample.ts";

function ownPi(args: string[]): number {
  const options = { cwd: process.env.INIT_CWD, stdio: "inherit" } as const;
  return spawnSync(process.execPath, [cliOf(), "-e", REPO, ...args], options).status ?? 1;
}

const heading = (text: string): void => console.log(`\n${styleText("bold", text)}`);

/** Show a program's output as it comes, and return its exit code. */
async function watch(child: ChildProcess & { outcome: Promise<Outcome> }): Promise<number> {
  child.stdin?.end();
  for (const stream of [child.stderr, child.stdout]) stream.pipe(process.stdout, { end: false });
  const { code } = await child.outcome;
  console.log(`exit code ${code}`);
  return code ?? 1;
}

async function showPlainGoal(): Promise<number> {
  await using lab = await openSample({ worker: PLAIN_LINES });
  heading(`pi -p "${PLAIN_GOAL}"`);
  return await watch(lab.start(["-p", PLAIN_GOAL]));
}

async function demo(): Promise<number> {
  console.log("pi, git and the gates are real. The model is scripted: it needs no API key, and slips on cue.");
  const plainCode = await showPlainGoal();
  if (plainCode !== 0) return plainCode;

  await using lab = await openSample();
  heading(`pi --goal-report ../pr.md -p "${GOAL}"`);
  const code = await watch(lab.start(["--goal-report", "../pr.md", "-p", GOAL]));
  if (code !== 0) return code;

  heading(`git log --patch main..${BRANCH}`);
  console.log(lab.git("log", "--patch", `main..${BRANCH}`));
  heading("pr.md, the text of the pull request");
  console.log(lab.read("../pr.md"));

  heading(
    "A reviewer checks the branch in a clone, with no pi and no model: goalpost verify --base origin/main --prove",
  );
  const clone = join(lab.root, "clone");
  lab.git("clone", "--branch", BRANCH, ".", clone);
  const verdict = await watch(startGoalpost(lab, ["verify", "--base", "origin/main", "--prove"], clone));
  console.log(`\nWith your own model: npm start -- --goal "what must become true"`);
  return verdict;
}

const args = process.argv.slice(2);
process.exitCode = args.length ? ownPi(args) : await demo();
