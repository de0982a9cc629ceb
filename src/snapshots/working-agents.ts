// Marks that say an agent's tools are at work in a checkout. `goalpost verify` swaps no file while there is one.
// A mark is made under the checkout's lock, so whoever holds that lock sees no new one.
import { randomUUID } from "node:crypto";
import { rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findRepoRoot } from "../git/git.ts";
import { listNames, readTextIfExists } from "../util/files.ts";
import { isAlive, isAncestor, type Owner, thisProcess } from "../util/processes.ts";
import { writePrivately } from "../util/write.ts";
import { type LockOptions, withCheckout } from "./lock.ts";
import type { CheckoutLocation } from "./swap-records.ts";

const POLL_MS = 100;
/** Tells a command which mark was made for the tool call that started it. */
const MARK_VARIABLE = "GOALPOST_AGENT";

/** What the paths of one checkout's marks start with. Undefined outside a repository. */
function findMarkPrefix({ dataDir, cwd }: CheckoutLocation): string | undefined {
  const repoRoot = findRepoRoot(cwd);
  if (!repoRoot) return undefined;
  const { dev, ino } = statSync(repoRoot, { bigint: true });
  return join(dataDir, "locks", `${dev}-${ino}.agent-`);
}

/** Returns the function that removes the mark. */
export function markAgentWorking(location: CheckoutLocation): () => void {
  const prefix = findMarkPrefix(location);
  if (!prefix) return () => {};
  const mark = prefix + randomUUID();
  try {
    writePrivately(mark, JSON.stringify(thisProcess()));
  } catch {
    // Where nothing can be written, verify cannot swap either.
    return () => {};
  }
  process.env[MARK_VARIABLE] = mark;
  return () => {
    delete process.env[MARK_VARIABLE];
    rmSync(mark, { force: true });
  };
}

/** An agent that has started this process is waiting for it, and does not count. */
function findWorkingAgent(prefix: string): Owner | undefined {
  const folder = dirname(prefix);
  for (const name of listNames(folder).filter((each) => each.startsWith(basename(prefix)))) {
    const mark = join(folder, name);
    const text = readTextIfExists(mark);
    if (!text) continue;
    const owner: Owner = JSON.parse(text);
    if (!isAlive(owner)) rmSync(mark, { force: true });
    else if (mark !== process.env[MARK_VARIABLE] && !isAncestor(owner.pid)) return owner;
  }
  return undefined;
}

/** As `withCheckout`, once no agent is at work. The wait is outside the lock, which that agent's command may need. */
export async function withIdleCheckout<Result>(
  location: CheckoutLocation,
  work: () => Promise<Result>,
  options: LockOptions,
): Promise<Result> {
  const prefix = findMarkPrefix(location);
  if (!prefix) return work();
  async function workIfIdle(marks: string): Promise<{ result: Result } | { agent: Owner }> {
    const agent = findWorkingAgent(marks);
    return agent ? { agent } : { result: await work() };
  }
  while (true) {
    const attempt = await withCheckout(location, () => workIfIdle(prefix), options);
    if ("result" in attempt) return attempt.result;
    options.onWait?.(attempt.agent.pid);
    while (findWorkingAgent(prefix)) await sleep(POLL_MS, undefined, { signal: options.signal });
  }
}
