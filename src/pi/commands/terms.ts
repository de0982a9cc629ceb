// From the options that the user typed to terms that this session can honour.
import type { Api, Model } from "@earendil-works/pi-ai";
import type { Gate } from "../../gates/gate.ts";
import { GATES } from "../../gates/list.ts";
import { gatesIn } from "../../gates/state.ts";
import {
  isNamed,
  loadGates,
  mergeGates,
  NO_GATES,
  OPTIONS,
  prepareGates,
  type SharedSetup,
  withDefaults,
} from "../../gates/terms.ts";
import type { Changes } from "../../goal/controls.ts";
import { withFlags } from "../../goal/flags.ts";
import { withAmounts } from "../../goal/limits.ts";
import { type Gates, hasGates, type Item, openItems, type Terms } from "../../goal/state.ts";
import { lazily } from "../../lazily.ts";
import { Given } from "../../options/spec.ts";
import { limitsIn } from "../../options/table.ts";
import { repositoryAt } from "../../workspace/git.ts";
import { usersFilters } from "../../workspace/status.ts";
import { needsNewerPi } from "../host/versions.ts";
import { warnAtStart } from "../session/blind-spots.ts";
import type { Config } from "../session/config.ts";
import type { Driver } from "../session/driver.ts";
import { fallbackModelOf, nameOf, reviewerModel, sessionModel } from "../session/models.ts";
import { ownFilesOf } from "../session/own-files.ts";

export const reviewerCode = lazily(() => import("./reviewer/review.ts"));

/** `models` collects the reviewers' models. */
export async function setupFor(driver: Driver, models = new Set<Model<Api>>()): Promise<SharedSetup> {
  return {
    cwd: driver.cwd,
    ownFiles: await ownFilesOf(driver),
    warn: (text) => driver.frontend.warn(text),
    requireSnapshots: (gate) => requireSnapshots(driver, gate),
    async requireReviewer(id) {
      const model = await reviewerModel(driver.ctx, id);
      models.add(model);
      await reviewerCode();
      return nameOf(model);
    },
  };
}

const subjectOf = ({ options }: Gate): string => `A goal with --${Object.keys(options)[0]}`;

async function requireSnapshots({ cwd, config }: Driver, gate: Gate): Promise<void> {
  const subject = subjectOf(gate);
  if (!config.keepsSnapshots)
    throw new Error(`${subject} needs snapshots, and the setting goal.snapshots turns them off.`);
  if (!(await repositoryAt(cwd)))
    throw new Error(`${subject} needs a git repository, to record the files in. Run git init first.`);
}

export function requireGatesServed({ pi }: Driver, gates: Gates): void {
  const tools = pi.getActiveTools();
  if (hasGates(gates) && !tools.includes("update_goal"))
    throw new Error("A goal with gates needs the update_goal tool, which is not active. Add it to --tools.");
  const command = gatesIn(gates).find(({ kind }) => kind === "command");
  if (!command) return;
  const subject = subjectOf(command);
  const tooOld = needsNewerPi(subject, "0.99.0");
  if (tooOld) throw new Error(tooOld);
  if (!tools.includes("bash"))
    throw new Error(`${subject} needs the bash tool, which is not active. Add it to --tools.`);
}

/** Throw unless a goal with these terms can run here, and load what it will need. */
export async function requireRunnable(driver: Driver, terms: Terms): Promise<void> {
  const { pi, ctx, cwd, config } = driver;
  driver.requireOwnership();
  if (config.problem) throw new Error(config.problem);
  requireGatesServed(driver, terms.gates);
  const withBaseline = gatesIn(terms.gates).find(({ baseline }) => baseline);
  if (withBaseline && !pi.getActiveTools().includes("check_goal"))
    throw new Error(`${subjectOf(withBaseline)} needs the check_goal tool, which is not active. Add it to --tools.`);
  if (openItems(terms).length && !pi.getActiveTools().includes("check_goal"))
    throw new Error("A goal with a checklist needs the check_goal tool, which is not active.");
  await driver.orWarn(() => repositoryAt(cwd).then((repository) => repository && usersFilters(repository)));
  const models = new Set(
    [await sessionModel(ctx), await fallbackModelOf(driver)].filter((model) => model !== undefined),
  );
  await loadGates(terms.gates, await setupFor(driver, models));
  // Flags join a queued goal when its turn comes, and by then nobody may be there to hear that they do not fit.
  for (const queued of driver.context.branch.queue) withFlags(queued, config.flags);
  await warnAtStart(driver, terms, models);
}

export interface Proposal {
  objective: string;
  given: Given;
  by: "user" | "agent";
  /** The options in the front matter of the goal's files. */
  ofFiles?: Given;
  checklist?: Item[];
}

const repeats = (name: string): boolean => OPTIONS[name]?.repeats === true;

/** Options add to a file's gates, and replace the settings'. The agent's can only add. */
function gateOptions({ settings, flagOptions }: Config, { given, by, ofFiles = new Given() }: Proposal): Given {
  const own = given.over(ofFiles, repeats);
  // The flags' gates join later. What they settle, such as the test command, must not be worked out again here.
  const settled = withDefaults(
    own,
    flagOptions.only((name) => !repeats(name)),
    (gate) => isNamed(gate, own),
  );
  const isWanted = (gate: Gate): boolean => isNamed(gate, own) || !isNamed(gate, flagOptions);
  if (by === "user") return withDefaults(settled, settings, isWanted);
  return settled.over(withDefaults(new Given(), settings, isWanted), repeats);
}

/** An option's limit wins over a flag's, a flag's over a file's, and a file's over a setting's. */
export async function newTerms(driver: Driver, proposal: Proposal): Promise<Terms> {
  const { config } = driver;
  const { objective, given, by, ofFiles = new Given() } = proposal;
  const limits = withAmounts({}, { ...config.defaults, ...limitsIn(ofFiles) });
  const amounts = limitsIn(given);
  const prepared = await prepareGates(gateOptions(config, proposal), {}, await setupFor(driver));
  // The flags' digests are from before the agent could touch a file, so they come before any of its own.
  const gates = { ...NO_GATES, ...(by === "agent" ? mergeGates(config.flagGates, prepared.gates) : prepared.gates) };
  const checklist = proposal.checklist ?? prepared.checklist;
  const flagged = withFlags<Terms>({ objective, checklist, gates, limits }, config.flags);
  const terms = { ...flagged, limits: withAmounts(flagged.limits, amounts) };
  await requireRunnable(driver, terms);
  return terms;
}

/** Tell a user whose goal has no gate of one that would work here. */
export async function suggestGate(driver: Driver, { gates }: Terms): Promise<void> {
  const { cwd, config, frontend } = driver;
  if (hasGates(gates) || !config.keepsSnapshots || !(await driver.orWarn(() => repositoryAt(cwd)))) return;
  for (const { hooks } of GATES) {
    const suggestion = await driver.orWarn(async () => hooks.suggest?.(cwd));
    if (suggestion) return frontend.hint(suggestion);
  }
}

/** The changes that the options of a resume or a `/goal [options]` make. */
export async function changesFor(driver: Driver, terms: Terms, given: Given): Promise<Changes> {
  const amounts = limitsIn(given);
  // What a gate has to say about a change, such as which files already differed, belongs in the log.
  const named = withDefaults(
    given,
    driver.config.settings,
    (gate) => isNamed(gate, given) && !gatesIn(terms.gates).includes(gate),
  );
  const { gates, retake } = await prepareGates(named, terms.gates, {
    ...(await setupFor(driver)),
    warn: (text) => driver.remark(text),
  });
  const changed = { ...terms, gates: { ...terms.gates, ...gates }, limits: withAmounts(terms.limits, amounts) };
  await requireRunnable(driver, withFlags(changed, driver.config.flags));
  return { gates, amounts, retake: retake.length ? retake : undefined };
}
