// A clock that a test can move forward, for sessions in this process.
import { syncBuiltinESMExports } from "node:module";
import { mock } from "node:test";

const TICK_MS = 5;

/** Until it is disposed of, `Date` and `setTimeout` run `speed` times as fast as real time, and `skip` moves them on. */
export function mockClock({ speed = 1 } = {}) {
  mock.timers.enable({ apis: ["setTimeout", "Date"], now: Date.now() });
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
