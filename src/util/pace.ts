// Synchronous file calls are several times faster than asynchronous ones, so long loops use them and pause often.
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 8;
/** Reading the clock costs more than a cheap visit. */
const ITEMS_PER_LOOK = 16;

/** Visit the items in order, and let the event loop run between short slices of the work. */
export async function paced<Item>(
  items: Iterable<Item>,
  visit: (item: Item) => unknown,
  signal?: AbortSignal,
): Promise<void> {
  let [resumedAt, untilLook] = [0, 0];
  for (const item of items) {
    if (untilLook-- === 0) {
      untilLook = ITEMS_PER_LOOK;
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
      untilLook = 0;
    }
  }
}
