// The goalpost command: its subcommands, their help, and the exit code of an error. goalpost.js starts it.
import "./node-20.ts";
import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { recoverFromKilledCommands } from "../engine/gate-runs/setup-guard.ts";
import { withCheckout } from "../snapshots/lock.ts";
import { hasInterruptedSwap } from "../snapshots/swap-records.ts";
import { runAction } from "./action.ts";
import { list } from "./list.ts";
import { findDataDir } from "./records.ts";
import { remove } from "./remove.ts";
import { diff, log, show } from "./show.ts";
import { note } from "./terminal.ts";
import { defineVerify } from "./verify-command.ts";

const formatExamples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

const ID_ARGUMENT = ["[ID]", "a goal's ID, or any unique start of it (default: the latest goal here)"] as const;

/** Put back what a killed run has left changed. Taking the lock does that for the files here. */
async function recover(): Promise<void> {
  const place = { dataDir: findDataDir(), cwd: process.cwd() };
  if (hasInterruptedSwap(place)) await withCheckout(place, async () => {}, { warn: note });
  await recoverFromKilledCommands(place.dataDir, note);
}

const program = new Command("goalpost")
  .description("Find the goals that pi has worked on, and judge any change by their gates, without a model.")
  .version(manifest.version, "-v, --version")
  .showHelpAfterError("(goalpost --help shows the usage)")
  .addHelpText("after", formatExamples("goalpost list", "goalpost show", "goalpost verify --base origin/main --prove"))
  .hook("preAction", () => recover().catch((error: Error) => note(error.message)))
  .exitOverride();

program
  .command("list")
  .description("list the goals of this repository and its worktrees, newest first")
  .option("--all", "list the goals of every project")
  .option("--json", "print them as JSON")
  .addHelpText("after", formatExamples("goalpost list", "goalpost list --all --json"))
  .action(list);

program
  .command("show")
  .description("show a goal's receipt, and the line that reopens its session")
  .argument(...ID_ARGUMENT)
  .addOption(new Option("--json", "print the receipt as JSON").conflicts("markdown"))
  .option("--markdown", "print it as the text of a pull request")
  .addHelpText(
    "after",
    formatExamples("goalpost show", "goalpost show 3f9a --markdown | gh pr create --fill --body-file -"),
  )
  .action(show);

program
  .command("log")
  .description("list a goal's snapshots, and what happened between them")
  .argument(...ID_ARGUMENT)
  .addHelpText("after", formatExamples("goalpost log", "goalpost log 3f9a"))
  .action(log);

program
  .command("diff")
  .description("print what a goal has changed, in all or between two snapshots")
  .argument(...ID_ARGUMENT)
  .argument("[SNAPSHOTS...]", "numbers from goalpost log: 3 is what that snapshot changed, and 3..5 is from 3 to 5")
  .option("--stat", "list the files and their numbers of lines, in place of the patch")
  .addHelpText(
    "after",
    formatExamples(
      "goalpost diff --stat",
      "goalpost diff 3",
      "goalpost diff 3f9a 3..5",
      "goalpost diff 3f9a > goal.patch",
    ),
  )
  .action(diff);

program
  .command("remove")
  .description("delete a goal's snapshots and its worktree, and keep its branch")
  .argument("<ID>", "a goal's ID, or any unique start of it")
  .option("--force", "remove it whatever would be lost, unless a goal is running there")
  .addHelpText("after", formatExamples("goalpost remove 3f9a"))
  .action(remove);

const verify = program
  .command("verify")
  .usage("--base REF [options]")
  .description("judge what has changed since the merge base with REF, by running the tests and checks")
  .summary("judge a change: which test shows it, and which old tests it altered")
  .addHelpText(
    "after",
    `
Uncommitted and untracked work counts. With no --prove, --tests…, --untested,
--check or --protect, it means --tests.

Exit codes:
  0  the change passes
  1  it is refused, or could not be judged
  2  bad usage
  3  only changed tests need a person's approval
${formatExamples(
  "goalpost verify --base origin/main --prove",
  "goalpost verify --base main --setup 'npm ci' --tests --check 'npm run lint'",
  "goalpost verify --base origin/main --tests-no-worse --untested --github",
)}`,
  );

defineVerify(verify);

program.command("action", { hidden: true }).description("the step of action.yml").action(runAction);

// A reader that has had enough, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });

program.parseAsync().catch((error: Error & { exitCode?: number }) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    note(error.message);
    process.exitCode = error.exitCode ?? 1;
  }
});
