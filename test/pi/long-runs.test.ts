import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertExit, Lab } from "../harness/lab.ts";
import { claim, together, use, work } from "../harness/replies.ts";

const until = (command: string, seconds = 3600) =>
  use("update_goal", { status: "waiting", reason: "a build", seconds, until: command });

describe("long runs", { concurrency: 2 }, () => {
  it("ends a wait on a command by its success, a failure to start, a message, a notice, a pause and the deadline", async () => {
    const hangs = until("echo begun-$((1 + 1)); touch ../began; sleep 3600");
    await using lab = await Lab.open({
      worker: [
        until("cat built"),
        until("nosuchtool | grep -q ok"),
        hangs,
        hangs,
        hangs,
        "Paused.",
        until("echo still-$((2 + 2)); false", 5),
        claim,
      ],
    });
    const notices = `const timer = setInterval(() => {
      if (!existsSync("notice")) return;
      rmSync("notice");
      pi.sendMessage({ customType: "job", content: "The job has ended.", display: true }, { triggerTurn: true });
    }, 50).unref();`;
    const pi = lab.rpc(...lab.neighbour(notices, 'import { existsSync, rmSync } from "node:fs";'));
    async function hanging() {
      await eventually(() => lab.read("../began") !== undefined);
      await lab.shell("rm ../began");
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
    lab.write({ notice: "" });
    assert.match((await lab.request(5)).news, /cut short[\s\S]*The job has ended/);
    await hanging();
    await pi.type("/goal pause");
    await pi.reach("paused");
    assert.match(lab.requests[5].news, /cut short[\s\S]*paused/);
    await pi.type("/goal resume");
    assert.match((await lab.request(8)).news, /ran out[\s\S]*still-4/);
    await pi.reach("complete");
  });

  it("ends a wait on a command at a kill and at the time limit", async () => {
    await using lab = await Lab.open({
      worker: [until("touch ../first; false"), until("sleep 1; touch ../second; false")],
    });
    const killed = lab.start(["-p", "/goal Ship"]);
    killed.stdin.end();
    await eventually(() => lab.read("../first") !== undefined);
    killed.kill("SIGKILL");
    await killed.outcome;
    const pi = lab.rpc("--continue");
    await pi.type("/goal resume");
    await eventually(() => lab.read("../second") !== undefined);
    await pi.type("/goal --max-time 1s");
    await lab.request(3);
    await pi.reach("budgetLimited");
    assert.match(lab.requests[2].news, /cut short[\s\S]*time limit is spent/);
  });

  it("starts an item afresh past --fresh-after, from the brief, the user's words and the evidence", async () => {
    const tick = (id: number, input: number) => ({
      ...together(
        work(id, `bulk-${id}`),
        use("check_goal", { completed_items: [{ id: `item-${id}`, evidence: `seen-${id}` }] }),
      ),
      usage: { input },
    });
    await using lab = await Lab.open({
      files: { "PLAN.md": "- [ ] Parse\n- [ ] Store\n- [ ] Print\n" },
      worker: [tick(1, 4000), tick(2, 6000), tick(3, 6000), claim],
      newPrefixes: 1,
    });
    assertExit(await lab.pi(["-p", "/goal --plan PLAN.md --fresh-after 5k"], "Keep the old names."), 0);
    const [, second, third, fourth] = lab.requests;
    assert.match(JSON.stringify(second.messages), /bulk-1/);
    assert.doesNotMatch(JSON.stringify(third.messages), /bulk-/);
    assert.match(
      third.transcript,
      /seen-1[\s\S]*seen-2[\s\S]*Keep the old names[\s\S]*Every task in PLAN.md[\s\S]*item-3: Print/,
    );
    assert.ok(fourth.extends(third), "the last item leaves nothing to start afresh");
    assert.match(JSON.stringify(lab.entries), /bulk-1/);
    assert.equal(lab.summaries.length, 0);
  });
});
