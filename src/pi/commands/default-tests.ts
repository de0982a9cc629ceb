// The light tests gate that a new goal has without asking, or the reason why this project or session cannot have it.
import { Checkout } from "../../engine/checkout.ts";
import { asksForTests, chooseLightConfig, type LightChoice } from "../../gates/tests/config.ts";
import { tests } from "../../gates/tests/gate.ts";
import type { TestsConfig } from "../../gates/tests/stored.ts";
import { findRepository } from "../../git/git.ts";
import type { GitBranch, GoalSpec } from "../../goal/state.ts";
import { namesGate, turnsGateOff } from "../../options/resolve.ts";
import { OptionValues } from "../../options/spec.ts";
import { oneLine } from "../../util/text.ts";
import type { Using } from "../session/parts.ts";
import type { PreflightParts } from "./preflight.ts";

/** Why no gate can run a command in this session, and the cure. */
export function explainMissingTool({ pi }: Using<"pi">): string | undefined {
  const missing = ["update_goal", "bash"].find((tool) => !pi.getActiveTools().includes(tool));
  return missing ? `the ${missing} tool is not active. Add it with --tools +${missing}.` : undefined;
}

async function chooseDefault(parts: PreflightParts, { branch }: GoalSpec): Promise<LightChoice> {
  const { cwd, config } = parts;
  if (!(await findRepository(cwd))) return { notRun: "this folder is in no git repository. Run git init first." };
  if (!config.current.keepsSnapshots)
    return { notRun: "the setting goal.snapshots is off, so there is no start to compare with. Turn it on." };
  const missingTool = explainMissingTool(parts);
  if (missingTool) return { notRun: missingTool };
  const known = branch?.earlier?.tests;
  if (known) return { config: { ...known, isTyped: true, files: [], noWorse: true, isLight: true } };
  return new Checkout(parts).read(() => chooseLightConfig(cwd));
}

/** A follow-up that asks for stricter tests runs the command that the user gave for its branch, unless it names another. */
export function addEarlierTestCommand(
  { config }: Using<"config">,
  options: OptionValues,
  branch: GitBranch | undefined,
): OptionValues {
  const known = branch?.earlier?.tests;
  const asked = options.over(config.sources.flags);
  if (!known || !asksForTests(asked) || turnsGateOff(tests, asked) || asked.has("tests-command")) return options;
  const report = known.report ? { "tests-report": [known.report] } : {};
  return options.over(new OptionValues({ "tests-command": [known.command], ...report }));
}

const isTestsChoice = (name: string): boolean => tests.choice?.includes(name) ?? false;

/** The choice that a line makes when it is given again for its goal, if that differs from the goal's. */
export function readChangedChoice({ config }: Using<"config">, goal: GoalSpec, line: OptionValues): OptionValues {
  const own = line.only(isTestsChoice);
  const choice = namesGate(tests, own) ? own : config.sources.flags.only(isTestsChoice);
  const current = goal.gates[tests.id] as TestsConfig | undefined;
  let differs = false;
  if (turnsGateOff(tests, choice)) differs = current !== undefined;
  else if (choice.isOn("prove")) differs = !current?.prove;
  else if (choice.isOn("tests")) differs = !current || current.isLight === true || current.prove === true;
  // Beside --prove, --tests would have the baseline taken afresh.
  return choice.only((name) => differs && !(name === "tests" && choice.isOn("prove")));
}

/** `options` are the goal's own. The spec is unchanged if they or the flags have chosen how its tests are judged. */
export async function addDefaultTests(parts: PreflightParts, spec: GoalSpec, options: OptionValues): Promise<GoalSpec> {
  if (spec.gates[tests.id] != null || turnsGateOff(tests, options.over(parts.config.sources.flags))) return spec;
  const chosen = await chooseDefault(parts, spec).catch((error: Error) => ({
    notRun: `the project could not be read: ${oneLine(error.message, 200)}`,
  }));
  if ("notRun" in chosen) return { ...spec, testsNotRun: chosen.notRun };
  return { ...spec, gates: { [tests.id]: chosen.config, ...spec.gates } };
}
