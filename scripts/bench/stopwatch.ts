// pi-goalpost, with the time of each turn, and its handlers' part of that, written to $STOPWATCH.
import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import goalpost from "../../index.ts";

export default async function (pi: ExtensionAPI): Promise<void> {
  const own = [0];
  const turnStarts: number[] = [];
  const on = (name, handler) =>
    pi.on(name, async (event, ctx) => {
      const startedAt = performance.now();
      if (name === "turn_start") {
        own.push(0);
        turnStarts.push(startedAt);
      }
      const result = await handler(event, ctx);
      own[own.length - 1] += performance.now() - startedAt;
      return result;
    });
  await goalpost({ ...pi, on } as ExtensionAPI);
  pi.on("session_shutdown", () => {
    const whole = turnStarts.slice(1).map((at, index) => at - turnStarts[index]);
    writeFileSync(process.env.STOPWATCH, JSON.stringify({ own, whole }));
  });
}
