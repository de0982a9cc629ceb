// A clock that a test can move forward, for sessions in this process.
import { syncBuiltinESMExports } from "node:module";
import { mock } from "node:test";

const TICK_MS = 5;

/** Given a timer from an earlier clock, as a socket's may be, Node's mock would cancel an unrelated one of this clock. */
function clearOnlyOwnTimers(realClearTimeout: typeof clearTimeout): void {
  const mocked = { setTimeout, clearTimeout };
  const own = new WeakSet();
  globalThis.setTimeout = (...args) => {
    const timer = mocked.setTimeout(...args);
    own.add(timer);
    return timer;
  };
  globalThis.clearTimeout = (timer) => (own.has(timer) ? mocked.clearTimeout(timer) : realClearTimeout(timer));
}

/** Until it is disposed of, `Date` and `setTimeout` run `speed` times as fast as real time, and `skip` moves them on. */
export function mockClock({ speed = 1 } = {}) {
  const realClearTimeout = clearTimeout;
  mock.timers.enable({ apis: ["setTimeout", "Date"], now: Date.now() });
  clearOnlyOwnTimers(realClearTimeout);
  syncBuiltinESMExports();
  const ticker = setInterval(() => mock.timers.tick(TICK_MS * speed), TICK_MS);
  return {
    skip: (ms: number): void => mock.timers.tick(ms),
    [Symbol.dispose](): void {
      clearInterval(ticker);
      mock.timers.reset();
      syncBuiltinESMExports();
    },
  };
}
