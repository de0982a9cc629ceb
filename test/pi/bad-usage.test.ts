import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { assertExit, Lab } from "../harness/lab.ts";

const files = { "empty.md": " \n", "big.md": "x".repeat(50_001), "utf16.md": Buffer.from("\uFEFFShip", "utf16le") };

const CASES = [
  [["--goal", " "], /--goal is empty/],
  [["--goal", "A", "--goal", "B"], /--goal is given more than once/],
  [["--goal", "A", "--goal-file", "big.md"], /not both/],
  [["--goal-file", "missing.md"], /missing\.md cannot be read: ENOENT/],
  [["--goal-file", "empty.md"], /empty\.md is empty/],
  [["--goal-file", "big.md"], /big\.md is over the limit of 50,000/],
  [["--goal-file", "utf16.md"], /utf16\.md cannot be read: .*utf-8/],
  [["--goal-max-time", "90", "/goal Ship"], /--goal-max-time takes a time with its unit/],
  [["--goal-check", "", "/goal Ship"], /--goal-check is empty/],
  [["--goal-protect", "tests/**", "/goal Ship"], /"tests\/\*\*" matches no file/],
  [["--goal-audit-model", "local/nonesuch", "/goal Ship"], /audit model "local\/nonesuch"/],
  [["--goal-fallback-model", "local/nonesuch", "/goal Ship"], /fallback model "local\/nonesuch"/],
  [["/goal Ship"], /no API key/, { settings: { goal: { fallbackModel: "anthropic/claude-haiku-4-5" } } }],
  [["--goal-report", "no/such/dir.json", "/goal Ship"], /--goal-report .* cannot be written/],
  [["/goal --chekc true Ship"], /Unknown option '--chekc'/],
  [["/goal Ship --max-turns 5"], /\/goal --max-turns 5 Ship/],
  [[`/goal ${"x".repeat(50_001)}`], /over the limit/],
  [['/goal Fix it --check "sh test/a.sh"'], /Write:\n +\/goal --check 'sh test\/a\.sh' Fix it/],
  [["--goal", "Fix it --max-turns 5"], /--goal-max-turns 5/],
  [["/goal "], /There is no goal/],
  [["/goal resume"], /There is no goal/],
  [["/make-goal"], /task after \/make-goal is empty/],
  [["--tools", "read,bash", "/goal --check true Ship"], /needs the update_goal tool/],
  [["--tools", "read,update_goal", "/goal --check true Ship"], /needs the bash tool/],
  [["/goal Ship"], /goal\.maxTokens takes/, { settings: { goal: { maxTokens: "lots" } } }],
  [["/goal Ship"], /goal\.maxTrns is unknown/, { settings: { goal: { maxTrns: 5 } } }],
];

/** Here pi's own reading of the command line plays a part. */
const PROCESS_CASES = [
  [["-p", "--goal"], /--goal.*value/],
  [["--goal-max-turn", "5", "-p", "/goal Ship"], /--goal-max-turn/],
  [["-p", "first", "--goal-confirm", "second"], /pi took "second"/],
  [["--model", "anthropic/claude-haiku-4-5", "-p", "/goal Ship"], /no API key for the model anthropic/],
];

describe("bad usage is refused before any request, and names the cause", () => {
  for (const [args, cause, options] of CASES)
    it(`${args.join(" ").slice(0, 70)} ${options ? JSON.stringify(options) : ""}`, async () => {
      await using lab = await Lab.open({ files, ...options });
      const run = await lab.run(...args);
      assert.match(run.warnings, cause);
      assert.deepEqual([run.status, lab.requests.length], [null, 0]);
    });
});

describe("bad usage exits 2, with nothing on stdout", () => {
  for (const [args, cause] of PROCESS_CASES)
    it(args.join(" "), async () => {
      await using lab = await Lab.open();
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
