import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertStatus, Lab } from "../harness/lab.ts";
import { claim, hang, held, use, work } from "../harness/replies.ts";

const small = { model: { contextWindow: 50_000 }, settings: { compaction: { keepRecentTokens: 100 } } };
const bulky = (step) => work(step, "text ".repeat(300));
const full = (reply) => ({ ...reply, usage: { input: 49_000 } });
const overflow = { fail: [400, "This model's maximum context length is 50000 tokens: context_length_exceeded"] };

function assertBriefed(lab) {
  const first = lab.requests.find(({ followsSummary }) => followsSummary);
  assert.equal(first.transcript.match(/You have a goal[\s\S]*?<objective>\nShip\n/g)?.length, 1);
}

describe("the brief is in the first request after a compaction", () => {
  for (const [when, trigger] of [
    ["between two turns", full(bulky(3))],
    ["at the end of a run", full({ say: "Half." })],
    ["on overflow", overflow],
  ])
    it(when, async () => {
      await using lab = await Lab.open({ ...small, worker: [bulky(1), bulky(2), trigger, bulky(4), claim] });
      assertStatus(await lab.run("/goal Ship"), "complete");
      assertBriefed(lab);
      const billed = lab.entries.map((entry) => entry.message?.usage ?? entry.usage).filter(Boolean);
      assert.equal(
        lab.receipt.tokens,
        billed.reduce((sum, { input, output }) => sum + input + output, 0),
      );
    });

  it("by hand, and the goal goes on", async () => {
    await using lab = await Lab.open({ ...small, worker: [bulky(1), bulky(2), hang, claim] });
    const pi = await lab.session();
    await pi.type("/goal Ship");
    await lab.request(3);
    await pi.agent.compact();
    await pi.reach("complete");
    assertBriefed(lab);
  });

  it("by hand after Esc, and the goal stays paused until it is resumed", async () => {
    await using lab = await Lab.open({ ...small, worker: [bulky(1), bulky(2), hang, claim] });
    const pi = await lab.session();
    await pi.type("/goal Ship");
    await lab.request(3);
    await pi.agent.abort();
    await pi.reach("paused");
    await pi.agent.compact();
    await pi.idle();
    assert.equal(lab.requests.length, 3);
    await pi.type("/goal resume");
    await pi.reach("complete");
    assertBriefed(lab);
  });

  it("with a steering message waiting too", async () => {
    const last = held(full(bulky(3)));
    await using lab = await Lab.open({ ...small, worker: [bulky(1), bulky(2), last, claim] });
    const pi = await lab.session();
    await pi.type("/goal Ship");
    await lab.request(3);
    await pi.type("a hint", { streamingBehavior: "steer" });
    last.release();
    await pi.reach("complete");
    assertBriefed(lab);
  });

  it("when pi was shut down in the middle of one, and only the user resumes", async () => {
    const worker = [bulky(1), full(bulky(2)), use("update_goal", { status: "active" }), "No.", claim];
    await using lab = await Lab.open({ ...small, worker, summariser: [hang] });
    const pi = await lab.session("--goal", "Ship");
    await eventually(() => lab.summaries.length);
    await pi.close();
    await lab.run("go on", "--continue");
    assert.match(lab.requests[3].news, /only the user's \/goal resume/);
    assertStatus(await lab.run("/goal resume", "--continue"), "complete");
    assert.match(lab.requests[4].news, /You have a goal/);
  });

  it("unless it fails, which stops the goal with the cause", async () => {
    const summariser = () => ({ fail: [400, "no summaries today"] });
    await using lab = await Lab.open({ ...small, summariser, worker: [bulky(1), bulky(2), overflow] });
    assertStatus(await lab.run("/goal Ship"), "paused");
    assert.match(lab.receipt.reason, /no summaries today/);
  });
});
