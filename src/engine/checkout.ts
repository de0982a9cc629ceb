// Taking turns with the project's files, so that no job sees the half-done work of another. Jobs of this goal wait in a
// queue, and those of other goals wait for the checkout's lock.

import { withCheckout } from "../snapshots/lock.ts";
import { listSwaps } from "../snapshots/swap-records.ts";
import { markAgentWorking } from "../snapshots/working-agents.ts";
import { Queue } from "../util/queue.ts";
import type { EngineOptions } from "./options.ts";

type CheckoutOptions = Pick<EngineOptions, "dataDir" | "cwd" | "warnings" | "isCheckoutHeld">;

/** A host that is closing waits this long for another goal's run, and then does without its last look at the files. */
const PATIENCE_AT_CLOSE_MS = 10_000;

export class Checkout {
  readonly #options: CheckoutOptions;
  readonly #queue = new Queue();
  readonly #patience = new AbortController();
  #removeWorkingMark: (() => void) | undefined;

  constructor(options: CheckoutOptions) {
    this.#options = options;
  }

  /** Run the job in its turn, with the checkout to itself. */
  use<Result>(job: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.queue(() => this.lock(job, signal));
  }

  /** Run the job after this goal's earlier jobs, without the lock. */
  queue<Result>(job: () => Promise<Result>): Promise<Result> {
    return this.#queue.add(job);
  }

  /** Run the job under the lock. Taking the lock puts back the files of a run that was killed. */
  lock<Result>(job: () => Promise<Result>, signal = this.#patience.signal): Promise<Result> {
    const { warnings, isCheckoutHeld } = this.#options;
    if (isCheckoutHeld) return job();
    // The lock protects this job, and the agent's next tool call makes a new mark.
    this.endAgentWork();
    return withCheckout(this.#options, job, {
      signal,
      warn: (text) => warnings.now(text),
      onWait: (pid) => warnings.once(`Another goal (pid ${pid}) is using this checkout, so this one waits its turn.`),
    });
  }

  /** Run a job that reads the user's files. It waits only while some run of the tests has other files swapped in. */
  read<Result>(job: () => Promise<Result>): Promise<Result> {
    return listSwaps(this.#options).length ? this.lock(job) : job();
  }

  /** Wait until nobody else has the checkout, and keep `goalpost verify` from swapping files until `endAgentWork`. */
  async beginAgentWork(signal: AbortSignal | undefined): Promise<void> {
    if (this.#removeWorkingMark) return;
    await this.use(async () => {
      this.#removeWorkingMark = markAgentWorking(this.#options);
    }, signal);
  }

  endAgentWork(): void {
    this.#removeWorkingMark?.();
    this.#removeWorkingMark = undefined;
  }

  idle(): Promise<void> {
    return this.#queue.drained();
  }

  limitWaiting(): void {
    setTimeout(() => this.#patience.abort(new Error("Another goal has the checkout.")), PATIENCE_AT_CLOSE_MS).unref();
  }
}
