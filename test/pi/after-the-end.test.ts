import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, held, shell, use, verdict, work } from "../harness/replies.ts";

const NOTICE_AT_COMPLETION = `pi.events.on("goal:changed", ({ status }) => {
  const notice = { customType: "job", content: "It ended.", display: true };
  if (status === "complete") pi.sendMessage(notice, { triggerTurn: true, deliverAs: "followUp" });
});`;

describe("past the verdict", () => {
  it("another extension's notice starts no work, and the run exits 0 with its summary", async () => {
    await using lab = await Lab.open({ worker: [claim, "All done.", work(1)] });
    const run = await lab.print("/goal --check true Ship", ...lab.neighbour(NOTICE_AT_COMPLETION));
    assert.deepEqual([run.code, run.stdout, lab.read("work-1"), lab.requests.length], [0, "All done.\n", undefined, 2]);
  });

  it("a protected file that changes during the audit refuses the claim", async () => {
    const approval = held(verdict(true));
    await using lab = await Lab.open({ files: { kept: "" }, worker: [claim, block("x")], reviewer: [approval] });
    const running = lab.run("/goal --protect kept --audit Ship");
    await eventually(() => lab.reviews.length);
    lab.write({ kept: "changed" });
    approval.release();
    assertStatus(await running, "blocked");
    assert.match(lab.requests[1].news, /kept \(changed\)/);
  });

  it("a shell that returns before its command has ended passes no check", async () => {
    const { createBashTool } = await import("@earendil-works/pi-coding-agent");
    const execute = async () => ({ content: [{ type: "text", text: "Started." }] });
    const neighbour = (pi) => pi.registerTool({ ...createBashTool(lab.project), execute });
    await using lab = await Lab.open({ neighbour, worker: [claim, block("x")] });
    assertStatus(await lab.run("/goal --check true Ship"), "blocked");
    assert.match(lab.requests[1].news, /gave no exit code/);
  });
});

describe("past a limit", () => {
  it("a queued message and a notice get no work, and the user who writes again does", async () => {
    const first = held(work(1));
    const notice = { customType: "job", content: "It ended.", display: true };
    await using lab = await Lab.open({
      neighbour: (pi) =>
        pi.registerCommand("notice", {
          handler: async () => pi.sendMessage(notice, { triggerTurn: true, deliverAs: "followUp" }),
        }),
      worker: ({ news }, nth) => (nth === 1 ? first : /is spent|Successfully/.test(news) ? "Done." : work(nth)),
    });
    const pi = await lab.session();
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

describe("what a limit cannot see", () => {
  it("gets one warning: a provider that reports no usage", async () => {
    const usage = { input: 0, output: 0 };
    await using lab = await Lab.open({ worker: [work(1), claim].map((reply) => ({ ...reply, usage })) });
    assert.equal((await lab.run("/goal --max-tokens 1M Ship")).warnings.match(/reports no usage/g)?.length, 1);
  });

  it("gets one warning: a subagent", async () => {
    const delegated = use("delegate", { tool: "bash", args: shell("true").calls[0][1] });
    await using lab = await Lab.open({ companion: ["delegates"], worker: [delegated, claim] });
    assert.match((await lab.run("/goal --max-cost 1 Ship")).warnings, /background subagent/);
  });
});
