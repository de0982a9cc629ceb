import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertExit, Lab } from "../harness/lab.ts";
import { block, claim, hang, shell, use, work } from "../harness/replies.ts";

describe("gate and limit flags", () => {
  it("join a goal that an earlier process queued", async () => {
    await using lab = await Lab.open({
      files: { ok: "" },
      worker: [block("x"), "Stuck.", claim, "Done.", shell("rm ok"), claim, work(1), claim],
    });
    await lab.run("/goal One", "/goal --next Two");
    assertExit(await lab.print("/goal resume", "--continue", "--goal-check", "test -f ok", "--goal-max-turns", "4"), 4);
    assert.deepEqual([lab.receipt.objective, lab.receipt.checks[0].exitCode], ["Two", 1]);
  });

  it("join a goal that the agent resumes", async () => {
    await using lab = await Lab.open({
      worker: [block("x"), "Stuck.", use("update_goal", { status: "active" }), claim, block("y")],
    });
    await lab.run("/goal Ship");
    assertExit(await lab.print("go on", "--continue", "--goal-check", "false"), 3);
    assert.match(lab.requests[4].news, /Claim refused/);
  });

  it("do not override the user's own limit after a reload", async () => {
    await using lab = await Lab.open({ companion: [], worker: [block("x"), "Stuck.", hang] });
    const pi = await lab.session("--goal-max-cost", "100");
    await pi.type("/goal --max-cost 2 Ship");
    await pi.reach("blocked");
    await pi.type("/reload-now");
    await pi.type("/goal resume");
    assert.match(pi.footer, /active.*\/\$2\.00/);
  });

  it("yield to an option typed before the resume", async () => {
    await using lab = await Lab.open({ worker: [block("x"), "Stuck.", claim] });
    await lab.run("/goal Ship");
    const run = await lab.print(
      "/goal --max-turns 10",
      "/goal resume",
      "-c",
      "--goal-max-turns",
      "4",
      "--goal-check",
      "true",
    );
    assert.match(run.stderr, /Goal resumed\nGates: check: true\nLimits: 10 turns/);
  });

  it("keep the digests of the process's start after a reload", async () => {
    await using lab = await Lab.open({
      companion: [],
      files: { kept: "" },
      worker: [shell("echo x > kept"), block("x"), "Stuck.", claim, hang],
    });
    const pi = await lab.session("--goal-protect", "kept", "--goal", "One");
    await pi.reach("blocked");
    await pi.type("/reload-now");
    await pi.type("/goal --replace Two");
    assert.match((await lab.request(5)).news, /kept \(changed\)/);
  });
});
