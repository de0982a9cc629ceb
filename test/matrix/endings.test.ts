// The endings of a headless run that test/pi/headless.test.ts leaves out.
import { describe, it } from "node:test";
import {
  ACTIVITIES,
  assertJsonEnding,
  assertStopsCleanly,
  ENDINGS,
  QUICK_SIGNALS,
  SIGNAL_CODES,
} from "../pi/endings.ts";

describe("a headless run", () => {
  for (const ending of ENDINGS.slice(1))
    it(`exits ${ending.code} in JSON mode when the goal is ${ending.status}`, () => assertJsonEnding(ending));

  for (const signal of Object.keys(SIGNAL_CODES))
    for (const during of Object.keys(ACTIVITIES)) {
      if (QUICK_SIGNALS.get(signal) === during) continue;
      it(`on ${signal} during ${during} leaves a true receipt, no child and a goal to resume`, () =>
        assertStopsCleanly(signal, during));
    }
});
