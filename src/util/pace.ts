// Synchronous file calls are several times faster than asynchronous ones, so long loops use them and pause often.
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 8;
/** Reading the clock costs more than a cheap visit. */
const ITEMS_PER_CLOCK_CHECK = 16;

/** Visit the items in order, and let the event loop run between short slices of the work. */
export async function paced<Item>(
  items: Iterable<Item>,
  visit: (item: Item) => unknown,
  signal?: AbortSignal,
): Promise<void> {
  let resumedAt = 0;
  let itemsUntilClockCheck = 0;
  for (const item of items) {
    itemsUntilClockCheck--;
    if (itemsUntilClockCheck < 0) {
      itemsUntilClockCheck = ITEMS_PER_CLOCK_CHECK;
      // Date.now costs less than performance.now, but it can jump back.
      if (Math.abs(Date.now() - resumedAt) >= SLICE_MS) {
        await setImmediate();
        signal?.throwIfAborted();
        resumedAt = Date.now();
      }
    }
    const result = visit(item);
    if (result instanceof Promise) {
      await result;
      itemsUntilClockCheck = 0;
    }
  }
}
