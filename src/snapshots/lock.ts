// Locks between processes, and the one lock on a checkout that is held to record, judge or change its files.
import { randomBytes } from "node:crypto";
import { mkdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findRepoRoot } from "../git/git.ts";
import { ABSENT, ignoreErrors, listNames, statIfExists } from "../util/files.ts";
import { isAlive, isAncestor, isAnotherLiveProcess, type Owner, thisProcess } from "../util/processes.ts";
import { recoverSwap } from "./swap-back.ts";
import { type CheckoutLocation, listSwaps } from "./swap-records.ts";

const POLL_MS = 100;
/** Tells a child process which locks were held when it was started. */
const HELD_VARIABLE = "GOALPOST_LOCKS";
/** The errors from renaming onto, or removing, a folder that is not empty. */
const NOT_EMPTY = ["ENOTEMPTY", "EEXIST", ...(process.platform === "win32" ? ["EPERM"] : [])];
const UNWRITABLE = ["EACCES", "EROFS", "ENOTDIR", "ENOSPC"];

export interface LockHolder extends Owner {
  /** "PID-START-RANDOM", which is different each time that a lock is taken. */
  token: string;
}

/**
 * A lock is a folder with one file, named for its holder. It is taken by renaming such a folder into place, which fails
 * while a file is there. A dead holder's file is deleted by its name, so a lock that is taken meanwhile is never hit.
 */
export class ProcessLock {
  readonly #path: string;
  #token: string | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** Undefined unless this object holds the lock. */
  get token(): string | undefined {
    return this.#token;
  }

  /** The live holder, unless it is this object. It may be another object in this process. */
  get rival(): LockHolder | undefined {
    return this.#listHolders().find((holder) => holder.token !== this.#token && isAlive(holder));
  }

  /** Take the lock, or return the rival that has it. */
  take(): LockHolder | undefined {
    while (!this.#token) {
      for (const holder of this.#listHolders()) {
        if (isAlive(holder)) return holder;
        this.#removeHolder(holder.token);
      }
      this.#tryToTake();
    }
    return undefined;
  }

  release(): void {
    if (this.#token) this.#removeHolder(this.#token);
    this.#token = undefined;
  }

  #tryToTake(): void {
    const { pid, startedAt = "" } = thisProcess();
    const token = `${pid}-${startedAt}-${randomBytes(6).toString("hex")}`;
    const draft = `${this.#path}.${token}.tmp`;
    mkdirSync(draft, { recursive: true, mode: 0o700 });
    try {
      writeFileSync(join(draft, token), "");
      ignoreErrors(NOT_EMPTY, () => {
        renameSync(draft, this.#path);
        this.#token = token;
      });
    } finally {
      if (!this.#token) rmSync(draft, { recursive: true, force: true });
    }
  }

  #listHolders(): LockHolder[] {
    return listNames(this.#path).map((token) => {
      const [pid, startedAt] = token.split("-");
      return { pid: Number(pid), startedAt: startedAt || undefined, token };
    });
  }

  #removeHolder(token: string): void {
    rmSync(join(this.#path, token), { force: true });
    ignoreErrors([...ABSENT, ...NOT_EMPTY], () => rmdirSync(this.#path));
  }
}

const readHeldTokens = (): string[] => process.env[HELD_VARIABLE]?.split(" ") ?? [];

function writeHeldTokens(tokens: string[]): void {
  if (tokens.length > 0) process.env[HELD_VARIABLE] = tokens.join(" ");
  else delete process.env[HELD_VARIABLE];
}

/** Whether the holder started this process while it had the lock, and so is waiting for it to end. */
function isStartedByHolder({ pid, token }: LockHolder, lockPath: string): boolean {
  if (pid === process.pid) return false;
  if (readHeldTokens().includes(token)) return true;
  // Some test runners clear the environment.
  const takenAt = statIfExists(join(lockPath, token))?.mtimeMs;
  return takenAt !== undefined && takenAt < performance.timeOrigin && isAncestor(pid);
}

export interface LockOptions {
  signal?: AbortSignal | undefined;
  /** Called once, if another holds the lock. */
  onWait?(pid: number): void;
  warn?(text: string): void;
}

interface HeldLock {
  lock: ProcessLock;
  /** This process works for the holder of the checkout's own lock. */
  isNested: boolean;
}

/** A holder's children would wait for it for ever. They take turns among themselves, on a lock named after the holder. */
function tryCheckoutLock(checkoutLockPath: string): HeldLock | { rival: LockHolder } {
  let path = checkoutLockPath;
  while (true) {
    const lock = new ProcessLock(path);
    const rival = lock.take();
    if (!rival) return { lock, isNested: path !== checkoutLockPath };
    if (!isStartedByHolder(rival, path)) return { rival };
    path = `${checkoutLockPath}.${rival.token}`;
  }
}

/** Undefined where no lock can be written. No swap can be recorded there either, and a goal that needs none goes on. */
async function waitForLock(
  location: CheckoutLocation,
  repoRoot: string,
  { signal, onWait }: LockOptions,
): Promise<HeldLock | undefined> {
  const { dev, ino } = statSync(repoRoot, { bigint: true });
  const path = join(location.dataDir, "locks", `${dev}-${ino}`);
  try {
    let attempt = tryCheckoutLock(path);
    if ("rival" in attempt) onWait?.(attempt.rival.pid);
    while ("rival" in attempt) {
      await sleep(POLL_MS, undefined, { signal });
      attempt = tryCheckoutLock(path);
    }
    return attempt;
  } catch (error) {
    const isUnwritable = UNWRITABLE.includes((error as NodeJS.ErrnoException).code ?? "");
    if (isUnwritable && listSwaps(location).length === 0) return undefined;
    throw error;
  }
}

/**
 * Run `work` with the checkout to itself, after restoring the files of any interrupted swap. If those cannot be
 * restored, it throws and `work` does not run. `work` must not call this again for the same checkout.
 */
export async function withCheckout<Result>(
  location: CheckoutLocation,
  work: () => Promise<Result>,
  options: LockOptions = {},
): Promise<Result> {
  const repoRoot = findRepoRoot(location.cwd);
  if (!repoRoot) return work();
  const held = await waitForLock(location, repoRoot, options);
  if (!held) return work();

  const recoverSwaps = async (): Promise<void> => {
    for (const record of listSwaps(location).reverse()) {
      // The lock does not rule out a swap by the process that we work for, or by release 1.1, which took no lock.
      const mayBeInUse = held.isNested || !record.identity;
      if (mayBeInUse && isAnotherLiveProcess(record.owner)) continue;
      const text = await recoverSwap(location.dataDir, repoRoot, record);
      if (text) options.warn?.(text);
    }
  };

  const token = held.lock.token as string;
  try {
    writeHeldTokens([...readHeldTokens(), token]);
    await recoverSwaps();
    try {
      return await work();
    } finally {
      // A swap that `work` could not end gets one more try, before anyone else sees its files.
      await recoverSwaps().catch((error: Error) => options.warn?.(error.message));
    }
  } finally {
    writeHeldTokens(readHeldTokens().filter((other) => other !== token));
    held.lock.release();
  }
}
