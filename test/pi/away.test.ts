import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { buildAlert } from "../../src/pi/ui/alert.ts";
import { mockClock } from "../harness/clock.ts";
import { eventually } from "../harness/eventually.ts";
import { assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, hang, shell, use, verdict, work } from "../harness/replies.ts";
import { hasTmux } from "../harness/terminal.ts";

const RECORD = ["--goal-on-stop", 'cat > ../given.json; echo "$GOAL_STATUS|$GOAL_REASON" >> ../stops; echo noise'];

describe("the on-stop command", () => {
  it("gets the reason as text and the final receipt, and its failure is only a warning", async () => {
    await using lab = await Lab.open({ worker: [block("$(touch oops)\0 \x1b[2J`x`"), "Stuck."] });
    const run = await lab.print("/goal Ship", RECORD[0], `${RECORD[1]}; exit 9`);
    assert.deepEqual([run.code, run.stdout, lab.read("../stops")], [3, "Stuck.\n", "blocked|$(touch oops) `x`\n"]);
    assert.deepEqual([JSON.parse(lab.read("../given.json")).turns, lab.read("oops")], [2, undefined]);
    assert.match(run.stderr, /warning: The on-stop command failed: it ended with 9/);
  });

  it("runs once for each goal of a queue, once for a claim in the wrap-up, and not for the user's pause", async () => {
    await using lab = await Lab.open({ worker: [hang, claim, "One.", work(1), claim] });
    const pi = await lab.session(...RECORD);
    await pi.type("/goal One");
    await pi.type("/goal --next --max-turns 1 Two");
    await lab.request(1);
    await pi.agent.abort();
    await pi.reach("paused");
    await pi.type("/goal resume");
    await lab.request(5);
    await pi.reach("complete");
    await pi.close();
    assert.equal(lab.read("../stops"), "complete|\ncomplete|\n");
  });
});

describe("the fallback model", () => {
  const FALLBACK = ["--goal-fallback-model", "local/second"];
  const LIMIT = { fail: [429, "Usage limit reached. Try again in ~95 min."] };

  for (const [when, failure, flags] of [
    ["at a usage limit", LIMIT, []],
    ["when an outage would pause the goal", { fail: [503, "overloaded"] }, ["--goal-max-wait", "0"]],
  ])
    it(`takes over ${when}, says so, and leaves pi's default alone`, async () => {
      await using lab = await Lab.open({ worker: [work(1), failure, claim] });
      const run = await lab.run("/goal Ship", ...FALLBACK, ...flags);
      assertStatus(run, "complete");
      assert.equal(lab.receipt.model, "local/second");
      for (const said of [run.warnings, lab.receipt.log[0].text])
        assert.match(said, /goes on with local\/second, because local\/scripted/);
      assert.equal(JSON.parse(readFileSync(join(lab.home, "settings.json"), "utf8")).defaultModel, "scripted");
    });

  it("takes over for a reviewer that shares the session's model", async () => {
    await using lab = await Lab.open({ worker: [claim], reviewer: [LIMIT, verdict(true)] });
    assertStatus(await lab.run("/goal --audit Ship", ...FALLBACK), "complete");
    assert.equal(lab.receipt.audit.model, "local/second");
  });

  it("is tried once, and not for a bad key", async () => {
    for (const [failure, requests] of [
      [LIMIT, 2],
      [{ fail: [401, "bad key"] }, 1],
    ]) {
      await using lab = await Lab.open({ worker: () => failure });
      assertStatus(await lab.run("/goal Ship", ...FALLBACK, "--goal-max-wait", "0"), "paused");
      assert.equal(lab.requests.length, requests);
    }
  });
});

describe("while nobody is watching", () => {
  it("a command that names no timeout gets the goal's, and one that names its own keeps it", async () => {
    using _clock = mockClock({ speed: 20 });
    await using lab = await Lab.open({
      settings: { goal: { commandTimeout: "1s" } },
      worker: [shell("sleep 600"), use("bash", { command: "sleep 0.3; echo slept", timeout: 600 }), claim],
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.requests[1].news, /timed out after 1 second/);
    assert.match(lab.requests[2].news, /slept/);
  });

  it("each receipt is written, even beside one that cannot be", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    assertStatus(await lab.run("/goal Ship", "--goal-report", "receipt.md"), "complete");
    assert.deepEqual([lab.receipt.status, lab.read("receipt.md").split("\n")[0]], ["complete", "# Ship"]);
    const refused = await lab.run("/goal Ship", "--goal-report", "no/such.json", "--goal-report", "receipt.md");
    assert.match(refused.warnings, /such\.json.* cannot be written/);
    assert.equal(lab.read("receipt.md"), "# No goal\n");
  });

  it("an answer to a blocked goal reminds the model that it may resume", async () => {
    await using lab = await Lab.open({ worker: [block("which one?"), "Which one?"] });
    await lab.run("/goal Ship");
    await lab.run("the second", "--continue");
    assert.match(lab.requests[2].news, /status "active"/);
  });

  it("a goal that the agent drafted is shown to the user", async () => {
    await using lab = await Lab.open({
      worker: [use("create_goal", { objective: "Drafted words", check: "true" }), claim],
    });
    const { stdout, stderr } = await lab.print("/make-goal ship");
    assert.match(stderr, /Goal: Drafted words\nGates: check: true/);
    assert.ok(!(stdout + stderr).includes("\x07"), "the bell is in piped output");
  });

  for (const notify of [true, false])
    it(`the terminal rings inside tmux, if notify is ${notify}`, { skip: !hasTmux && "needs tmux" }, async () => {
      await using lab = await Lab.open({ settings: { goal: { notify } }, worker: [block("x")] });
      const terminal = await lab.terminal(["--goal", "Ship"]);
      await terminal.waitFor(/Goal blocked\. Next/);
      await eventually(() => terminal.hasRung === notify);
      assert.doesNotMatch(terminal.read(), /777|notify;/);
    });

  it("a notification has the reason as text, and is wrapped for tmux", () => {
    const goal = { status: "blocked", reason: "a;b\x07\x1b]0;x\x07\x9c\nc" };
    assert.equal(buildAlert(goal, {}), "\x07\x1b]777;notify;Goal blocked;a,b c\x07");
    assert.equal(buildAlert(goal, { TMUX: "1" }), "\x07\x1bPtmux;\x1b\x1b]777;notify;Goal blocked;a,b c\x07\x1b\\");
  });
});
