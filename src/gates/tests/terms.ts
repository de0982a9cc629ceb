// From the options to the terms.

import type { OptionValues } from "../../options/spec.ts";
import { detectCommands, runnerNames } from "../../testing/detect.ts";
import type { ConfigureContext, Configured } from "../gate.ts";
import type { Terms } from "./stored.ts";

const opposite = (glob: string): string => (glob.startsWith("!") ? glob.slice(1) : `!${glob}`);

function amendFiles(own: string[], added: string[] | undefined): string[] {
  if (added?.length === 0) return [];
  return [...new Set([...own.filter((glob) => !added?.includes(opposite(glob))), ...(added ?? [])])];
}

function whyUndetected(found: string[], runners: string[], given: OptionValues): string {
  const [asked, option] = [given.label(given.has("prove") ? "prove" : "tests"), given.label("tests-command")];
  if (found.length)
    return `${asked} could mean ${found.map((command) => `\`${command}\``).join(" or ")}. Choose with ${option} CMD.`;
  return `${asked} found no test runner that it knows. Name the command with ${option} CMD. It must run one of ${runners.join(", ")}, or print TAP, or leave JUnit XML where ${given.label("tests-report")} GLOB says.`;
}

export async function prepareTerms(
  given: OptionValues,
  { current, cwd, warn }: ConfigureContext<Terms>,
): Promise<Configured<Terms>> {
  const isOn = given.isOn("tests");
  const typed = given.one("tests-command");
  const report = given.one("tests-report");
  const files = given.many("tests-files");
  const noWorse = given.isOn("tests-no-worse");
  const prove = given.isOn("prove");
  const mayChange = given.isOn("tests-may-change");
  const isAsked = Boolean(isOn || typed || report || files?.length || noWorse || prove || mayChange);
  if (isOn === false || (!isAsked && !current)) return { config: null };

  let command = typed ?? current?.command;
  if (!command || (isOn && !typed && !current?.isTyped)) {
    const found = await detectCommands(cwd);
    if (found.length === 1) command = found[0];
    if (!command) throw new Error(whyUndetected(found, runnerNames, given));
  }
  const retakesBaseline = isOn === true || command !== current?.command;
  if (report && !retakesBaseline && !current?.report)
    warn("The report is read from the next baseline on. /goal --tests retakes it.");
  const glob = report ?? current?.report;
  const config: Terms = {
    command,
    isTyped: typed !== undefined || current?.isTyped === true,
    ...(glob && { report: glob }),
    files: amendFiles(current?.files ?? [], files),
    noWorse: noWorse ?? current?.noWorse ?? false,
    ...((prove ?? current?.prove) && { prove: true }),
    ...((mayChange ?? current?.mayChange) && { mayChange: true }),
  };
  return { config, retakesBaseline };
}

/** A detected command never replaces the goal's own, since the agent may have changed what detection reads. */
export function mergeTerms(own: Terms, added: Terms): Terms {
  if (added.isTyped && added.command !== own.command) {
    throw new Error(
      `The goal's test command is \`${own.command}\`, not \`${added.command}\`. /goal --tests-command CMD changes it.`,
    );
  }
  const report = own.report ?? added.report;
  return {
    ...own,
    ...(report && { report }),
    ...(added.prove && { prove: true }),
    ...(added.mayChange && { mayChange: true }),
    files: [...new Set([...own.files, ...added.files.filter((glob) => !own.files.includes(opposite(glob)))])],
    noWorse: own.noWorse || added.noWorse,
  };
}
