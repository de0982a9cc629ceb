// Writes pi's live heap, after a full collection, to $HEAP every 1,000 turns.
import { appendFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI): void {
  let turns = 0;
  pi.on("turn_start", () => {
    if (++turns % 1000) return;
    globalThis.gc();
    appendFileSync(process.env.HEAP, `${process.memoryUsage().heapUsed}\n`);
  });
}
