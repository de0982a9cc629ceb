// Waiting on a condition.
import { setTimeout } from "node:timers/promises";

/** Taken before any test mocks the timers. */
export const realSleep = setTimeout;

/** The first truthy value of `look`. `describe` says what was there instead, if none comes. */
export async function eventually<Value>(
  look: () => Value | Promise<Value>,
  describe: () => string = () => String(look),
  patienceMs = 40_000,
): Promise<NonNullable<Value>> {
  const giveUpAt = performance.now() + patienceMs;
  while (performance.now() < giveUpAt) {
    const value = await look();
    if (value) return value;
    await realSleep(10);
  }
  throw new Error(`Gave up waiting: ${describe()}`);
}
