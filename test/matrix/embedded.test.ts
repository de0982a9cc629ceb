// An app that embeds pi disposes of its session, at each point at which a goal can be waiting.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Lab } from "../harness/lab.ts";
import { claim, hang, shell, wait } from "../harness/replies.ts";
import { runApp } from "../pi/app.ts";

describe("an app that embeds pi", () => {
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
