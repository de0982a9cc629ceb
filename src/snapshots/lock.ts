// Locks between processes, and the one lock that all who record, judge or change a checkout's files take turns on.
import { randomBytes } from "node:crypto";
import { mkdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { findRepoRoot } from "../git/git.ts";
import { ABSENT, listNames, statIfExists, unless } from "../util/files.ts";
import { isAlive, isAncestor, isAnotherLiveProcess, type Owner, thisProcess } from "../util/processes.ts";
import { recoverSwap } from "./swap.ts";
import { listSwaps, type Place } from "./swap-records.ts";

const POLL_MS = 100;
/** Names the locks that were held when a process was started. */
const HELD_VARIABLE = "GOALPOST_LOCKS";
/** What renaming onto, or removing, a folder that is not empty gives. */
const OCCUPIED = ["ENOTEMPTY", "EEXIST", ...(process.platform === "win32" ? ["EPERM"] : [])];

export interface Holder extends Owner {
  /** Different each time that a lock is taken. */
  token: string;
}

function holdersIn(path: string): Holder[] {
  return listNames(path).map((token) => {
    const [pid, startedAt] = token.split("-");
    return { pid: Number(pid), startedAt: startedAt || undefined, token };
  });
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

  /** The live holder, unless it is this object. It may be another one in this process. */
  get rival(): Holder | undefined {
    return holdersIn(this.#path).find((holder) => holder.token !== this.#token && isAlive(holder));
  }

  /** Take the lock, or return the rival that has it. */
  take(): Holder | undefined {
    const { pid, startedAt = "" } = thisProcess();
    while (!this.#token) {
      for (const holder of holdersIn(this.#path)) {
        if (isAlive(holder)) return holder;
        this.#remove(holder.token);
      }
      const token = `${pid}-${startedAt}-${randomBytes(6).toString("hex")}`;
      const draft = `${this.#path}.${token}.tmp`;
      mkdirSync(draft, { recursive: true, mode: 0o700 });
      try {
        writeFileSync(join(draft, token), "");
        this.#token = unless(OCCUPIED, () => {
          renameSync(draft, this.#path);
          return token;
        });
      } finally {
        if (!this.#token) rmSync(draft, { recursive: true, force: true });
      }
    }
    return undefined;
  }

  release(): void {
    if (this.#token) this.#remove(this.#token);
    this.#token = undefined;
  }

  #remove(token: string): void {
    rmSync(join(this.#path, token), { force: true });
    unless([...ABSENT, ...OCCUPIED], () => rmdirSync(this.#path));
  }
}

const inheritedTokens = (): string[] => process.env[HELD_VARIABLE]?.split(" ") ?? [];

function passOn(tokens: string[]): void {
  if (tokens.length) process.env[HELD_VARIABLE] = tokens.join(" ");
  else delete process.env[HELD_VARIABLE];
}

/** Whether the holder started this process under the lock, and so waits for it. Some runners clear the environment. */
function isWorkingFor({ pid, token }: Holder, path: string): boolean {
  if (pid === process.pid) return false;
  const takenAt = statIfExists(join(path, token))?.mtimeMs ?? Number.POSITIVE_INFINITY;
  return inheritedTokens().includes(token) || (takenAt < performance.timeOrigin && isAncestor(pid));
}

export interface CheckoutOptions {
  signal?: AbortSignal | undefined;
  /** Called once, if another holds the lock. */
  onWait?(pid: number): void;
  warn?(text: string): void;
}

/** The holder's own children take turns among themselves, on a lock that is named after the holder. */
async function waitFor(
  root: string,
  { signal, onWait }: CheckoutOptions,
): Promise<{ lock: ProcessLock; isInner: boolean }> {
  for (let isFirst = true; ; isFirst = false) {
    let path = root;
    let lock = new ProcessLock(path);
    let rival = lock.take();
    for (; rival && isWorkingFor(rival, path); rival = lock.take()) {
      path = `${root}.${rival.token}`;
      lock = new ProcessLock(path);
    }
    if (!rival) return { lock, isInner: path !== root };
    if (isFirst) onWait?.(rival.pid);
    await setTimeout(POLL_MS, undefined, { signal });
  }
}

/**
 * Run `work` with the checkout to itself, and with no files of an interrupted overlay in it. If those cannot be put
 * back, it throws and `work` does not run. `work` must not call this again for the same checkout.
 */
export async function withCheckout<Result>(
  place: Place,
  work: () => Promise<Result>,
  options: CheckoutOptions = {},
): Promise<Result> {
  const repoRoot = findRepoRoot(place.cwd);
  if (!repoRoot) return work();
  const { dev, ino } = statSync(repoRoot, { bigint: true });
  const held = await waitFor(join(place.dataDir, "locks", `${dev}-${ino}`), options).catch((error) => {
    // Where no lock can be written no overlay can be recorded, and a goal that needs neither goes on.
    if (!["EACCES", "EROFS", "ENOTDIR", "ENOSPC"].includes(error.code) || listSwaps(place).length) throw error;
  });
  if (!held) return work();
  const token = held.lock.token as string;

  const recover = async (): Promise<void> => {
    for (const record of listSwaps(place).reverse()) {
      // The outer holder's overlay is in use, and so is that of a release which took no lock.
      if ((held.isInner || !record.identity) && isAnotherLiveProcess(record.owner)) continue;
      const text = await recoverSwap(place.dataDir, repoRoot, record);
      if (text) options.warn?.(text);
    }
  };
  try {
    passOn([...inheritedTokens(), token]);
    await recover();
    return await work().finally(() => recover().catch((error: Error) => options.warn?.(error.message)));
  } finally {
    passOn(inheritedTokens().filter((other) => other !== token));
    held.lock.release();
  }
}
