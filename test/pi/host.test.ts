// What src/pi/host assumes of pi beyond its extension API. Each of these fails if a release of pi changes that.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertExit, assertStatus, Lab, REPO } from "../harness/lab.ts";
import { claim, hang, work } from "../harness/replies.ts";
import { runApp } from "./app.ts";

describe("pi's process and session", () => {
  it("are what the host modules take them for", async () => {
    await using lab = await Lab.open();
    const probe = lab.neighbour(
      `pi.on("session_start", async (_, ctx) => {
          appendNow(ctx, "probe", "A hidden note.", {});
          appendUsage(pi, ctx, { kind: "probe", provider: "p", model: "m", usage: { input: 1, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 1, cost: { total: 0 } } });
          await writeStdout(JSON.stringify({
            isCommandLine: isPiCommandLine(),
            writesToStderr: String(process.stdout.write).includes("rawStderrWrite"),
            model: getModelRuntime(ctx).getModel("local", "second").id,
            entries: ctx.sessionManager.getEntries().slice(-2).map(({ type }) => type),
          }));
          await shutDown();
        });
        pi.on("session_shutdown", () => void console.error("shut down in order"));`,
      `import { appendNow, appendUsage, getModelRuntime } from "${REPO}/src/pi/host/internals.ts";
        import { isPiCommandLine, shutDown, writeStdout } from "${REPO}/src/pi/host/process.ts";`,
    );
    const { stdout, stderr } = await lab.pi([...probe, "-p", "hello"]);
    assert.deepEqual(JSON.parse(stdout), {
      isCommandLine: true,
      writesToStderr: true,
      model: "second",
      entries: ["custom_message", "usage"],
    });
    assert.match(stderr, /shut down in order/);
  });

  it("leave no earlier receipt when pi itself rejects the run", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    await lab.run("/goal Ship");
    assertExit(await lab.print("/goal Ship", "--max-turns", "5"), 1);
    assert.equal(lab.receipt.status, null);
  });

  it("let a second process watch a running goal, and resume it only once the first is dead", async () => {
    await using lab = await Lab.open({ worker: [work(1), hang, claim] });
    const first = lab.rpc("--goal", "Ship");
    await lab.request(2);
    const { length } = lab.entries;
    assert.match((await lab.goal("status")).notices, /Status: active/);
    for (const command of ["resume", "pause", "--replace Other"])
      assert.match((await lab.goal(command)).warnings, /Another pi process \(pid \d+\)/);
    assert.equal(lab.entries.length, length);
    first.child.kill("SIGKILL");
    await first.child.outcome;
    assertStatus(await lab.goal("resume"), "complete");
  });
});

describe("an app that embeds pi", () => {
  it("is neither signalled nor given an exit code", async () => {
    await using lab = await Lab.open({ worker: () => "Hmm." });
    const prompts =
      'for (const text of ["/goal status", "/goal --nonesuch", "/goal Ship"]) await session.prompt(text);';
    assert.match(await runApp(lab, prompts), /The app goes on/);
  });

  it("is spared pi's copy of the session at the end of each run, until it has a goal", async () => {
    await using lab = await Lab.open({ worker: ["Hello.", claim] });
    const body = `for (const text of ["Hello", "/goal status"]) {
      await session.prompt(text);
      console.log(session.hasExtensionHandlers("agent_before_settle"));
    }`;
    assert.match(await runApp(lab, body), /^false\ntrue\n/);
  });
});
