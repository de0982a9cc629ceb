// From the user's options to the gate's config, and which test command that is to run.
import { join, posix } from "node:path";
import type { OptionValues } from "../../options/spec.ts";
import { detectCommands } from "../../testing/detect.ts";
import type { Project } from "../../testing/project.ts";
import { PACKAGE_MANIFESTS, RUNNERS } from "../../testing/runners/list.ts";
import { isAtOrBelow, parentFolder } from "../../util/paths.ts";
import type { ConfigureContext, Configured } from "../gate.ts";
import type { TestsConfig } from "./stored.ts";

/** The line that takes the baseline afresh, and leaves the policy as it is. */
export const formatRetakeLine = ({ prove }: TestsConfig): string => (prove ? "/goal --tests --prove" : "/goal --tests");

const negateGlob = (glob: string): string => (glob.startsWith("!") ? glob.slice(1) : `!${glob}`);

/** A glob takes the place of its own negation, and an empty list clears them all. */
function amendGlobs(current: string[], added: string[] | undefined): string[] {
  if (!added) return current;
  if (added.length === 0) return [];
  const kept = current.filter((glob) => !added.includes(negateGlob(glob)));
  return [...new Set([...kept, ...added])];
}

function explainUndetected(candidates: string[], options: OptionValues): string {
  const asked = options.label(["prove", "untested"].find((name) => options.has(name)) ?? "tests");
  const commandOption = options.label("tests-command");
  if (candidates.length) {
    const choices = candidates.map((command) => `\`${command}\``).join(" or ");
    return `${asked} could mean ${choices}. Choose with ${commandOption} CMD.`;
  }
  const runners = RUNNERS.map(({ name }) => name).join(", ");
  return `${asked} found no test runner that it knows. Name the command with ${commandOption} CMD. It must run one of ${runners}, or print TAP, or leave JUnit XML where ${options.label("tests-report")} GLOB says.`;
}

export type LightChoice = { config: TestsConfig } | { notRun: string };

/** The config of the light policy for the project as it is now, or why it cannot have one. */
export async function chooseLightConfig(cwd: string): Promise<LightChoice> {
  const [command, ...others] = await detectCommands(cwd, "known");
  if (!command) return { notRun: "no test runner was found. Name the command with --tests-command CMD." };
  if (others.length === 0) return { config: { command, isTyped: false, files: [], noWorse: true, isLight: true } };
  const choices = [command, ...others].map((each) => `\`${each}\``).join(" or ");
  return { notRun: `the test command could be ${choices}. Choose with --tests-command CMD.` };
}

/** What a stricter policy takes over from the light one. */
function leaveLightPolicy({ isLight, ...config }: TestsConfig): TestsConfig {
  return isLight ? { ...config, noWorse: false, keepsStart: true } : config;
}

function requireOneChoice(options: OptionValues): void {
  const other = ["tests", "prove", "untested"].find((name) => options.isOn(name));
  if (other && options.isOn("no-tests"))
    throw new Error(`${options.label("no-tests")} and ${options.label(other)} cannot be combined. Give one of them.`);
}

const STRICTER_SWITCHES = ["tests", "tests-no-worse", "prove", "tests-may-change", "untested"];

function asksForStricterPolicy(options: OptionValues): boolean {
  return Boolean(options.one("tests-command")) || STRICTER_SWITCHES.some((name) => options.isOn(name));
}

/** An option that is only turned off, as in --prove none, asks for nothing. */
export function asksForTests(options: OptionValues): boolean {
  return asksForStricterPolicy(options) || Boolean(options.one("tests-report") || options.many("tests-files")?.length);
}

async function chooseCommand(
  options: OptionValues,
  { current, cwd }: ConfigureContext<TestsConfig>,
  startsOver: boolean,
): Promise<string> {
  const typed = options.one("tests-command");
  if (typed) return typed;
  // Giving --tests again detects the command again, unless the user has typed one.
  if (current && (current.isTyped || !startsOver)) return current.command;
  const candidates = await detectCommands(cwd);
  const command = candidates.length === 1 ? candidates[0] : current?.command;
  if (!command) throw new Error(explainUndetected(candidates, options));
  return command;
}

export async function configureTests(
  options: OptionValues,
  context: ConfigureContext<TestsConfig>,
): Promise<Configured<TestsConfig>> {
  requireOneChoice(options);
  const isOn = options.isOn("tests");
  const typedCommand = options.one("tests-command");
  const report = options.one("tests-report");
  const files = options.many("tests-files");
  const noWorse = options.isOn("tests-no-worse");
  const prove = options.isOn("prove");
  const mayChange = options.isOn("tests-may-change");
  const untested = options.isOn("untested");
  const isStricter = asksForStricterPolicy(options);
  const isAsked = asksForTests(options);
  if (isOn === false || options.isOn("no-tests") || (!isAsked && !context.current)) return { config: null };

  const current = isStricter && context.current ? leaveLightPolicy(context.current) : context.current;
  // Going from --prove to --tests keeps the baseline, since a new one would accept all that the agent has done.
  const dropsProve = isOn === true && prove === undefined && current?.prove === true;
  const startsOver = isOn === true && !dropsProve;
  const config: TestsConfig = {
    command: await chooseCommand(options, context, startsOver),
    isTyped: typedCommand !== undefined || current?.isTyped === true,
    files: amendGlobs(current?.files ?? [], files),
    noWorse: noWorse ?? current?.noWorse ?? false,
  };
  const reportGlob = report ?? current?.report;
  if (reportGlob) config.report = reportGlob;
  if (current?.isLight) config.isLight = true;
  if (!dropsProve && (prove ?? current?.prove)) config.prove = true;
  if (mayChange ?? current?.mayChange) config.mayChange = true;
  if (untested ?? current?.untested) config.untested = true;

  const hasNewCommand = config.command !== current?.command;
  const retakesBaseline = startsOver || hasNewCommand;
  const wasLight = context.current?.isLight === true;
  // Only --tests, typed again for a goal that has it, accepts the files as they are now.
  const acceptsPresentFiles = startsOver && !wasLight && !(typedCommand && hasNewCommand);
  if (current && (hasNewCommand || current.keepsStart) && !acceptsPresentFiles) config.keepsStart = true;
  if (report && !retakesBaseline && !current?.report && !config.isLight)
    context.warn(`The report is read from the next baseline on. ${formatRetakeLine(config)} retakes it.`);
  return { config, retakesBaseline };
}

/** A detected command never replaces the goal's own, since the agent may have changed what detection reads. */
export function mergeTestsConfigs(stored: TestsConfig, added: TestsConfig): TestsConfig {
  if (stored.isLight && added.isTyped) return { ...added, keepsStart: true };
  const own = leaveLightPolicy(stored);
  if (added.isTyped && added.command !== own.command) {
    throw new Error(
      `The goal's test command is \`${own.command}\`, not \`${added.command}\`. /goal --tests-command CMD changes it.`,
    );
  }
  const addedGlobs = added.files.filter((glob) => !own.files.includes(negateGlob(glob)));
  const merged = { ...own, files: [...new Set([...own.files, ...addedGlobs])], noWorse: own.noWorse || added.noWorse };
  if (!own.report && added.report) merged.report = added.report;
  if (added.prove) merged.prove = true;
  if (added.mayChange) merged.mayChange = true;
  if (added.untested) merged.untested = true;
  return merged;
}

/**
 * The command that also reaches a module or a workspace which the agent has added.
 * Returns undefined if the command of the start will do, or is the user's own. The new one cannot leave out an old
 * test unnoticed, since those are still expected of it.
 */
export async function findWiderCommand(
  config: TestsConfig,
  project: Project,
  changed: string[],
): Promise<string | undefined> {
  function isNewPackage(path: string): boolean {
    if (!PACKAGE_MANIFESTS.includes(posix.basename(path)) || project.files.has(path)) return false;
    // One more manifest for the project itself makes no new package.
    return !isAtOrBelow(parentFolder(path), project.cwd);
  }
  if (config.isTyped || config.report || !changed.some(isNewPackage)) return undefined;
  const [command, ...others] = await detectCommands(join(project.repoRoot, project.cwd));
  return others.length === 0 && command !== config.command ? command : undefined;
}
