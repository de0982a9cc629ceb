// pi-goalpost, with the time that its event handlers take written to $STOPWATCH for each turn.
import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import goalpost from "../../index.ts";

export default async function (pi: ExtensionAPI): Promise<void> {
  const turns = [0];
  const on = (name, handler) =>
    pi.on(name, async (event, ctx) => {
      if (name === "turn_start") turns.push(0);
      const startedAt = performance.now();
      const result = await handler(event, ctx);
      turns[turns.length - 1] += performance.now() - startedAt;
      return result;
    });
  await goalpost({ ...pi, on } as ExtensionAPI);
  pi.on("session_shutdown", () => writeFileSync(process.env.STOPWATCH, JSON.stringify(turns)));
}
