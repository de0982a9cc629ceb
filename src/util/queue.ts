// Running asynchronous jobs one after another.

export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  add<Result>(job: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(job);
    // The failure belongs to whoever added the job, and does not hold up the next one.
    this.#last = result.catch(() => {});
    return result;
  }

  /** Resolves when no job is left, those added meanwhile included. */
  async drained(): Promise<void> {
    let awaited: Promise<unknown> | undefined;
    while (awaited !== this.#last) {
      awaited = this.#last;
      await awaited;
    }
  }
}
