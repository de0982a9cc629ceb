// The scripted goal that the parts on long sessions share.
import type { LabOptions } from "../../test/harness/lab.ts";
import { claim, work } from "../../test/harness/replies.ts";

export const LONG_TURNS = 10_000;

export function longGoalOptions(turns: number, onClosingWords = () => {}): LabOptions {
  return {
    worker({ messages }, nth) {
      if (nth > turns + 1) onClosingWords();
      if (nth > turns) return nth === turns + 1 ? claim : "Finished.";
      // The reported context grows, so that pi compacts about every 100 turns.
      return {
        ...(nth % 5 ? work(nth % 100, String(nth).padEnd(2000, "x")) : { say: `Turn ${nth} is done.` }),
        usage: { cacheRead: 200 * messages.length },
      };
    },
    keepsRequests: false,
    model: { contextWindow: 60_000 },
    settings: { compaction: { keepRecentTokens: 200 } },
  };
}
