// The oldest pi that is supported and can be installed, and one that is too old.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { LINES, SAMPLE } from "../../scripts/sample.ts";
import { assertExit, Lab } from "../harness/lab.ts";
import { claim, use, verdict, wait, work } from "../harness/replies.ts";

describe("pi 0.99.1", () => {
  it("runs a goal through its tests, a check and the audit", async () => {
    await using lab = await Lab.openRepository({
      host: "0.99.1",
      files: SAMPLE,
      worker: LINES,
      reviewer: [verdict(true)],
    });
    assertExit(await lab.print("/goal --tests --check 'grep -q accents test/slug.test.js' --audit Ship"), 0);
    assert.match(lab.requests[3].news, /Claim refused.*exited 1/s);
    const { tests, checks, audit } = lab.receipt;
    assert.deepEqual([tests.after.passed, checks[0].exitCode, audit.approved], [3, 0, true]);
  });

  it("takes a goal that the agent created through a compaction, a wait and a change of model", async () => {
    const bulky = (step) => work(step, "text ".repeat(300));
    const usageLimit = { fail: [429, "Usage limit reached. Try again in ~95 min."] };
    await using lab = await Lab.open({
      host: "0.99.1",
      model: { contextWindow: 50_000 },
      settings: { compaction: { keepRecentTokens: 100 } },
      worker: [
        use("create_goal", { objective: "Ship" }),
        bulky(1),
        { ...bulky(2), usage: { input: 49_000 } },
        wait(5),
        usageLimit,
        claim,
      ],
    });
    assertExit(await lab.print("set a goal", "--goal-fallback-model", "local/second"), 0);
    assert.match(lab.requests.find(({ followsSummary }) => followsSummary).transcript, /You have a goal/);
    assert.match(lab.requests[4].news, /The wait is over/);
    assert.equal(lab.receipt.model, "local/second");
  });
});

describe("pi 0.87.0", () => {
  it("gets one clear message", async () => {
    await using lab = await Lab.open({ host: "0.87.0" });
    const run = await lab.pi(["-p", "/goal Ship"]);
    assert.notEqual(run.code, 0);
    assert.equal(run.stderr.match(/needs pi 0\.99\.0 or later, and this is pi 0\.87\.0/g)?.length, 1, run.stderr);
    assert.equal(lab.requests.length, 0);
  });
});
