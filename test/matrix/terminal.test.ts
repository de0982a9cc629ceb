// The terminal UI at many widths, in a compaction and over restarts.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Lab } from "../harness/lab.ts";
import { claim, hang, use, wait, work } from "../harness/replies.ts";
import { hasTmux } from "../harness/terminal.ts";

describe("the terminal", { skip: !hasTmux && "needs tmux" }, () => {
  it("fits wide characters and hostile text at any width, and expands a tool call", async () => {
    const checklist = [{ description: "漢字 🎉 ".repeat(30), acceptance_criteria: "shown" }];
    const objective = `解析器 🚀 \x1b[2J\x1b]0;x\x07${"é".repeat(300)}`;
    await using lab = await Lab.open({ worker: [use("create_goal", { objective, checklist }), claim, wait(600)] });
    const terminal = await lab.terminal([], { columns: 160, rows: 90 });
    await terminal.waitUntilReady();
    terminal.enter("set a goal");
    await terminal.waitFor(/Claim refused[\s\S]*□{10} 0\/1[\s\S]*goal: waiting until/);
    terminal.enter("/goal status");
    await terminal.waitFor(/Tokens/);
    for (const columns of [80, 40, 20]) {
      terminal.resize(columns, 90);
      await terminal.waitFor(new RegExp(`^─{${columns}}\\n[\\s\\S]*goal: waiting`, "m"));
    }
    terminal.resize(100, 200);
    terminal.press("C-o");
    await terminal.waitFor(/"seconds": 600/);
  });

  it("pauses on Esc during a compaction", async () => {
    const bulky = (step) => work(step, "text ".repeat(300));
    await using lab = await Lab.open({
      model: { contextWindow: 50_000 },
      settings: { compaction: { keepRecentTokens: 100 } },
      worker: [bulky(1), { ...bulky(2), usage: { input: 49_000 } }],
      summariser: [hang],
    });
    const terminal = await lab.terminal(["--goal", "Ship it"]);
    await terminal.waitFor(/ompacting/);
    terminal.press("Escape");
    await terminal.waitFor(/goal: paused/);
    assert.equal(lab.requests.length, 2);
  });

  it("offers once to resume a goal that was cut off", async () => {
    await using lab = await Lab.open({ worker: [work(1), hang, hang] });
    await lab.terminal(["--goal", "Ship it"]);
    await lab.request(2);
    let terminal = await lab.terminal(["--continue"]);
    await terminal.waitFor(/Resume this goal\?/);
    terminal.enter();
    await lab.request(3);
    terminal = await lab.terminal(["--continue"]);
    await terminal.waitFor(/Resume this goal\?/);
    terminal.press("Escape");
    await terminal.waitFor(/not resumed on reopening/);
    terminal = await lab.terminal(["--continue"]);
    await terminal.waitFor(/goal: paused/);
    terminal.enter("/goal status");
    assert.doesNotMatch(await terminal.waitFor(/Objective/), /Resume this goal\?/);
  });
});
