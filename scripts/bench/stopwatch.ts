// pi-goalpost, with the time of each turn, and its handlers' part of that, written to $STOPWATCH.
import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import goalpost from "../../index.ts";

const SAMPLE = { words: "the same work at every event".split(" "), numbers: [1, 2, 3] };

/** It does not depend on the session. If it slows down, that is pi's growing heap, and the colder caches that come with it. */
const fixedJob = (): string => hash("sha1", JSON.stringify(structuredClone(SAMPLE)));

export default async function (pi: ExtensionAPI): Promise<void> {
  const own = [0];
  const control = [0];
  const turnStarts: number[] = [];
  const on = (name, handler) =>
    pi.on(name, async (event, ctx) => {
      const before = performance.now();
      fixedJob();
      const startedAt = performance.now();
      if (name === "turn_start") {
        own.push(0);
        control.push(0);
        turnStarts.push(startedAt);
      }
      const result = await handler(event, ctx);
      own[own.length - 1] += performance.now() - startedAt;
      control[control.length - 1] += startedAt - before;
      return result;
    });
  await goalpost({ ...pi, on } as ExtensionAPI);
  pi.on("session_shutdown", () => {
    const whole = turnStarts.slice(1).map((at, index) => at - turnStarts[index]);
    writeFileSync(process.env.STOPWATCH, JSON.stringify({ own, control, whole }));
  });
}
