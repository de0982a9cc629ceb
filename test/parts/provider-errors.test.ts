// The errors are in the formats of pi-ai's source and of public bug reports, with other times and ids.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { classifyError } from "../../src/pi/session/failures.ts";

const NOW = Date.parse("2026-01-01T00:00:00Z");
const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

function classifies(rows) {
  for (const [message, kind, resetMs, { now = NOW, ...headers } = {}] of rows)
    it(`${kind}: ${message.slice(0, 110)} ${Object.entries(headers).join(" ")}`, async () => {
      const failure = await classifyError(message, { now, headers });
      assert.deepEqual([failure.kind, failure.resetMs], [kind, resetMs]);
    });
}

describe("an outage", () =>
  classifies([
    ['529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}', "transient"],
    ["503 Service Unavailable", "transient"],
    ["429 Too Many Requests", "transient"],
    ["Connection error.", "transient"],
    ["fetch failed", "transient"],
    ["429 Quota exceeded for requests_per_minute", "transient"],
    ["429 quota exceeded", "transient"],
    ["522 status code (no body)", "transient"],
    ["408 status code (no body)", "transient"],
    ['{"error":{"code":429,"message":"Resource has been exhausted (e.g. check quota)."}}', "transient"],
    ["429 Too many tokens, please wait before trying again.", "transient"],
    ['503 {"message":"Please retry later.","timestamp":"2026-01-01T00:00:00Z"}', "transient"],
    ["503 Down for maintenance. Try again in 5 minutes.", "transient", 5 * MINUTE],
  ]));

describe("a reset as a duration", () =>
  classifies([
    ["You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min.", "usageLimit", 42 * MINUTE],
    ["You have hit your ChatGPT usage limit.", "usageLimit"],
    ['429 {"type":"usage_limit_reached","resets_in_seconds":600}', "usageLimit", 10 * MINUTE],
    ["Server requested 300s retry delay (max: 60s). 429 slow down", "usageLimit", 5 * MINUTE],
    ["429 Rate limit reached. Please try again in 1h2m30s.", "usageLimit", 62.5 * MINUTE],
    ["429 Usage limit reached. Try again in 2 hours and 30 minutes.", "usageLimit", 150 * MINUTE],
    ["429 Quota exceeded, check your billing details. Please retry in 523.5ms.", "usageLimit", 524],
    ["You have exhausted your capacity on this model. Your quota will reset after 3h10m5s.", "usageLimit", 11_405_000],
    ["You've hit your usage limit. Upgrade or try again in 4 days 2 hours 1 minute.", "usageLimit", 5881 * MINUTE],
    ["429 Requests have exceeded token rate limit of your tier. Please retry after 86400 seconds.", "usageLimit", DAY],
    ["429 Rate limit of 10 per 60s exceeded. Please wait 38 seconds before retrying.", "usageLimit", 38 * SECOND],
    [String.raw`{"error":{"code":429,"message":"check your billing {\"retryDelay\": \"41s\"}"}}`, "usageLimit", 41_000],
    ["429 Slow down and try again in an hour", "usageLimit", HOUR],
    ["You've hit your usage limit. Wait for limits to reset (every 5h and every week).", "usageLimit"],
  ]));

describe("a reset as a moment", () =>
  classifies([
    [`429 {"type":"usage_limit_reached","resets_at":${NOW / 1000 + 120}}`, "usageLimit", 2 * MINUTE],
    [`Claude AI usage limit reached|${NOW / 1000 + 3600}`, "usageLimit", HOUR],
    [`429 Rate limit exceeded: free-models-per-day {"X-RateLimit-Reset":"${NOW + DAY}"}`, "usageLimit", DAY],
    ['429 {"error":"limit","resets_at":"2026-01-01T02:00:00Z"}', "usageLimit", 2 * HOUR],
    ["429 Your limit resets at 2026-01-01T09:00:00+08:00", "usageLimit", HOUR],
    [
      "400 You have reached your API usage limits. You will regain access on 2026-01-08 at 00:00 UTC.",
      "usageLimit",
      7 * DAY,
    ],
    ["You've hit your limit · resets 3am (Europe/Berlin)", "usageLimit", 2 * HOUR],
    ["You've hit your session limit · resets 7:30pm (America/New_York)", "usageLimit", 30 * MINUTE],
    ["You've hit your limit · resets 2am (Australia/Sydney)", "usageLimit", 15 * HOUR],
    ["Claude usage limit reached. Your limit will reset at 1pm (Etc/GMT+5).", "usageLimit", 18 * HOUR],
    ["You've hit your weekly limit · resets Jan 5, 9am (Asia/Kolkata)", "usageLimit", 4 * DAY + 3.5 * HOUR],
    ["You've hit your limit · resets 4am (UTC)", "usageLimit", 4 * HOUR],
    ["You're out of extra usage · resets 1pm (Europe/Amsterdam)", "usageLimit", 12 * HOUR],
    ["429 The quota resets at 6pm Pacific Time", "usageLimit", 2 * HOUR],
    ["429 Daily quota used. It resets at 5 PM PST.", "usageLimit", HOUR],
    ["429 Daily quota used. It resets at midnight UTC.", "usageLimit", 20 * HOUR, { now: NOW + 4 * HOUR }],
    ["Limit reached, and late: resets 1am (Europe/Berlin)", "usageLimit", 0, { now: NOW + MINUTE }],
    [
      "Limit, summer time: resets 9am (Europe/Berlin)",
      "usageLimit",
      9 * HOUR,
      { now: Date.parse("2026-03-28T22:00Z") },
    ],
    ["5-hour limit reached ∙ resets 2am", "usageLimit"],
    [
      '429 {"code":"1308","message":"Usage limit reached for 5 hour. Your limit will reset at 2026-01-01 12:38:28"}',
      "usageLimit",
    ],
    ["429 Weekly/Monthly Limit Exhausted. Your limit will reset at 2026-01-06 00:00:00", "usageLimit", 5 * DAY],
  ]));

describe("Retry-After", () =>
  classifies([
    ["429 quota exceeded", "usageLimit", 4 * SECOND, { "retry-after": "4" }],
    ["429 insufficient_quota", "usageLimit", 1500, { "retry-after": "2", "retry-after-ms": "1500" }],
    ["403 Forbidden", "transient", MINUTE, { "retry-after": "Thu, 01 Jan 2026 00:01:00 GMT" }],
    [
      "503 busy",
      "transient",
      HOUR,
      { "retry-after": "Thu, 01 Jan 2026 06:00:00 GMT", date: "Thu, 01 Jan 2026 05:00:00 GMT" },
    ],
    ["429 Try again in 1s", "usageLimit", MINUTE, { "retry-after": "60" }],
    ["503 busy", "transient", undefined, { "retry-after": "soon" }],
    ["503 busy", "transient", undefined, { "retry-after": "-1" }],
    ["401 Unauthorized", "fatal", undefined, { "retry-after": "4" }],
  ]));

describe("a malformed response", () =>
  classifies(
    [
      "Provider stopped with: MALFORMED_FUNCTION_CALL",
      "Provider stopped with: UNEXPECTED_TOOL_CALL",
      "Provider stopped with: malformed_tool_use",
      "Provider stopped with: malformed_model_output",
      "Provider finish_reason: error (native_finish_reason: MALFORMED_FUNCTION_CALL)",
      "OpenRouter returned an empty response (native_finish_reason: MALFORMED_RESPONSE)",
      "Failed to call a function. Please adjust your prompt. See 'failed_generation' for more details.",
      "400 tool call validation failed: parameters for tool edit did not match schema",
      '400 {"code":"tool_use_failed","failed_generation":"throw new Error(`invalid api key`)"}',
      "Model produced invalid sequence as part of ToolUse.",
      `500 error parsing tool call: raw='{"content":"content_filter"}', err=invalid character ']'`,
    ].map((message) => [message, "malformed"]),
  ));

describe("what only a person can mend", () =>
  classifies(
    [
      "429 Insufficient balance. Please recharge.",
      "401 invalid x-api-key",
      "401 session timed out",
      '{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}',
      "402 Payment Required",
      "403 Forbidden",
      "429 You exceeded your current quota, please check your plan and billing details. insufficient_quota",
      "429 You exceeded your current quota, please check your plan and billing details.",
      "400 Your credit balance is too low to access the Anthropic API.",
      "400 prompt is too long: 213462 tokens > 200000 maximum",
      "Provider finish_reason: content_filter",
      "Provider stopped with: SAFETY",
      "Provider finish_reason: error (native_finish_reason: PROHIBITED_CONTENT)",
      "400 The response was filtered due to the content management policy. Please modify your prompt and retry.",
      "400 Invalid 'messages[9].tool_calls[0].function.name': string does not match pattern.",
      "400 messages.4: unexpected `tool_use_id` found in `tool_result` blocks",
      "400 Malformed request body",
    ].map((message) => [message, "fatal"]),
  ));
