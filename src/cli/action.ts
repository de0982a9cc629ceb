// What action.yml runs: from the Action's inputs to a run of goalpost verify, and from its verdict to the job's colour.
import { Command } from "commander";
import { askGit, runGit } from "../git/git.ts";
import { parseSwitch } from "../options/amounts.ts";
import { takeWord } from "../options/parse/words.ts";
import { JobStep } from "./github.ts";
import { note, treatErrorsAsUsage, UsageError } from "./terminal.ts";
import { defineVerify, NEEDS_APPROVAL_EXIT_CODE } from "./verify-command.ts";

interface ActionInputs {
  base: string;
  /** The arguments of goalpost verify, apart from --base. */
  args: string[];
  failsOnChangedTests: boolean;
}

/** action.yml passes each input in a variable, so that no shell reads it. The project's commands do not inherit it. */
function takeInput(name: string): string {
  const variable = `GOALPOST_INPUT_${name.toUpperCase().replaceAll("-", "_")}`;
  const value = process.env[variable] ?? "";
  delete process.env[variable];
  return value.trim();
}

/** An expression that has no value gives an empty input, which means off. */
const takeSwitch = (name: string): boolean => parseSwitch(takeInput(name) || "false", `The input ${name}`);

/** Quotes group words as in a shell, but nothing is expanded. */
function splitWords(text: string): string[] {
  const words: string[] = [];
  let rest = text.replace(/\\\r?\n/g, " ").trim();
  while (rest) {
    const taken = takeWord(rest);
    words.push(taken.word);
    rest = taken.rest.trimStart();
  }
  return words;
}

function takeInputs(): ActionInputs {
  const base = takeInput("base") || process.env.GITHUB_BASE_REF;
  if (!base) throw new Error("This run is not for a pull request. Set the input base to a branch, a tag or a commit.");
  if (base.startsWith("-")) throw new Error(`The input base takes a branch, a tag or a commit, not ${base}.`);
  const args = ["--github", "--tests-no-worse"];
  if (takeSwitch("prove")) args.push("--prove");
  if (takeSwitch("untested")) args.push("--untested");
  const setup = takeInput("setup").replaceAll("\r\n", "\n");
  if (setup) args.push("--setup", setup);
  args.push(...splitWords(takeInput("args")));
  return { base, args, failsOnChangedTests: takeSwitch("fail-on-changed-tests") };
}

/** A fetch that fails is only noted. If the clone then lacks what is needed, verify says so, with the cure. */
async function tryFetch(cwd: string, ...args: string[]): Promise<boolean> {
  const command = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", ...args];
  try {
    await runGit(cwd, command, { env: { GIT_TERMINAL_PROMPT: "0" } });
    return true;
  } catch (error) {
    note((error as Error).message);
    return false;
  }
}

/** Brings in the base and the history that leads to the merge base. Returns the base's name in this clone. */
async function fetchBase(cwd: string, base: string): Promise<string> {
  if ((await askGit(cwd, "rev-parse", "--is-shallow-repository")) === "true") {
    note("Fetching the history, because this clone is shallow");
    await tryFetch(cwd, "--unshallow", "origin");
  }
  const hasRef = async (ref: string): Promise<boolean> => (await askGit(cwd, "show-ref", "--", ref)) !== "";
  const name = base.replace(/^(origin|refs\/heads)\//, "");
  const remoteRef = `refs/remotes/origin/${name}`;
  if (await hasRef(remoteRef)) return `origin/${name}`;

  // A local branch may only share the base's name, as when a pull request comes from the main branch of a fork.
  const isKnown = (await askGit(cwd, "rev-parse", "--verify", "-q", `${base}^{commit}`)) !== "";
  if (isKnown && !(await hasRef(`refs/heads/${name}`))) return base;
  return (await tryFetch(cwd, "origin", `+${name}:${remoteRef}`)) ? `origin/${name}` : base;
}

export async function runAction(): Promise<void> {
  const step = new JobStep(process.stdout);
  await step.reportIfFails(async () => {
    const { base, args, failsOnChangedTests } = await treatErrorsAsUsage(async () => takeInputs());
    const command = new Command().configureOutput({ outputError() {} }).exitOverride(({ message }) => {
      throw new UsageError(`The input args is not understood: ${message.replace(/^error: /, "")}`);
    });
    defineVerify(command, { step });
    await command.parseAsync(["--base", await fetchBase(process.cwd(), base), ...args], { from: "user" });
    // A pull request has a reviewer, who is shown each changed test.
    if (process.exitCode === NEEDS_APPROVAL_EXIT_CODE && !failsOnChangedTests) process.exitCode = 0;
  });
}
