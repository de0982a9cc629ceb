// What src/pi/host assumes of pi beyond its extension API. Each of these fails if a release of pi changes that.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { describe, it } from "node:test";
import { promisify } from "node:util";
import { assertExit, Lab, REPO, writeFiles } from "../harness/lab.ts";
import { claim, hang, shell, wait, work } from "../harness/replies.ts";

describe("pi's process and session", { concurrency: 2 }, () => {
  for (const host of [undefined, "0.99.1"] as const)
    it(`are what the host modules take them for, on pi ${host ?? "1.10.0"}`, async () => {
      await using lab = await Lab.open({ host, settings: { goal: { maxTurns: 7 } } });
      const probe = lab.neighbour(
        `pi.on("session_start", async (_, ctx) => {
          appendNow(ctx, "probe", "A hidden note.", {});
          appendUsage(pi, ctx, { kind: "probe", provider: "p", model: "m", usage: { input: 1, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 1, cost: { total: 0 } } });
          await writeStdout(JSON.stringify({
            isCommandLine: isPiCommandLine(),
            writesToStderr: String(process.stdout.write).includes("rawStderrWrite"),
            model: modelRuntimeOf(ctx).getModel("local", "second").id,
            settings: settingsOf(pi, ctx).goal,
            entries: ctx.sessionManager.getEntries().slice(-2).map(({ type }) => type),
          }));
          await shutDown();
        });
        pi.on("session_shutdown", () => void console.error("shut down in order"));`,
        `import { appendNow, appendUsage, modelRuntimeOf, settingsOf } from "${REPO}/src/pi/host/internals.ts";
        import { isPiCommandLine, shutDown, writeStdout } from "${REPO}/src/pi/host/process.ts";`,
      );
      const { stdout, stderr } = await lab.pi([...probe, "-p", "hello"]);
      assert.deepEqual(JSON.parse(stdout), {
        ...{ isCommandLine: true, writesToStderr: true, model: "second", settings: { maxTurns: 7 } },
        entries: ["custom_message", "usage"],
      });
      assert.match(stderr, /shut down in order/);
    });

  it("leave no earlier receipt when pi itself rejects the run", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    await lab.print("/goal Ship");
    assertExit(await lab.print("/goal Ship", "--max-turns", "5"), 1);
    assert.equal(lab.receipt.status, null);
  });

  it("let a second process watch a running goal, and resume it only once the first is dead", async () => {
    await using lab = await Lab.open({ worker: [work(1), hang, claim] });
    const first = lab.rpc("--goal", "Ship");
    await lab.request(2);
    const { length } = lab.entries;
    assert.match((await lab.pi(["-c", "-p", "/goal status"])).stdout, /Status: active/);
    for (const command of ["resume", "pause", "--replace Other"]) {
      const run = await lab.pi(["-c", "-p", `/goal ${command}`]);
      assertExit(run, 2);
      assert.match(run.stderr, /Another pi process \(pid \d+\)/);
    }
    assert.equal(lab.entries.length, length);
    first.child.kill("SIGKILL");
    await first.child.outcome;
    assertExit(await lab.pi(["-c", "-p", "/goal resume"]), 0);
  });
});

async function runApp(lab, body: string): Promise<string> {
  const app = `import * as pi from "${REPO}/node_modules/@earendil-works/pi-coding-agent/dist/index.js";
    process.stdout.write = process.stdout.write.bind(process.stdout);
    process.on("SIGTERM", () => process.exit(9));
    const resourceLoader = new pi.DefaultResourceLoader({ cwd: process.cwd(), agentDir: pi.getAgentDir(), additionalExtensionPaths: ["${REPO}"] });
    await resourceLoader.reload();
    const { session } = await pi.createAgentSession({ resourceLoader, sessionManager: pi.SessionManager.inMemory() });
    await session.bindExtensions({});
    ${body}
    console.log("The app goes on.");`;
  writeFiles(lab.home, { "app.mjs": app });
  const options = { cwd: lab.project, env: lab.env, timeout: 60_000 };
  return (await promisify(execFile)(process.execPath, [join(lab.home, "app.mjs")], options)).stdout;
}

describe("an app that embeds pi", { concurrency: 2 }, () => {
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

  for (const [during, reply, event] of [
    ["a wait", wait(600), "agent_settled"],
    ["a response", hang, "turn_start"],
    ["a tool call", shell("sleep 600"), "tool_execution_start"],
    ["a check", claim, "tool_execution_start"],
  ])
    it(`gets its prompt back when it disposes of the session during ${during}`, async () => {
      await using lab = await Lab.open({ worker: [reply] });
      const body = `session.subscribe(({ type }) => type === "${event}" && setTimeout(() => session.dispose(), 300));
        await session.prompt("/goal --check 'sleep 600' Ship");`;
      assert.match(await runApp(lab, body), /The app goes on/);
    });
});
