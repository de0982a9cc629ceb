// The session's one timer. It serves waits, backoff and the time limit.

/** Timers stand still while the machine sleeps, so a long one is run in short legs, with a look at the clock after each. */
const LONGEST_TIMEOUT_MS = 10_000;

export class Alarm {
  #ring: () => void;
  #timer: NodeJS.Timeout | undefined;
  #at: number | undefined;

  constructor(ring: () => void) {
    this.#ring = ring;
  }

  /** Undefined turns it off. */
  set(at: number | undefined): void {
    if (at === this.#at) return;
    clearTimeout(this.#timer);
    this.#at = at;
    if (at === undefined) return;
    const ring = (): void => {
      this.#at = undefined;
      this.#ring();
    };
    this.#timer = setTimeout(ring, Math.min(Math.max(0, at - Date.now()), LONGEST_TIMEOUT_MS));
  }
}
