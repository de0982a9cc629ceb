// --setup, --commit and --worktree: the terms that say how a goal's work is prepared and where it goes.

import type { GitBranch, GoalSpec } from "../../goal/state.ts";
import type { SpecChanges } from "../../goal/user-commands.ts";
import { isNone } from "../../options/amounts.ts";
import { OptionValues } from "../../options/spec.ts";
import type { Using } from "../session/parts.ts";
import { branchHere, requireClean, requireCommittable } from "./branch-terms.ts";
import type { PreflightParts } from "./preflight.ts";
import { newTerms, type Proposal } from "./terms.ts";

/** The name of the branch, if these options ask for a worktree. */
export function worktreeNamed(options: OptionValues): string | undefined {
  const name = options.one("worktree")?.trim();
  if (name === undefined || isNone(name)) return undefined;
  if (options.isOn("commit") === false) throw new Error(`${options.label("worktree")} always commits.`);
  return name;
}

/** Null if the options turn the set-up off, and undefined if they say nothing of it. */
function setupNamed(options: OptionValues): string | null | undefined {
  const command = options.one("setup")?.trim();
  return command !== undefined && isNone(command) ? null : command;
}

function requireSetupServed({ pi }: Using<"pi">, setup: string | null | undefined): void {
  const lacking = setup && ["bash", "check_goal"].find((tool) => !pi.getActiveTools().includes(tool));
  if (lacking)
    throw new Error(`A goal with a set-up needs the ${lacking} tool, which is not active. Add it to --tools.`);
}

/** All of a new goal's terms. `inWorktree` is what a worktree that was made for it has settled. */
export async function arrangedTerms(
  parts: PreflightParts,
  proposal: Proposal,
  inWorktree?: { branch: GitBranch; defaultSetup: string | undefined },
): Promise<GoalSpec> {
  const { flagOptions, settings } = parts.config.current;
  const options = proposal.given
    .over(flagOptions)
    .over(proposal.ofFiles ?? new OptionValues())
    .over(settings);
  const spec = await newTerms(parts, proposal);
  const named = setupNamed(options);
  const setup = named === undefined ? inWorktree?.defaultSetup : (named ?? undefined);
  requireSetupServed(parts, setup);
  const worktree = worktreeNamed(options);
  const inherited = options.isOn("next") && parts.journal.goal?.branch?.worktree;
  const commits = worktree !== undefined || options.isOn("commit") || inherited;
  const branch = inWorktree?.branch ?? (commits ? await branchHere(parts, options, worktree) : undefined);
  return { ...spec, ...(setup && { setup }), ...(branch && { branch }) };
}

/** For a goal that is resumed or changed. Its set-up may change, and its branch may not. */
export async function rearranged(
  parts: PreflightParts,
  spec: GoalSpec,
  given: OptionValues,
): Promise<Pick<SpecChanges, "setup">> {
  const { flagOptions, flags } = parts.config.current;
  const options = given.over(flagOptions);
  const [worktree, commits, { branch }] = [worktreeNamed(options), options.isOn("commit"), spec];
  const movesIt = worktree !== undefined && !(branch?.worktree && branch.name === worktree);
  if (movesIt || (commits !== undefined && commits !== Boolean(branch)))
    throw new Error(
      `${options.label(movesIt ? "worktree" : "commit")} is settled when a goal starts. Give it with an objective, and with --replace if the goal is unfinished.`,
    );
  if (branch) await requireCommittable(parts, branch);
  // A flag joins a goal once, and one that repeats its set-up does not run that again.
  const ofFlag = spec.process === flags.process ? undefined : setupNamed(flagOptions);
  const setup = given.has("setup") ? setupNamed(given) : (ofFlag ?? undefined) === spec.setup ? undefined : ofFlag;
  requireSetupServed(parts, setup);
  return { setup };
}

/** A queued goal that commits must start on clean files too. */
export async function requireQueuedCanStart(parts: PreflightParts, { branch }: GoalSpec): Promise<void> {
  if (branch ?? parts.journal.goal?.branch?.worktree) await requireClean(parts, "The next goal");
}
