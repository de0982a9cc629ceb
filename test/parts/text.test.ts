import assert from "node:assert/strict";
import { it } from "node:test";
import { buildGoal } from "../../src/goal/state.ts";
import { writeContinuation } from "../../src/prompts/brief.ts";
import { formatFooter } from "../../src/report/status.ts";
import { compact, duration, plain } from "../../src/util/text.ts";
import { terms } from "../core/world.ts";

it("writes the footer", () => {
  const checklist = [1, 2, 3, 4, 5].map((n) => ({ evidence: n <= 3 ? "seen" : undefined }));
  const goal = {
    ...buildGoal(terms({ tokens: 2e6 }), 0),
    checklist,
    usage: { turns: 12, tokens: 48_200, cost: 1, time: 0 },
  };
  assert.equal(formatFooter(goal, 250_000), "goal: active (turn 12) · 3/5 · 48k/2M · 4m");
});

it("writes amounts", () => {
  assert.deepEqual([999, 1000, 999_499, 999_500].map(compact), ["999", "1k", "999k", "1M"]);
  assert.deepEqual([59_400, 90_000, 3_600_000, 5_400_000].map(duration), ["59s", "1m30s", "1h", "1h30m"]);
});

it("strips what a terminal would obey", () => {
  assert.equal(plain("a\x1b[2Jb\x1b]0;title\x07c\x08d\u202ee\r\n界"), "abcde\n界");
});

it("keeps a continuation within 320 characters, however long the objective", () => {
  const goal = buildGoal({ ...terms(), objective: "word ".repeat(9000) }, 0);
  assert.ok(writeContinuation({ ...goal, usage: { ...goal.usage, turns: 9999 } }, true).length <= 320);
});
