// --worktree, in the user's checkout: make the worktree or find it again, and move the session there.
// Everything that can be refused is refused here, while the worktree can still be taken away without a trace.
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { hasTrustRequiringProjectResources, SessionManager } from "@earendil-works/pi-coding-agent";
import { Warnings } from "../../engine/options.ts";
import { configureGates, OPTIONS } from "../../gates/configure.ts";
import { currentBranch, readTip, requireBranchName, whyNameIsTaken } from "../../git/branches.ts";
import { headCommit, type Repository } from "../../git/git.ts";
import {
  isUnused,
  makeWorktree,
  readWorktree,
  remakeWorktree,
  removeWorktree,
  type Worktree,
  worktreeAround,
  worktreePath,
} from "../../git/worktrees.ts";
import { encode } from "../../goal/migrate.ts";
import { type GoalSpec, isRunning, isUnfinished } from "../../goal/state.ts";
import { isNone } from "../../options/amounts.ts";
import { OptionValues, type Values } from "../../options/spec.ts";
import { reopenLine } from "../../report/branch.ts";
import { defaultSetup } from "../../testing/default-setup.ts";
import { isWithin, projectPath, relativeTo, userPath } from "../../util/paths.ts";
import { isAnotherLiveProcess } from "../../util/processes.ts";
import { listSome, oneLine } from "../../util/text.ts";
import { arrangedTerms } from "../commands/arrangements.ts";
import { branchOfWorktree, requireRepository, usersChanges } from "../commands/branch-terms.ts";
import { type PreflightParts, setupFor } from "../commands/preflight.ts";
import type { Proposal } from "../commands/terms.ts";
import { sendControl, type UserRequest } from "../commands/user-request.ts";
import { commandContext, copySession, moveSession } from "../host/move.ts";
import { branchReader } from "../session/journal.ts";
import type { Prompt } from "../session/message-origin.ts";
import { resourcesLeftBehind } from "./project-resources.ts";

/** What the session in the worktree is handed. */
export interface Arrival {
  worktree: Worktree;
  proposal: Proposal;
  /** `remade`: the goal is resumed in a worktree that had been deleted. */
  purpose: "start" | "resume" | "remade";
  /** The commit of a branch that an interrupted start left. */
  leftOver?: string | undefined;
  isSaved: boolean;
  warnings: string[];
  attachment: Prompt | undefined;
  typed: string | undefined;
  model: { provider: string; id: string } | undefined;
  thinkingLevel: ReturnType<UserRequest["pi"]["getThinkingLevel"]>;
}

const listed = (paths: string[]): string => oneLine(listSome(paths, 8), 600);

function placeFor({ dataDir }: UserRequest, repository: Repository, name: string): string {
  const folder = join(dataDir, "worktrees");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (isWithin(repository.repoRoot, realpathSync(folder)))
    throw new Error(
      `Worktrees are kept in pi's agent folder, and that is inside this checkout, where its tests would find the checkout's files. Set PI_CODING_AGENT_DIR to a folder outside it.`,
    );
  return worktreePath(folder, repository, name);
}

/** The goal's files in the checkout go along, and the proposal names them as the worktree will have them. */
function withFilesCarried(
  proposal: Proposal,
  repoRoot: string,
  cwd: string,
): { proposal: Proposal; carried: string[] } {
  const options = proposal.given.over(proposal.ofFiles ?? new OptionValues());
  const [carried, moved]: [string[], Values] = [[], {}];
  for (const name of Object.keys(OPTIONS).filter((each) => each === "file" || OPTIONS[each]?.objective)) {
    const typed = options.one(name);
    if (!typed || isNone(typed)) continue;
    const given = userPath(cwd, typed.replace(/^@(?=.)/, ""));
    const file = existsSync(given) ? realpathSync(given) : undefined;
    if (file && isWithin(repoRoot, file)) carried.push(relativeTo(repoRoot, file));
    if (file) moved[name] = [isWithin(repoRoot, file) ? projectPath(cwd, file) : file];
  }
  const given = new OptionValues({ ...proposal.given.values, ...moved }, proposal.given.label);
  return { proposal: { ...proposal, given }, carried };
}

/** Whether the worktree has an unfinished goal, which this objective resumes. It throws for any other unfinished goal. */
function isResumedBy(known: Worktree, objective: string): boolean {
  const goal =
    known.session && existsSync(known.session) ? branchReader(SessionManager.open(known.session))().goal : undefined;
  if (goal?.branch?.name !== known.branch || !isUnfinished(goal)) return false;
  if (isRunning(goal) && isAnotherLiveProcess(known.maker))
    throw new Error(`Another pi (pid ${known.maker.pid}) is already running a goal on ${known.branch}.`);
  if (goal.objective === objective) return true;
  throw new Error(
    `The branch ${known.branch} already exists, and its goal has another objective: ${oneLine(goal.objective, 100)}\nChoose another name, or go on with that goal: ${reopenLine(goal)}`,
  );
}

/** Clear away what holds no work: a start that was interrupted, or the record of a branch and a worktree that are gone. */
async function clearLeftOver(known: Worktree, tip: string | undefined): Promise<boolean> {
  if (!known.session && isAnotherLiveProcess(known.maker))
    throw new Error(`Another pi (pid ${known.maker.pid}) is already making the worktree of ${known.branch}.`);
  const isGone = tip === undefined && !existsSync(known.path);
  const isClear = isGone || (!known.session && (tip ?? known.base) === known.base && (await isUnused(known)));
  if (isClear) await removeWorktree(known.path);
  return isClear;
}

/** The terms of a goal that starts in this worktree, in which `parts.cwd` lies. */
export async function termsIn(
  parts: PreflightParts,
  worktree: Worktree,
  proposal: Proposal,
  session?: string,
): Promise<GoalSpec> {
  const branch = await branchOfWorktree(worktree, session);
  return arrangedTerms(parts, proposal, { branch, defaultSetup: defaultSetup(worktree.path, realpathSync(parts.cwd)) });
}

/** Throw unless the goal could start there. The session that it starts in gives the warnings. */
async function requireRunnableIn(
  request: UserRequest,
  cwd: string,
  worktree: Worktree,
  proposal: Proposal,
): Promise<void> {
  const there = { ...request, cwd, warnings: new Warnings(request.journal, () => {}) };
  await configureGates(request.config.current.flagOptions, {}, await setupFor(there));
  await termsIn(there, worktree, proposal);
}

/** The warning about what pi will not load there. It throws if this extension is among that. */
async function resourceWarnings({ pi, ctx, cwd }: UserRequest, repoRoot: string, there: string): Promise<string[]> {
  const left = await resourcesLeftBehind(repoRoot, realpathSync(cwd), there, ctx.isProjectTrusted());
  const isProjects = pi.getCommands().some(({ name, sourceInfo }) => name === "goal" && sourceInfo.scope === "project");
  if (isProjects && left.some((path) => /settings\.json$|goalpost/.test(path)))
    throw new Error(
      `pi-goalpost is installed for this project alone, and would not load in the worktree, which lacks ${listed(left)}. Commit that, or install it for all projects.`,
    );
  const cure = "Commit them, or name ignored ones in .worktreeinclude.";
  return left.length
    ? [`These parts of the project's pi set-up will not load in the worktree as they do here: ${listed(left)}. ${cure}`]
    : [];
}

type Purpose = Pick<Arrival, "worktree" | "proposal" | "purpose" | "warnings" | "leftOver">;

/** `sessionFile` is asked for once pi is idle. */
async function move(request: UserRequest, purpose: Purpose, sessionFile: () => string): Promise<void> {
  const { pi, ctx, cwd, journal, attachment, typed } = request;
  if (isRunning(journal.goal)) {
    await sendControl(request, { type: "pause" });
    ctx.abort();
  }
  const command = await commandContext(pi);
  request.letNextRun?.();
  if (!ctx.isIdle()) await command.waitForIdle();
  const isSaved = purpose.purpose !== "start" || ctx.sessionManager.getSessionFile() !== undefined;
  const arrival: Arrival = {
    ...purpose,
    isSaved,
    attachment,
    typed,
    model: ctx.model,
    thinkingLevel: pi.getThinkingLevel(),
  };
  // pi calls a folder trusted when it has nothing to trust, which says nothing of the worktree's files.
  const isTrusted = hasTrustRequiringProjectResources(cwd) ? ctx.isProjectTrusted() : undefined;
  if (!(await moveSession(command, { sessionFile: sessionFile(), isTrusted }, arrival)))
    throw new Error(
      "The session cannot move to the worktree: another extension, or the app that runs pi, does not allow it.",
    );
}

async function returnTo(
  request: UserRequest,
  known: Worktree,
  repoRoot: string,
  there: string,
  proposal: Proposal,
): Promise<void> {
  const isLost = !existsSync(known.path) || !known.copies;
  if (!isLost && !existsSync(join(known.path, ".git")))
    throw new Error(`${known.path} is no longer a git worktree. Move it away, and the same line makes it again.`);
  const worktree = isLost ? await remakeWorktree(known, repoRoot) : known;
  const session = known.session as string;
  mkdirSync(SessionManager.open(session).getCwd(), { recursive: true });
  const warnings = await resourceWarnings(request, repoRoot, there);
  await move(request, { worktree, proposal, warnings, purpose: isLost ? "remade" : "resume" }, () => session);
}

async function startIn(
  request: UserRequest,
  worktree: Worktree,
  there: string,
  more: Pick<Purpose, "proposal" | "leftOver">,
): Promise<void> {
  const { ctx, journal } = request;
  const { checkout, path, copies } = worktree;
  let copy: string | undefined;
  try {
    mkdirSync(there, { recursive: true });
    await requireRunnableIn(request, there, worktree, more.proposal);
    const [changes, warnings] = await Promise.all([
      usersChanges(request, checkout),
      resourceWarnings(request, checkout, there),
    ]);
    const left = changes.filter((each) => !copies?.carried[each]);
    if (left.length) warnings.unshift(`Your uncommitted changes stay behind in ${checkout}: ${listed(left)}.`);
    await move(request, { ...more, worktree, warnings, purpose: "start" }, () => {
      // The goal that this session had is about the checkout, and stays with its session.
      copy = copySession(ctx, there, journal.goal ? [{ status: null, ...encode({ type: "clear" }) }] : []);
      return copy;
    });
  } catch (error) {
    if (journal.isClosed) throw error;
    if (copy) rmSync(copy, { force: true });
    await removeWorktree(path);
    throw error;
  }
}

/** --goal-worktree holds for every goal of the process, and only the first moves. */
export function isStaying({ cwd }: UserRequest, given: OptionValues, name: string): boolean {
  const here = given.has("worktree") || !existsSync(cwd) ? undefined : worktreeAround(realpathSync(cwd));
  return here?.branch === name && here.maker.pid === process.pid;
}

/** Returns once the goal is under way in the worktree, and in a headless run once it has stopped. This session is closed then. */
export async function moveToWorktree(
  request: UserRequest,
  typed: Proposal,
  name: string,
  mayReplace: () => Promise<boolean>,
): Promise<void> {
  const { journal, config } = request;
  const option = typed.given.over(config.current.flagOptions).label("worktree");
  if (typed.given.has("worktree") && /^\p{Lu}\p{Ll}+$/u.test(name) && /^\p{Ll}/u.test(typed.objective))
    throw new Error(
      `Is "${name}" the first word of the objective? ${option} takes a branch's name first, such as fix/csv-export.`,
    );
  journal.requireOwnership();
  const repository = await requireRepository(request, option);
  const { repoRoot, commonDir } = repository;
  const cwd = realpathSync(request.cwd);
  await requireBranchName(repoRoot, name);
  const [base, from, tip] = await Promise.all([headCommit(cwd), currentBranch(repoRoot), readTip(repoRoot, name)]);
  if (!base) throw new Error(`${option} starts from HEAD, and this repository has no commit yet. Make one first.`);
  const path = placeFor(request, repository, name);
  const [known, there] = [readWorktree(path), join(path, relative(repoRoot, cwd))];
  const { proposal, carried } = withFilesCarried(typed, repoRoot, cwd);

  const resumes = known && tip && isResumedBy(known, proposal.objective);
  const leftOver = !resumes && known && (await clearLeftOver(known, tip)) ? tip : undefined;
  const taken = resumes || leftOver ? undefined : await whyNameIsTaken(repoRoot, name);
  if (taken)
    throw new Error(`${taken} Choose another name${repoRoot === path ? ", or go on here with --commit" : ""}.`);
  if (isUnfinished(journal.goal) && !(await mayReplace()))
    throw new Error(
      `There is already a goal, which is ${journal.goal?.status}. Leave it with /goal --replace, or start another pi.`,
    );
  if (resumes) return returnTo(request, known, repoRoot, there, proposal);
  const worktree = await makeWorktree({ path, branch: name, base, from, checkout: repoRoot, commonDir }, carried);
  await startIn(request, worktree, there, { proposal, leftOver });
}
