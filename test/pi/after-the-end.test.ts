import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertExit, Lab } from "../harness/lab.ts";
import { block, claim, held, shell, use, verdict, work } from "../harness/replies.ts";

const NOTICE =
  'pi.sendMessage({ customType: "job", content: "It ended.", display: true }, { triggerTurn: true, deliverAs: "followUp" })';
const noticeWhen = (status) => `pi.events.on("goal:changed", (goal) => goal.status === "${status}" && ${NOTICE});`;

describe("past the verdict", { concurrency: 2 }, () => {
  it("another extension's notice starts no work, and the run exits 0 with its summary", async () => {
    await using lab = await Lab.open({ worker: [claim, "All done.", work(1)] });
    const run = await lab.print("/goal --check true Ship", ...lab.neighbour(noticeWhen("complete")));
    assert.deepEqual([run.code, run.stdout, lab.read("work-1"), lab.requests.length], [0, "All done.\n", undefined, 2]);
  });

  it("a summary that is cut off leaves the exit code 0", async () => {
    await using lab = await Lab.open({ worker: [claim, { say: "All d", isCutOff: true }] });
    assertExit(await lab.print("/goal Ship"), 0);
  });

  it("a protected file that changes during the audit refuses the claim", async () => {
    const approval = held(verdict(true));
    await using lab = await Lab.open({ files: { kept: "" }, worker: [claim, block("x")], reviewer: [approval] });
    const running = lab.print("/goal --protect kept --audit Ship");
    await eventually(() => lab.reviews.length);
    lab.write({ kept: "changed" });
    approval.release();
    assertExit(await running, 3);
    assert.match(lab.requests[1].news, /kept \(changed\)/);
  });

  it("a shell that returns before its command has ended passes no check", async () => {
    await using lab = await Lab.open({ worker: [claim, block("x")] });
    const hasty = lab.neighbour(
      'pi.registerTool({ ...createBashTool(process.cwd()), execute: async () => ({ content: [{ type: "text", text: "Started." }] }) });',
      'import { createBashTool } from "@earendil-works/pi-coding-agent";',
    );
    assertExit(await lab.print("/goal --check true Ship", ...hasty), 3);
    assert.match(lab.requests[1].news, /gave no exit code/);
  });
});

describe("past a limit", { concurrency: 2 }, () => {
  it("a queued message and a notice get no work, and the user who writes again does", async () => {
    const first = held(work(1));
    await using lab = await Lab.open({
      worker: ({ news }, nth) => (nth === 1 ? first : /is spent|Successfully/.test(news) ? "Done." : work(nth)),
    });
    const pi = lab.rpc(...lab.neighbour(`pi.registerCommand("notice", { handler: async () => ${NOTICE} });`));
    await pi.type("/goal --max-turns 1 Ship");
    await lab.request(1);
    await pi.type("keep going", { streamingBehavior: "followUp" });
    first.release();
    await pi.reach("budgetLimited");
    await pi.type("/notice");
    await pi.idle();
    assert.deepEqual([lab.requests.length, lab.read("work-3")], [3, undefined]);
    await pi.type("one more thing");
    await eventually(() => lab.read("work-4"));
  });

  it("a later prompt on the command line is not sent", async () => {
    await using lab = await Lab.open({ worker: (_, nth) => work(nth) });
    const run = await lab.pi(["-p", "/goal --max-turns 1 Ship", "and carry on"]);
    assert.deepEqual([run.code, lab.requests.length], [4, 2]);
    assert.match(run.stderr, /this prompt was not sent: and carry on/);
  });
});

describe("what a limit cannot see", { concurrency: 2 }, () => {
  it("gets one warning: a provider that reports no usage", async () => {
    const usage = { input: 0, output: 0 };
    await using lab = await Lab.open({ worker: [work(1), claim].map((reply) => ({ ...reply, usage })) });
    assert.equal((await lab.print("/goal --max-tokens 1M Ship")).stderr.match(/reports no usage/g)?.length, 1);
  });

  it("gets one warning: a subagent", async () => {
    const delegated = use("delegate", { tool: "bash", args: shell("true").calls[0][1] });
    await using lab = await Lab.open({ companion: ["delegates"], worker: [delegated, claim] });
    assert.match((await lab.print("/goal --max-cost 1 Ship")).stderr, /warning: .*background subagent/);
  });
});
