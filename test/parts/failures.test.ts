import assert from "node:assert/strict";
import { it } from "node:test";
import { classify } from "../../src/pi/session/failures.ts";

const NOW = Date.parse("2026-01-01T00:00:00Z");
const MINUTE = 60_000;

for (const [message, kind, resetMs] of [
  ['529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}', "transient"],
  ["503 Service Unavailable", "transient"],
  ["429 Too Many Requests", "transient"],
  ["Connection error.", "transient"],
  ["fetch failed", "transient"],
  ["You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min.", "usageLimit", 42 * MINUTE],
  ["You have hit your ChatGPT usage limit.", "usageLimit"],
  ['429 {"type":"usage_limit_reached","resets_in_seconds":600}', "usageLimit", 10 * MINUTE],
  [`429 {"type":"usage_limit_reached","resets_at":${NOW / 1000 + 120}}`, "usageLimit", 2 * MINUTE],
  ["Server requested 300s retry delay (max: 60s). 429 slow down", "usageLimit", 5 * MINUTE],
  ["429 Rate limit reached. Please try again in 1h2m30s.", "usageLimit", 62.5 * MINUTE],
  ["429 Usage limit reached. Try again in 2 hours and 30 minutes.", "usageLimit", 150 * MINUTE],
  ["429 Quota exceeded, check your billing details. Please retry in 523.5ms.", "usageLimit", 0],
  ["429 Quota exceeded for requests_per_minute", "transient"],
  ["522 status code (no body)", "transient"],
  ["408 status code (no body)", "transient"],
  ["429 Insufficient balance. Please recharge.", "fatal"],
  ["401 invalid x-api-key", "fatal"],
  ["401 session timed out", "fatal"],
  ["402 Payment Required", "fatal"],
  ["403 Forbidden", "fatal"],
  ["429 You exceeded your current quota, please check your plan and billing details. insufficient_quota", "fatal"],
  ["400 Your credit balance is too low to access the Anthropic API.", "fatal"],
  ["400 prompt is too long: 213462 tokens > 200000 maximum", "fatal"],
])
  it(`${kind}: ${message}`, () => {
    const failure = classify(message, NOW);
    assert.deepEqual([failure.kind, failure.resetMs], [kind, resetMs]);
  });
