import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { mockClock } from "../harness/clock.ts";
import { assertExit, assertStatus, Lab, REPO } from "../harness/lab.ts";
import { CLOSING_WORDS } from "../harness/model.ts";
import { block, claim, use, wait, work } from "../harness/replies.ts";
import { assertJsonEnding, assertStopsCleanly, ENDINGS, QUICK_SIGNALS } from "./endings.ts";

describe("a headless run", () => {
  for (const args of [
    ["-p", "/goal Fix the parser"],
    ["--goal", "Fix the parser", "-p"],
  ])
    it(`works to the end from ${args.join(" ")}`, async () => {
      await using lab = await Lab.open({ worker: [work(1), "One down.", work(2), "Two down.", claim] });
      const run = await lab.pi(args);
      assertExit(run, 0);
      assert.equal(run.stdout, `${CLOSING_WORDS}\n`);
      assert.match(run.stderr, /goal: active \(turn 2\).*One down\./);
      assert.match(run.stderr.trim().split("\n").at(-1), /^goal: complete · 6 turns · 660 tokens/);
      assert.match(lab.requests[2].news, /Continue the goal \(turn 3\): <objective>Fix the parser/);
      assert.equal(lab.requests[0].news.match(/Fix the parser/g).length, 1);
    });

  it("outlives a wait in a goal that the agent created", async () => {
    using _clock = mockClock({ speed: 100 });
    await using lab = await Lab.open({
      companion: ["adds-rules"],
      worker: [use("create_goal", { objective: "Ship" }), wait(1), claim],
    });
    const run = await lab.run("set a goal");
    assertStatus(run, "complete");
    assert.match(run.cards, /waiting 5s/);
    assert.equal(lab.requests.length, 4);
    assert.match(lab.requests[2].news, /The wait is over.*: a build\./);
  });

  for (const { status, code, worker } of ENDINGS)
    it(`exits ${code} when the goal is ${status}`, async () => {
      await using lab = await Lab.open({ worker });
      const run = await lab.print("/goal --max-turns 9 Ship");
      assertExit(run, code);
      assert.equal(lab.receipt.status, status);
      assert.match(run.stderr, new RegExp(`^goal: ${status}${code ? ": .* next: .*/goal resume" : ""}`, "m"));
    });

  it("has the goal's entries in its JSON stream", () => assertJsonEnding(ENDINGS[0]));

  it("ends even if the model never gives its summary", async () => {
    await using lab = await Lab.open({
      worker: (_, nth) => (nth === 1 ? claim : nth % 2 ? use("nonesuch") : work(nth)),
    });
    const run = await lab.print("/goal Ship");
    assertExit(run, 0);
    assert.equal(lab.requests.length, 4);
    assert.equal(lab.read("work-2"), undefined);
    assert.equal(run.stdout, "I ran it and read the result.\n");
  });

  for (const prompt of ["/goal\nShip", "  /GOAL\tShip"])
    it(`takes ${JSON.stringify(prompt)} for the command`, async () => {
      await using lab = await Lab.open({ worker: ["Hmm.", block("no access")] });
      assertStatus(await lab.run(prompt), "blocked");
      assert.equal(lab.receipt.objective, "Ship");
    });

  it("sends piped input with the first request", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    assertExit(await lab.pi(["-p", "/goal Explain it"], "a stack trace\n"), 0);
    assert.match(lab.requests[0].news, /a stack trace/);
    assert.match(lab.requests[0].news, /<objective>\nExplain it\n<\/objective>/);
  });

  it("runs several prompts in turn", async () => {
    await using lab = await Lab.open({ worker: [claim, "First.", "Hmm.", claim, "Second."] });
    const run = await lab.pi(["-p", "/goal One", "/goal Two", "/goal status"]);
    assertExit(run, 0);
    assert.equal(lab.requests.length, 5);
    assert.match(run.stdout, /Objective: Two\nStatus: complete/);
  });

  it("answers a question about an earlier goal on stdout, alone, and exits 0", async () => {
    await using lab = await Lab.open({ worker: [block("no access"), "I am stuck."] });
    assertStatus(await lab.run("/goal Ship"), "blocked");
    const run = await lab.pi(["--continue", "-p", "/goal status", "/goal report", "/goal queue", "/goal help"]);
    assertExit(run, 0);
    assert.match(run.stdout, /Status: blocked: no access.*^# Ship\n\n\*\*Goal blocked.*empty.*--protect/ms);
    assert.doesNotMatch(run.stdout, /^I am stuck/m);
    const json = await lab.pi(["--continue", "--mode", "json", "/goal status"]);
    assert.match(JSON.parse(json.stdout.trim().split("\n").at(-1)).text, /Status: blocked/);
    assertExit(await lab.pi(["--continue", "-p", "hello"]), 0);
  });

  it("resumes the same objective with --continue, and replaces another only with --replace", async () => {
    await using lab = await Lab.open({ worker: [block("a"), "Stuck.", block("b"), "Stuck.", claim] });
    assertStatus(await lab.run("--goal", "Ship"), "blocked");
    assertStatus(await lab.run("--continue", "--goal", "Ship"), "blocked");
    assert.match(lab.requests[2].news, /The user resumed the goal, so try again whatever blocked you/);
    assert.match((await lab.run("--continue", "--goal", "Other")).warnings, /--replace/);
    assert.match((await lab.run("--continue", "/goal Other")).warnings, /--replace/);
    assertStatus(await lab.run("/goal --replace Other", "--continue"), "complete");
    assert.deepEqual([lab.receipt.objective, lab.receipt.turns], ["Other", 2]);
  });

  it("reads an objective file as Windows saves it", async () => {
    await using lab = await Lab.open({ worker: [claim], files: { "my goal.md": "\uFEFFShip\r\nit\r\n" } });
    assertStatus(await lab.run("/goal --file 'my goal.md'"), "complete");
    assert.equal(lab.receipt.objective, "Ship\nit");
  });

  it("is not ended, or given an exit code, by a goal in a session opened through the SDK", async () => {
    const worker = ["Hmm.", block("x"), "Stuck."];
    await using lab = await Lab.open({ companion: ["has-subagent"], env: { GOALPOST: REPO }, worker, newPrefixes: 1 });
    const run = await lab.pi(["-p", "/subagent /goal --nonesuch;/goal Ship", "hello"]);
    assertExit(run, 0);
    assert.deepEqual([lab.read("subagent.txt"), run.stdout], ["Stuck.", `${CLOSING_WORDS}\n`]);
    assert.match(run.stderr, /Unknown option '--nonesuch'/);
  });

  it("voids the last run's receipt when a flag is mistyped", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    await lab.run("/goal Ship");
    assertExit(await lab.print("/goal Ship", "--goal-max-turn", "5"), 2);
    assert.equal(lab.receipt.status, null);
  });

  it("exits 2 at its end if it had a gate flag and ran no goal", async () => {
    await using lab = await Lab.open();
    const run = await lab.print("fix it", "--goal-check", "false");
    assertExit(run, 2);
    assert.match(run.stderr, /no goal ran/);
    assert.equal(lab.receipt.status, null);
  });

  for (const [signal, during] of QUICK_SIGNALS)
    it(`on ${signal} during ${during} leaves a true receipt, no child and a goal to resume`, () =>
      assertStopsCleanly(signal, during));
});
