import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Lab } from "../harness/lab.ts";
import { claim, hang, use, wait, work } from "../harness/replies.ts";
import { hasTmux } from "../harness/terminal.ts";

async function ready(lab, args = [], size = {}) {
  const terminal = await lab.terminal(args, size);
  // pi takes no input before it has listed its resources.
  await terminal.waitFor(/\[Extensions\]/);
  return terminal;
}

describe("the terminal", { concurrency: 2, skip: !hasTmux && "needs tmux" }, () => {
  it("runs --goal, pauses on Esc, resumes, and keeps continuations hidden", async () => {
    await using lab = await Lab.open({ worker: ["Step one is done.", hang, claim] });
    const terminal = await lab.terminal(["--goal", "Ship it"]);
    await lab.request(2);
    await terminal.waitFor(/Goal started[\s\S]*last: Step one is done\.[\s\S]*goal: active \(turn 1\)/);
    terminal.press("Escape");
    await terminal.waitFor(/Goal paused[\s\S]*\/goal resume[\s\S]*goal: paused/);
    terminal.enter("/goal resume");
    const screen = await terminal.waitFor(/Goal complete\. \/goal report/);
    assert.doesNotMatch(screen, /Continue the goal|You have a goal/);
  });

  it("fits wide characters and hostile text at any width, and expands a tool call", async () => {
    const checklist = [{ description: "漢字 🎉 ".repeat(30), acceptance_criteria: "shown" }];
    const objective = `解析器 🚀 \x1b[2J\x1b]0;x\x07${"é".repeat(300)}`;
    await using lab = await Lab.open({ worker: [use("create_goal", { objective, checklist }), claim, wait(600)] });
    const terminal = await ready(lab, [], { columns: 160, rows: 90 });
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

  it("fits the log to any width, colours the diff, and asks before a restore", async () => {
    await using lab = await Lab.open({ worker: [work("漢字", "new \x1b[2J line\n"), "A note 🎉 ".repeat(9), claim] });
    lab.commitAll();
    const terminal = await lab.terminal(["--goal", "Ship it"], { columns: 40, rows: 120 });
    await terminal.waitFor(/goal: complete/);
    await lab.request(4);
    terminal.enter("/goal log");
    await terminal.waitFor(/^ # .*what happened\n 0 .*start\n 1 .*1 file \+1 -0/m);
    terminal.enter("/goal diff");
    await terminal.waitFor(/\+new {2}line/);
    assert.match(terminal.read({ colours: true }), /m ?\+new/);
    terminal.enter("/goal restore 0");
    await terminal.waitFor(/Restore snapshot 0\?[\s\S]*Deletes work-漢字/);
    assert.ok(lab.read("work-漢字"));
    terminal.enter();
    await terminal.waitFor(/Files restored to snapshot 0/);
    assert.equal(lab.read("work-漢字"), undefined);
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

  it("completes options, gives a refused input back, and lists the session by its objective", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    const terminal = await ready(lab);
    terminal.write("/goal --max-c");
    await terminal.waitFor(/Limit on cost/);
    terminal.press("Tab");
    terminal.enter("lots Ship the zebra");
    await terminal.waitFor(/not "lots"[\s\S]*^\/goal --max-cost lots Ship the zebra/m);
    terminal.press("C-u");
    terminal.enter("/goal Ship the zebra");
    await terminal.waitFor(/shows the receipt/);
    await (await lab.terminal(["--resume"])).waitFor(/Goal: Ship the zebra/);
  });
});
