import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { assertExit, Lab } from "../harness/lab.ts";

const files = { "empty.md": " \n", "big.md": "x".repeat(50_001), "utf16.md": Buffer.from("\uFEFFShip", "utf16le") };

const CASES = [
  [["--goal", " ", "-p"], /--goal is empty/],
  [["-p", "--goal"], /--goal.*value/],
  [["--goal", "A", "--goal", "B", "-p"], /--goal is given more than once/],
  [["--goal", "A", "--goal-file", "big.md", "-p"], /not both/],
  [["--goal-file", "missing.md", "-p"], /missing\.md cannot be read: ENOENT/],
  [["--goal-file", "empty.md", "-p"], /empty\.md is empty/],
  [["--goal-file", "big.md", "-p"], /big\.md is over the limit of 50,000/],
  [["--goal-file", "utf16.md", "-p"], /utf16\.md cannot be read: .*utf-8/],
  [["--goal-max-time", "90", "-p", "/goal Ship"], /--goal-max-time takes a time with its unit/],
  [["--goal-max-turn", "5", "-p", "/goal Ship"], /--goal-max-turn/],
  [["--goal-check", "", "-p", "/goal Ship"], /--goal-check is empty/],
  [["--goal-protect", "tests/**", "-p", "/goal Ship"], /"tests\/\*\*" matches no file/],
  [["--goal-audit-model", "local/nonesuch", "-p", "/goal Ship"], /audit model "local\/nonesuch"/],
  [["--goal-fallback-model", "local/nonesuch", "-p", "/goal Ship"], /fallback model "local\/nonesuch"/],
  [["-p", "/goal Ship"], /no API key/, { settings: { goal: { fallbackModel: "anthropic/claude-haiku-4-5" } } }],
  [["--goal-report", "no/such/dir.json", "-p", "/goal Ship"], /--goal-report .* cannot be written/],
  [["-p", "first", "--goal-confirm", "second"], /pi took "second"/],
  [["-p", "/goal --chekc true Ship"], /Unknown option '--chekc'/],
  [["-p", "/goal Ship --max-turns 5"], /\/goal --max-turns 5 Ship/],
  [["-p", `/goal ${"x".repeat(50_001)}`], /over the limit/],
  [["-p", "/goal resume"], /There is no goal/],
  [["-p", "/make-goal"], /task after \/make-goal is empty/],
  [["--tools", "read,bash", "-p", "/goal --check true Ship"], /needs the update_goal tool/],
  [["--tools", "read,update_goal", "-p", "/goal --check true Ship"], /needs the bash tool/],
  [["-p", "/goal Ship"], /goal\.maxTokens takes/, { settings: { goal: { maxTokens: "lots" } } }],
  [["-p", "/goal Ship"], /goal\.maxTrns is unknown/, { settings: { goal: { maxTrns: 5 } } }],
  [["--model", "anthropic/claude-haiku-4-5", "-p", "/goal Ship"], /no API key for the model anthropic/],
];

describe("bad usage exits 2 before any request, and names the cause", { concurrency: 2 }, () => {
  for (const [args, cause, options] of CASES)
    it(`${args.join(" ").slice(0, 70)} ${options ? JSON.stringify(options) : ""}`, async () => {
      await using lab = await Lab.open({ files, ...options });
      const run = await lab.pi(args);
      assertExit(run, 2);
      assert.match(run.stderr, cause);
      assert.deepEqual([run.stdout, lab.requests.length], ["", 0]);
    });

  it("with no model at all", async () => {
    await using lab = await Lab.open();
    rmSync(join(lab.home, "models.json"));
    const run = await lab.pi(["-p", "/goal Ship"]);
    assertExit(run, 2);
    assert.match(run.stderr, /no model/i);
  });
});
