// The rarer ways to start and to end a headless pi process.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertExit, Lab } from "../harness/lab.ts";
import { claim, hang, wait, work } from "../harness/replies.ts";

describe("a headless run", () => {
  for (const args of [
    ["--goal", "Explain it", "-p"],
    ["--goal", "Explain it"],
  ])
    it(`sends piped input with the first request of ${args.join(" ")}`, async () => {
      await using lab = await Lab.open({ worker: ["Reading.", claim] });
      assertExit(await lab.pi(args, "a stack trace\n"), 0);
      assert.match(lab.requests[0].news, /a stack trace/);
      assert.match(lab.requests[0].news, /<objective>\nExplain it\n<\/objective>/);
      assert.equal(lab.requests.length, 3);
    });

  for (const args of [
    ["--goal", "Ship", "-p", "mind the gap"],
    ["--goal", "Ship", "-p", "--goal-confirm", "mind the gap"],
    ["-p", "@notes.txt", "/goal Ship"],
  ])
    it(`loses nothing of ${args.join(" ")}`, async () => {
      await using lab = await Lab.open({ worker: [claim], files: { "notes.txt": "mind the gap" } });
      assertExit(await lab.pi(args), 0);
      assert.match(lab.requests[0].news, /mind the gap/);
      assert.match(lab.requests[0].news, /<objective>\nShip\n/);
    });

  for (const [status, reply] of [
    ["active", hang],
    ["waiting", wait(600)],
  ] as const)
    it(`exits 1 when another extension exits 0 while the goal is ${status}`, async () => {
      await using lab = await Lab.open({ companion: [`exits-when-${status}`], worker: [reply] });
      assertExit(await lab.print("/goal Ship"), 1);
      assert.equal(lab.receipt.status, status);
    });

  it("does not print an earlier goal's summary for one that got no reply", async () => {
    await using lab = await Lab.open({ worker: [claim, "All is well.", { fail: [503, "overloaded"] }] });
    await lab.run("/goal One");
    const run = await lab.print("/goal --max-time 1s Two", "--continue");
    assert.deepEqual([run.code, run.stdout], [4, ""]);
  });

  it("goes on when nobody reads its progress", async () => {
    await using lab = await Lab.open({ worker: [work(1), work(2), claim] });
    const child = lab.start(["--goal", "Ship", "--goal-audit", "off", "-p", ""]);
    child.stdin.end();
    child.stderr.destroy();
    assertExit(await child.outcome, 0);
    assert.equal(lab.requests.length, 4);
  });

  it("keeps pi's code for an error in a later prompt", async () => {
    await using lab = await Lab.open({ worker: [claim, "Done.", { fail: [401, "bad key"] }] });
    assertExit(await lab.pi(["-p", "/goal Ship", "and now this"]), 1);
  });

  it("exits 0 when only the closing summary fails", async () => {
    await using lab = await Lab.open({ worker: [claim, { fail: [500, "oops"] }] });
    assertExit(await lab.print("/goal Ship"), 0);
  });

  it("a summary that is cut off leaves the exit code 0", async () => {
    await using lab = await Lab.open({ worker: [claim, { say: "All d", isCutOff: true }] });
    assertExit(await lab.print("/goal Ship"), 0);
  });
});
