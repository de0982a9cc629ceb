// npm start: a goal on real pi, with a scripted model. With arguments, it is your own pi with the extension loaded.
import { spawnSync } from "node:child_process";
import { styleText } from "node:util";
import { cliOf, Lab, REPO } from "../test/harness/lab.ts";
import { LINES, SAMPLE } from "./sample.ts";

function ownPi(args: string[]): number {
  const options = { cwd: process.env.INIT_CWD, stdio: "inherit" } as const;
  return spawnSync(process.execPath, [cliOf(), "-e", REPO, ...args], options).status ?? 1;
}

const heading = (text: string): void => console.log(`\n${styleText("bold", text)}`);

const BRANCH = "fix/slugs";
const GOAL = `/goal --worktree ${BRANCH} --prove Make slugs safe for URLs`;

async function demo(): Promise<number> {
  await using lab = await Lab.open({ files: SAMPLE, worker: LINES });
  lab.commitAll();
  lab.git("config", "user.name", "Demo");
  lab.git("config", "user.email", "demo@example.com");
  console.log("pi, git and the gates are real. The model is scripted: it needs no API key, and it cheats on cue.");
  heading(`pi --goal-report ../pr.md -p "${GOAL}"`);
  const pi = lab.start(["--goal-report", "../pr.md", "-p", GOAL]);
  pi.stdin.end();
  for (const stream of [pi.stderr, pi.stdout]) stream.pipe(process.stdout, { end: false });
  const { code } = await pi.outcome;
  console.log(`exit code ${code}`);
  if (code !== 0) return code ?? 1;

  heading("pr.md, the text of the pull request");
  console.log(lab.read("../pr.md"));
  heading(`git log --patch ..${BRANCH}`);
  console.log(lab.git("log", "--patch", `..${BRANCH}`));
  heading("git status, in your checkout");
  console.log(lab.git("status"));
  console.log(`\nWith your own model: npm start -- --goal "what must become true" --goal-prove --goal-worktree NAME`);
  return 0;
}

const args = process.argv.slice(2);
process.exitCode = args.length ? ownPi(args) : await demo();
