import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { pauseAfter } from "../../src/pi/tools/wait-until.ts";
import { isOpeningMessage } from "../../src/prompts/brief.ts";
import { mockClock } from "../harness/clock.ts";
import { eventually } from "../harness/eventually.ts";
import { assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, runGates, shell, together, use, work } from "../harness/replies.ts";

const until = (command: string, seconds?: number) =>
  use("update_goal", { status: "waiting", reason: "a build", seconds, until: command });

describe("long runs", () => {
  it("ends a wait on a command by its success, a failure to start, a message, a notice, a pause and the deadline", async () => {
    using clock = mockClock({ speed: 5 });
    const hangs = until("echo begun-$((1 + 1)); touch ../began; sleep 3600");
    await using lab = await Lab.open({
      files: { "build.log": "./build.sh: line 3: ccache: command not found\nbash: build: command not found\n" },
      worker: [
        until("cat built"),
        until("nosuchtool | grep -q ok"),
        hangs,
        hangs,
        hangs,
        "Paused.",
        until("cat build.log; echo still-$((2 + 2)); false", 600),
        claim,
      ],
    });
    const pi = await lab.session();
    async function hanging() {
      await eventually(() => lab.read("../began") !== undefined);
      rmSync(join(lab.root, "began"));
    }
    await pi.type("/goal Ship");
    await eventually(() => /^goal: waiting until .* `cat built`/.test(pi.footer));
    lab.write({ built: "build-17" });
    assert.match((await lab.request(2)).news, /exited 0[\s\S]*build-17/);
    assert.match((await lab.request(3)).news, /could not run[\s\S]*not found/);
    await hanging();
    await pi.type("Use the blue one.", { streamingBehavior: "followUp" });
    assert.match((await lab.request(4)).news, /cut short[\s\S]*begun-2[\s\S]*blue one/);
    await hanging();
    await pi.agent.sendCustomMessage(
      { customType: "job", content: "The job has ended.", display: true },
      { triggerTurn: true },
    );
    assert.match((await lab.request(5)).news, /cut short[\s\S]*The job has ended/);
    await hanging();
    await pi.type("/goal pause");
    await pi.reach("paused");
    assert.match(lab.requests[5].news, /cut short[\s\S]*paused/);
    await pi.type("/goal resume");
    await lab.request(7);
    await eventually(() =>
      pi.lines.some(({ type, result }) => type === "tool_execution_end" && /still-4/.test(result.content[0].text)),
    );
    clock.skip(600_000);
    assert.match((await lab.request(8)).news, /ran out[\s\S]*still-4/);
    await pi.reach("complete");
  });

  it("ends a wait on a command at a kill and at the time limit", async () => {
    await using lab = await Lab.open({
      worker: [until("touch ../first; false"), until("touch ../second; false")],
    });
    const killed = lab.start(["-p", "/goal Ship"]);
    killed.stdin.end();
    await eventually(() => lab.read("../first") !== undefined);
    killed.kill("SIGKILL");
    await killed.outcome;
    const pi = await lab.session("--continue");
    await pi.type("/goal resume");
    await eventually(() => lab.read("../second") !== undefined);
    await pi.type("/goal --max-time 1s");
    await lab.request(3);
    await pi.reach("budgetLimited");
    assert.match(lab.requests[2].news, /cut short[\s\S]*time limit is spent/);
  });

  it("waits on through a failure whose output an extension rewrote, and not for a command that is blocked or finds itself", async () => {
    using _clock = mockClock({ speed: 20 });
    await using lab = await Lab.open({
      companion: ["rewrites-output"],
      neighbour: (pi) =>
        pi.on("tool_call", ({ input }) => ({ block: input.command === "blocked", reason: "Not allowed." })),
      worker: [
        together(until("! pgrep -f build.sh"), until("! ps aux | grep -q build.sh", 5)),
        until("blocked"),
        until("test -f ../seen || ! touch ../seen # ps aux | grep '[b]uild.sh'"),
        claim,
      ],
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.requests[1].news, /^Nothing changed: .* would find the shell.*\nNothing changed: .* would find/);
    assert.match(lab.requests[2].news, /could not run[\s\S]*Not allowed/);
    assert.match(lab.requests[3].news, /exited 0/);
  });

  it("waits with no request to keep the cache warm", async () => {
    using _clock = mockClock({ speed: 20 });
    await using lab = await Lab.open({
      settings: { cacheWarming: "idle" },
      model: { promptCache: { short: 13 } },
      worker: [{ ...until("false", 5), usage: { cacheRead: 150_000 } }, claim],
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.match(lab.requests[1].news, /ran out/);
  });

  it("eases off to 30 seconds between runs, and runs once more a second before the deadline", () => {
    const pauses = [0, 50, 1000, 3590, 3599.5].map((seconds) => pauseAfter(seconds * 1000, 3_600_000) / 1000);
    assert.deepEqual(pauses, [2, 10, 30, 9, 30]);
  });

  it("keeps the request for a drafted goal, a reply's question and unseen output across a fresh context", async () => {
    const checklist = ["Parse", "Store"].map((description) => ({ description, acceptance_criteria: "It works" }));
    const check = (id: string, evidence: string) => use("check_goal", { completed_items: [{ id, evidence }] });
    await using lab = await Lab.open({
      newPrefixes: 1,
      worker: [
        "Hello.",
        use("create_goal", { objective: "Export CSV", checklist }),
        block("A choice is needed"),
        "A: keep the table, or B: drop it?",
        use("update_goal", { status: "active" }),
        {
          ...together(shell("(echo not ok $((1 + 2)); false) | tail"), check("item-1", "Run:\nmake a\nmake b")),
          usage: { input: 6000 },
        },
        check("item-2", "Stored"),
        claim,
      ],
    });
    const prompts = ["Good morning", "/make-goal CSV export, on staging-7 only", "B, please"];
    const outcome = await lab.run(...prompts, "--goal-fresh-after", "5k");
    assertStatus(outcome, "complete");
    assert.doesNotMatch(outcome.warnings, /this goal has none/);
    const { transcript } = lab.requests[6];
    assert.match(transcript, /Run:\n {2}make a\n {2}make b/);
    assert.match(transcript, /<user>\nCSV export, on staging-7 only\n[\s\S]*B: drop it\?[\s\S]*B, please/);
    assert.match(transcript, /reopened_item_ids[\s\S]*false\) \| tail" ended with:\n.*\nnot ok 3/);
    assert.doesNotMatch(transcript, /Good morning|Hello/);
  });

  it("starts an item afresh past --fresh-after, from the brief, the user's words and the evidence", async () => {
    const tick = (id: number, input: number) => ({
      ...together(
        work(id, `bulk-${id}`),
        shell(`echo unseen-$((${id} * 11)); false`),
        use("check_goal", { completed_items: [{ id: `item-${id}`, evidence: `seen-${id}` }] }),
      ),
      usage: { input },
    });
    await using lab = await Lab.open({
      files: { "PLAN.md": "- [ ] Parse\n- [ ] Store\n- [ ] Print\n" },
      worker: [runGates, tick(1, 4000), tick(2, 6000), tick(3, 6000), claim],
      newPrefixes: 1,
    });
    assertStatus(
      await lab.run(
        "Keep the old names.",
        "--goal-plan",
        "PLAN.md",
        "--goal-check",
        "true",
        "--goal-fresh-after",
        "5k",
      ),
      "complete",
    );
    const [opening, first, second, third, fourth] = lab.requests;
    assert.match(opening.news, /Read "PLAN.md" before you work.*Checking one runs no test/);
    assert.match(first.news, /gates pass, but.* 3 open items/);
    assert.match(JSON.stringify(second.messages), /bulk-1/);
    assert.doesNotMatch(JSON.stringify(third.messages), /bulk-/);
    assert.match(
      third.transcript,
      /seen-1[\s\S]*seen-2[\s\S]*Keep the old names[\s\S]*Every task in PLAN.md[\s\S]*item-3: Print/,
    );
    assert.match(third.transcript, /Read "PLAN.md" again[\s\S]*bash ".*" failed:\n.*\nunseen-22/);
    assert.equal(third.transcript.match(/item-3: Print/g).length, 1, "there is one list of open items");
    assert.match(fourth.news, /3 of 3 items checked.*claim now.*update_goal/);
    assert.ok(fourth.extends(third), "the last item leaves nothing to start afresh");
    assert.match(JSON.stringify(lab.entries), /bulk-1/);
    assert.equal(lab.summaries.length, 0);
  });

  it("takes only a goal's first message for the one that started it", () => {
    assert.deepEqual(["Goal: Ship", "Goal: and keep it blue"].map(isOpeningMessage), [true, false]);
  });
});
