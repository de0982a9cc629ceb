// Holding git's own index lock while other files are swapped in, so that no `git add` or `git commit` records them.
// The lock outlasts a kill, as the swapped files do, and is removed when they are put back.
import { AsyncLocalStorage } from "node:async_hooks";
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runGit, withoutRepositoryVariables } from "../git/git.ts";
import { ABSENT, ignoreErrors, readContents, readTextIfExists } from "../util/files.ts";

const POLL_MS = 100;
/** An editor's `git status` or a `git add` is over by then. A commit that waits for its message has read the files. */
const PATIENCE_MS = 2000;
const MOST_NOTE_BYTES = 1000;
const NOTE = `pi-goalpost has locked git's index, because it has swapped older files into this checkout for a run of the tests.
The lock goes when the run ends. If the run was killed, put your files back and remove the lock with:

  goalpost list

Starting pi here does the same. If you only delete this file, the older files stay, and a commit would record them.
`;
/** These commands give up on a locked index without saying so. */
const SILENT_COMMANDS = ["stash", "update-index"];

/** Each worktree has its own. */
export async function findIndexLock(repoRoot: string): Promise<string> {
  const args = ["rev-parse", "--path-format=absolute", "--git-path", "index.lock"];
  const output = await runGit(repoRoot, args, { env: withoutRepositoryVariables() });
  return resolve(String(output).replace(/\n$/, ""));
}

/** A lock of git's own holds a whole index, or nothing. */
function readNote(lockFile: string): string {
  return String(ignoreErrors(["EACCES"], () => readContents(lockFile, "100644", MOST_NOTE_BYTES)) ?? "");
}

const writeNote = (recordFile: string): string => `${NOTE}\nSwap ${basename(recordFile)}\n`;

/** Returns false if the caller should try again later. */
function tryToLock(lockFile: string, recordFile: string): boolean {
  let descriptor: number;
  try {
    descriptor = openSync(lockFile, "wx");
  } catch (error) {
    // Where no lock can be made, git cannot record anything either. And a swap around this one has done our job.
    return (error as NodeJS.ErrnoException).code !== "EEXIST" || readNote(lockFile).startsWith(NOTE);
  }
  try {
    writeFileSync(descriptor, writeNote(recordFile));
  } catch {
    // Without its note, nobody could tell later that the lock is ours.
    rmSync(lockFile, { force: true });
  } finally {
    closeSync(descriptor);
  }
  return true;
}

/**
 * Lock the index for the swap with this record. If git keeps the lock itself, as it does while a hook runs, this goes on
 * trying in the background until the function that it returns is called.
 */
export async function lockIndex(lockFile: string, recordFile: string): Promise<() => void> {
  for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
    if (tryToLock(lockFile, recordFile)) return () => {};
    await sleep(POLL_MS);
  }
  const timer = setInterval(() => {
    if (tryToLock(lockFile, recordFile)) clearInterval(timer);
  }, POLL_MS);
  return () => clearInterval(timer);
}

const holdsIndexLock = (lockFile: string, recordFile: string): boolean => readNote(lockFile) === writeNote(recordFile);

/** Anyone else's lock is left alone. */
export function unlockIndex(lockFile: string, recordFile: string): void {
  if (holdsIndexLock(lockFile, recordFile)) ignoreErrors(ABSENT, () => rmSync(lockFile));
}

/** The fields that we read of git's trace events. `sid` names the process. */
interface TraceEvent {
  event?: string;
  sid?: string;
  msg?: string;
  name?: string;
  worktree?: string;
  code?: number;
}

function parseEvent(line: string): TraceEvent {
  try {
    return JSON.parse(line);
  } catch {
    // A git that was killed has left half a line.
    return {};
  }
}

/** Whether a git command failed on the lock, going by the file that GIT_TRACE2_EVENT named. */
function hasFailedOnLock(traceFile: string, lockFile: string, repoRoot: string): boolean {
  const lines = (readTextIfExists(traceFile) ?? "").split("\n");
  const events = lines.filter((line) => /^\{"event":"(error|def_repo|cmd_name|exit)"/.test(line)).map(parseEvent);
  const lockInGitsSpelling = lockFile.replaceAll("\\", "/");
  if (events.some(({ event, msg }) => event === "error" && msg?.includes(lockInGitsSpelling))) return true;

  return [...Map.groupBy(events, ({ sid }) => sid).values()].some((ofOneCommand) => {
    const isInCheckout = ofOneCommand.some(({ worktree }) => worktree && resolve(worktree) === repoRoot);
    const isSilent = ofOneCommand.some(({ name = "" }) => SILENT_COMMANDS.includes(name));
    return isInCheckout && isSilent && ofOneCommand.some(({ code }) => code);
  });
}

const traceFiles = new AsyncLocalStorage<string>();

/** The environment that a command of the project's must get, so that `runWithIndexLocked` can tell if it needs the index. */
export function listGitTraceVariables(): Record<string, string> {
  const traceFile = traceFiles.getStore();
  return traceFile ? { GIT_TRACE2_EVENT: traceFile } : {};
}

/**
 * Some suites write to the checkout's index, as with `git checkout -- fixtures`. A failure that only our lock has caused
 * must not count, so such a run is repeated without the lock. `onUnlock` is called before that.
 */
export async function runWithIndexLocked<Result>(
  { indexLock, file, top }: { indexLock: string; file: string; top: string },
  run: () => Promise<Result>,
  onUnlock: () => void,
): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "goalpost-git-"));
  const traceFile = join(folder, "trace");
  try {
    const attempt = traceFiles.run(traceFile, run);
    await Promise.allSettled([attempt]);
    if (!holdsIndexLock(indexLock, file) || !hasFailedOnLock(traceFile, indexLock, top)) return await attempt;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  unlockIndex(indexLock, file);
  onUnlock();
  return run();
}
