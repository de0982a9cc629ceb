// How the command speaks: the answer goes to stdout, and all else to stderr.
import { styleText } from "node:util";
import { defuseCommands } from "../util/job-commands.ts";
import { plain } from "../util/text.ts";

export class UsageError extends Error {
  readonly exitCode = 2;
}

export const answer = (text: string): void => void process.stdout.write(`${text.trimEnd()}\n`);

/** The escape keeps a string's value, and is no command to GitHub Actions. */
export const answerJson = (value: unknown): void =>
  answer(JSON.stringify(value, null, 2).replaceAll("##[", "##\\u005b"));

export const note = (text: string): void => void process.stderr.write(`goalpost: ${defuseCommands(plain(text))}\n`);

export type Colour = "green" | "yellow" | "red" | "cyan" | "dim";

export const paint = (colour: Colour, text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;

const STATUS_COLOURS: Record<string, Colour> = {
  active: "cyan",
  waiting: "cyan",
  complete: "green",
  stalled: "red",
  cleared: "dim",
};

export const chooseStatusColour = (status: string): Colour => STATUS_COLOURS[status] ?? "yellow";

/** Whatever the action throws is bad usage. */
export async function treatErrorsAsUsage<Result>(action: () => Promise<Result>): Promise<Result> {
  try {
    return await action();
  } catch (error) {
    throw new UsageError((error as Error).message, { cause: error });
  }
}
