// Running the repository's commit hooks on a goal's change, through the session's shell, as `git commit` would.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { GateOutcome, ShellResult } from "../../gates/gate.ts";
import {
  type EarlierCommit,
  findUndoCommand,
  listRestagedPaths,
  listUnstagedPaths,
  readCommit,
} from "../../git/earlier-commits.ts";
import {
  compareDigests,
  findMessageFile,
  formatHookCommand,
  type HookName,
  type InstalledHooks,
  isManagerConfig,
  MANAGER_PACKAGE_KEYS,
  readInstalledHooks,
} from "../../git/hooks.ts";
import { HOOKS, type HooksResult } from "../../goal/commit-results.ts";
import { findStartTree, type Goal, listIncoming } from "../../goal/state.ts";
import { requireOnBranch } from "../../snapshots/commit.ts";
import type { Snapshots } from "../../snapshots/snapshots.ts";
import { hasStagedChanges } from "../../snapshots/stage.ts";
import { parsePackageJson } from "../../testing/runners/javascript/package-json.ts";
import { fence } from "../../util/fence.ts";
import { readTextIfExists } from "../../util/files.ts";
import { isWithin } from "../../util/paths.ts";
import { keepTail, listPaths, listSome, oneLine, plain } from "../../util/text.ts";
import type { GateTools } from "../gate-runs/gate-runner.ts";
import { guardInWorktree } from "../gate-runs/worktree-shell.ts";
import type { EngineOptions } from "../options.ts";
import type { Recorded, Recorder } from "../recorder.ts";
import { HookRecovery } from "./hook-recovery.ts";
import { listAgentCommits, type Staging, type StoredFiles } from "./staging.ts";

const TIMEOUT_MINUTES = 10;
/** A hook that mends files often fails for that alone, and passes when it is run on what it mended. */
const MOST_PRE_COMMIT_RUNS = 3;
/** Any edit counts as progress, so without this a hook that nothing satisfies could refuse for ever. */
const MOST_REFUSALS_IN_A_ROW = 8;
/** A hook also names files that it only reads. */
const SCRIPT_FILE = /\.(\w*sh|[cm]?[jt]s|py|rb|pl)$|\/[^./]+$/;
const OUTPUT = { lines: 60, chars: 4000 };
const TO_SKIP = "To go on without the hooks, type /goal resume --no-verify";

type HooksOutcome = GateOutcome<HooksResult>;

/** What stays the same while the hooks run for one commit. */
interface HookRun {
  goal: Goal;
  installed: InstalledHooks;
  messageFile: string;
  tools: GateTools;
}

function refuse(refusal: string, advice: string, output?: string): HooksOutcome {
  const tail = output === undefined ? "" : ` The end of its output:\n${fence("output", keepTail(output, OUTPUT))}`;
  return { summary: "hooks failed", refusal, explanation: `No commit can be made: ${refusal}. ${advice}${tail}` };
}

/** The first line that reads like a complaint. A hook manager's last lines are only its summary. */
function findComplaint(output: string): string {
  const complaint = plain(output)
    .split("\n")
    .find((line) => /[✖✗]|\b(error|fatal|failed|cannot|no such)\b/i.test(line));
  return oneLine(complaint ?? "", 200);
}

function describeFailure(name: HookName, { exitCode, output }: ShellResult): HooksOutcome {
  const lastLines = oneLine(keepTail(output, { lines: 3, chars: 200 }), 200);
  if (exitCode === null) {
    const reason = `the ${name} hook was not allowed to run, or did not end in ${TIMEOUT_MINUTES} minutes (${lastLines}). ${TO_SKIP}`;
    return { ...refuse(reason, "", output), stop: { status: "blocked", reason } };
  }
  const mend = name === "pre-commit" ? "Mend what it names" : "Give a commit_message that it accepts";
  const advice = `${mend}, and leave the hook as it is. If it needs a terminal or something that only the user has, use status "blocked", and say that the user can skip the hooks with /goal resume --no-verify.`;
  const cause = findComplaint(output) || lastLines;
  return refuse(`the ${name} hook exited ${exitCode}${cause && ` (${cause})`}`, advice, output);
}

function refuseAgentCommit(sha: string, undo: string, failure: HooksOutcome): HooksOutcome {
  const name = sha.slice(0, 7);
  const advice = `The hooks refuse your own commit ${name}. Run \`${undo}\`, which undoes it and the later ones and keeps the files, and leave the committing to the goal.`;
  return {
    ...failure,
    refusal: `${failure.refusal} on the commit ${name}`,
    explanation: `${advice}\n${failure.explanation}`,
  };
}

function stallIfRefusedTooOften(goal: Goal, outcome: HooksOutcome): HooksOutcome {
  const answers = goal.runs.slice(goal.runsBefore.resume).flatMap(({ results }) => results[HOOKS] ?? []);
  const inARow = answers.length - answers.findLastIndex(({ passed }) => passed);
  if (outcome.stop || inARow < MOST_REFUSALS_IN_A_ROW) return outcome;
  const reason = `the hooks refused ${inARow} claims in a row, the last because ${outcome.refusal}. ${TO_SKIP}`;
  return { ...outcome, stop: { status: "stalled", reason } };
}

/** The words of the hooks and of their managers' config at the start. Among them are the scripts that they call. */
async function listHookWords(
  snapshots: Snapshots,
  tree: string,
  known: string[],
  installed: InstalledHooks,
): Promise<string[]> {
  const texts = installed.names.map((name) => readTextIfExists(join(installed.folder, name)));
  for (const [path, { id }] of await snapshots.list(tree))
    if (known.includes(path) || isManagerConfig(path)) texts.push(String(await snapshots.get(id)));
  return texts
    .join("\n")
    .replace(/(^|\s)#.*/g, "")
    .split(/[^\w./:@-]+/);
}

/** The tracked files that say what the hooks do, and that differ from the start. */
async function listChangedHookFiles(
  goal: Goal,
  { snapshots, tree }: StoredFiles,
  known: string[],
  installed: InstalledHooks,
): Promise<string[]> {
  const firstTree = findStartTree(goal) ?? tree;
  const words = await listHookWords(snapshots, firstTree, known, installed);
  async function readHookSettings(from: string, path: string): Promise<unknown[]> {
    const file = (await snapshots.list(from)).get(path);
    const manifest: Record<string, unknown> = { ...parsePackageJson(file ? String(await snapshots.get(file.id)) : "") };
    const calledScripts = Object.entries(manifest.scripts ?? {}).filter(([name]) => words.includes(name));
    return [...MANAGER_PACKAGE_KEYS.map((key) => manifest[key]), calledScripts];
  }
  const isCalled = (path: string): boolean =>
    SCRIPT_FILE.test(path) && words.some((word) => `/${word}`.endsWith(`/${path}`));
  const changed: string[] = [];
  for (const { path } of await snapshots.changes(firstTree, tree)) {
    if (known.includes(path) || isManagerConfig(path) || isCalled(path)) changed.push(path);
    if (basename(path) !== "package.json") continue;
    if (!isDeepStrictEqual(await readHookSettings(firstTree, path), await readHookSettings(tree, path)))
      changed.push(path);
  }
  return changed;
}

/** The caller holds the checkout. */
export class Hooks {
  readonly recovery: HookRecovery;
  readonly #options: EngineOptions;
  readonly #recorder: Recorder;
  readonly #staging: Staging;
  /** The commits of the agent's own that the hooks have passed. */
  readonly #passed = new Set<string>();

  constructor(options: EngineOptions, recorder: Recorder, staging: Staging) {
    this.#options = options;
    this.#recorder = recorder;
    this.#staging = staging;
    this.recovery = new HookRecovery(options, recorder, staging);
  }

  /** Undefined if there is nothing to run or to tell. The hooks may rewrite files, and the result has their message. */
  async run(goal: Goal, files: Recorded, message: string, tools: GateTools): Promise<HooksOutcome | undefined> {
    const { snapshots } = files;
    const { hooks: atStart } = await this.#staging.requireBaseline(snapshots);
    const installed = await readInstalledHooks(snapshots.repoRoot);
    // Installing the project's packages makes the hooks that were missing, and the agent may do that.
    const isJustInstalled = (name: string): boolean =>
      atStart.awaitsInstall && isWithin(installed.folder, resolve(snapshots.repoRoot, name));
    const changedUnseen = compareDigests(atStart.digests, installed.digests).filter((name) => !isJustInstalled(name));
    if (installed.awaitsInstall && !changedUnseen.length)
      this.#options.warnings.once(
        `No git hook runs, because core.hooksPath names ${installed.folder}, which does not exist. A --setup command can install them.`,
      );
    if (changedUnseen.length) {
      const refusal = `git hooks have changed outside the tracked files: ${oneLine(listSome(changedUnseen, 5), 400)}`;
      const advice =
        'Put them back as they were. If you cannot, or the objective needs it, use status "blocked": the user accepts them with /goal resume.';
      return stallIfRefusedTooOften(goal, refuse(refusal, advice));
    }
    const changed = await listChangedHookFiles(
      goal,
      files,
      [...atStart.projectFiles, ...installed.projectFiles],
      installed,
    );
    const result: HooksResult = { ran: [], changed };
    if (!installed.names.length) return changed.length ? { summary: "", explanation: "", result } : undefined;

    const run: HookRun = { goal, installed, tools, messageFile: await findMessageFile(snapshots.repoRoot) };
    const commitFailure = await this.#judgeAgentCommits(run, files);
    const outcome =
      commitFailure ??
      (await this.#staging.whileStaged(goal, files, async ({ indexBefore }): Promise<HooksOutcome> => {
        if (!(await hasStagedChanges(snapshots.repoRoot))) return { summary: "", explanation: "" };
        writeFileSync(run.messageFile, message);
        const failure = await this.recovery.protect(files, indexBefore, () => this.#runEach(run, files));
        if (failure) return failure;
        result.ran = installed.names;
        result.message = readFileSync(run.messageFile, "utf8");
        return { summary: "hooks passed", explanation: "" };
      }));
    await this.#staging.acceptHooks(goal, snapshots);
    return { ...(outcome.refusal === undefined ? outcome : stallIfRefusedTooOften(goal, outcome)), result };
  }

  /** Nothing tells whether the agent let the hooks run when it committed, so they judge each of its commits now. */
  async #judgeAgentCommits(run: HookRun, files: Recorded): Promise<HooksOutcome | undefined> {
    const { repoRoot } = files.snapshots;
    const branch = run.goal.branch?.name as string;
    for (const sha of await listAgentCommits(run.goal, repoRoot)) {
      if (this.#passed.has(sha)) continue;
      const commit = await readCommit(repoRoot, sha);
      // Git does not run pre-commit for a merge either.
      if (commit.parents.length > 1) continue;
      await requireOnBranch(repoRoot, branch);
      const failure = await this.recovery.replay(files, branch, commit, () => this.#runOnCommit(run, files, commit));
      if (failure?.stop) return failure;
      if (failure) {
        const undo = await findUndoCommand(repoRoot, commit.parents[0], listIncoming(run.goal));
        return refuseAgentCommit(sha, undo, failure);
      }
      this.#passed.add(sha);
    }
    return undefined;
  }

  async #runOnCommit(run: HookRun, files: Recorded, commit: EarlierCommit): Promise<HooksOutcome | undefined> {
    const { repoRoot } = files.snapshots;
    const settings = await this.#staging.pinSettings(repoRoot);
    const editedSince = new Set(await listUnstagedPaths(repoRoot, settings));
    writeFileSync(run.messageFile, commit.message);
    // prepare-commit-msg only writes the message, and this one is written already.
    for (const name of run.installed.names.filter((each) => each !== "prepare-commit-msg")) {
      const failure = await this.#runOnce(name, run, files);
      if (failure) return failure;
    }
    // The disk has the present files. A hook that stages one of them whole has only picked up the later edits.
    const stillUnstaged = new Set(await listUnstagedPaths(repoRoot, settings));
    const isLaterEdit = (path: string): boolean => editedSince.has(path) && !stillUnstaged.has(path);
    const isUnchanged = (await listRestagedPaths(repoRoot, commit.sha)).every(isLaterEdit);
    return isUnchanged ? undefined : refuse("the pre-commit hook rewrites files", "");
  }

  /** It returns the first failure. */
  async #runEach(run: HookRun, files: Recorded): Promise<HooksOutcome | undefined> {
    for (const name of run.installed.names) {
      const failure = await (name === "pre-commit" ? this.#runPreCommit(run, files) : this.#runOnce(name, run, files));
      if (failure) return failure;
    }
    return undefined;
  }

  async #runOnce(name: HookName, run: HookRun, { snapshots }: Recorded): Promise<HooksOutcome | undefined> {
    const { installed, messageFile, tools } = run;
    const command = await formatHookCommand(snapshots.repoRoot, installed, name, messageFile);
    const shell = guardInWorktree(this.#options, run.goal, tools.shell);
    const result = await shell(command, { label: `the ${name} hook`, timeoutSeconds: TIMEOUT_MINUTES * 60 });
    tools.signal?.throwIfAborted();
    return result.exitCode === 0 ? undefined : describeFailure(name, result);
  }

  async #runPreCommit(run: HookRun, files: Recorded): Promise<HooksOutcome | undefined> {
    const { snapshots } = files;
    let before = files.tree;
    for (let runs = 1; ; runs++) {
      const failure = await this.#runOnce("pre-commit", run, files);
      if (failure?.stop) return failure;
      const after = (await this.#recorder.noteGateOutput(files)) ?? before;
      if (after === before) return failure;
      if (failure && runs === MOST_PRE_COMMIT_RUNS) {
        const paths = listPaths(await snapshots.changes(before, after));
        const refusal = `the pre-commit hook failed and rewrote files on each of ${runs} runs (${paths})`;
        return { ...failure, refusal, explanation: `It never settles: ${refusal}.\n${failure.explanation}` };
      }
      await this.#staging.stage(run.goal, { snapshots, tree: after });
      if (!failure) return undefined;
      before = after;
    }
  }
}
