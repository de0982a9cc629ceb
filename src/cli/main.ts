// The goalpost command: its subcommands, their help, and the exit code of an error. goalpost.js starts it.
import "./node-20.ts";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { note, UsageError } from "./terminal.ts";

const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

const program = new Command("goalpost")
  .description("Find the goals that pi has worked on.")
  .version(manifest.version)
  .showHelpAfterError("(goalpost --help shows the usage)")
  .exitOverride();

program
  .command("list")
  .description("list the goals of this repository and its worktrees, newest first")
  .option("--all", "list the goals of every project")
  .option("--json", "print them as JSON")
  .addHelpText("after", examples("goalpost list", "goalpost list --all --json"))
  .action(async (options) => (await import("./list.ts")).list(options));

// A reader that has had enough, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && 2;
  else {
    note((error as Error).message);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
