import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Lab } from "../harness/lab.ts";
import { claim, hang, work } from "../harness/replies.ts";
import { hasTmux } from "../harness/terminal.ts";

describe("the terminal", { skip: !hasTmux && "needs tmux" }, () => {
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

  it("completes options, gives a refused input back, and lists the session by its objective", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    const terminal = await lab.terminal();
    await terminal.waitUntilReady();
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
