import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertExit, assertStatus, Lab, REPO } from "../harness/lab.ts";
import { block, claim, hang, held, together, use, work } from "../harness/replies.ts";

const create = (more = {}) => use("create_goal", { objective: "Ship", ...more });
const checklist = ["Parse", "Print"].map((description) => ({ description, acceptance_criteria: "its test passes" }));
const tick = (id, evidence = `${id} passed`) => use("check_goal", { completed_items: [{ id, evidence }] });
const resume = use("update_goal", { status: "active" });

describe("the agent's tools", () => {
  it("add under 2,600 characters to a session with no goal, and store nothing", async () => {
    const sizes = [];
    for (const extensions of [[], [REPO]]) {
      await using lab = await Lab.open({ extensions });
      assertExit(await lab.pi(["-p", "hi"]), 0);
      sizes.push(lab.requests[0].pieces.join("").length);
      assert.deepEqual(
        lab.entries.filter(({ customType }) => customType),
        [],
      );
    }
    assert.ok(sizes[1] - sizes[0] < 2600, `${sizes[1] - sizes[0]} characters`);
  });

  it("keep a checklist, which must be whole before a claim", async () => {
    const reopen = use("check_goal", { reopened_item_ids: ["ITEM-1"] });
    await using lab = await Lab.open({
      worker: [
        ...[create({ checklist }), tick("item-1"), "Half.", tick("item-9"), tick("item-2", " "), tick("item-2")],
        ...[reopen, claim, together(tick("item-1", "again"), claim)],
      ],
    });
    assertStatus(await lab.run("set a goal"), "complete");
    assert.match(lab.requests[3].news, /Next: item-2, Print/);
    for (const nth of [4, 5]) assert.match(lab.requests[nth].news, /Nothing changed/);
    assert.match(lab.requests[8].news, /Claim refused\. Checklist items are open:\n- \[ \] item-1/);
    assert.deepEqual(
      lab.receipt.checklist.map(({ evidence }) => evidence),
      ["again", "item-2 passed"],
    );
  });

  it("take null, empty and zero for absent, and refuse a tiny budget", async () => {
    const blanks = { checklist: null, check: "", token_budget: 0, replace_existing: null };
    const done = use("update_goal", { status: "Complete", evidence: "seen", reason: null, seconds: 0 });
    await using lab = await Lab.open({
      worker: [create({ token_budget: 999 }), create(blanks), use("get_goal"), done, done],
    });
    assertStatus(await lab.run("set a goal"), "complete");
    assert.match(lab.requests[1].news, /at least 1000/);
    assert.match(lab.requests[3].news, /Gates: none\n.*\nTokens: \d+, no limit/);
    assert.match(lab.requests[4].news, /complete\. Usage: 2 turns · 220 tokens/);
    assert.match(lab.requests[5].news, /already complete/);
  });

  it("cannot raise a limit of the user's with token_budget", async () => {
    await using lab = await Lab.open({ worker: [create({ token_budget: 9e6 }), claim] });
    await lab.run("set a goal", "--goal-max-tokens", "5k");
    assert.match(lab.requests[1].news, /stops at 5k tokens/);
  });

  it("create no goal unasked: not for an extension, and not after the last one ends", async () => {
    await using lab = await Lab.open({ companion: [], worker: [create(), "No.", create(), claim, create()] });
    const pi = await lab.session();
    await pi.type("/pose set a goal");
    assert.match((await lab.request(2)).news, /only in answer to a new request from the user/);
    await pi.idle();
    await pi.type("set a goal");
    await pi.reach("complete");
    assert.match(lab.requests[5].news, /only in answer to a new request from the user/);
  });

  it("resume a blocked goal only after the user speaks, and never one at its limit", async () => {
    await using lab = await Lab.open({
      worker: [block("no key"), resume, "Stuck.", resume, work(1), "Out of turns.", resume],
    });
    const pi = await lab.session();
    await pi.type("/goal --max-turns 4 Ship");
    await pi.reach("blocked");
    assert.match(lab.requests[2].news, /only in answer to a new request/);
    await pi.type("the key is in .env, go on");
    await pi.reach("budgetLimited");
    await pi.type("go on");
    assert.match((await lab.request(8)).news, /only the user's \/goal resume/);
  });

  it("ask the user with --goal-confirm, and show the check", async () => {
    const proposal = create({ check: "make test", checklist });
    await using lab = await Lab.open({ worker: [proposal, "As you wish.", proposal, hang] });
    const pi = await lab.session("--goal-confirm");
    pi.answers.push({ confirmed: false });
    await pi.type("set a goal");
    assert.match((await lab.request(2)).news, /declined/);
    await pi.idle();
    await pi.type("do set it");
    await pi.reach("active");
    assert.match(pi.shown("confirm")[1].message, /Ship[\s\S]*Parse[\s\S]*check: make test/);
  });

  it("always ask before replacing a goal, and name the gates that would go", async () => {
    await using lab = await Lab.open({ worker: [block("x"), "Stuck.", create({ replace_existing: true })] });
    const pi = await lab.session();
    await pi.type("/goal --check false Hard");
    await pi.reach("blocked");
    pi.answers.push({ confirmed: false });
    await pi.type("any ideas?");
    await lab.request(4);
    assert.match(pi.shown("confirm")[0].message, /Drops: Hard\n.*check: false/);
    assert.match(await pi.type("/goal"), /Objective: Hard/);
  });

  for (const command of ["/make-goal", "/create-goal"])
    it(`draft a goal for ${command}, replacing the last without a question`, async () => {
      await using lab = await Lab.open({ worker: [block("x"), "Stuck.", create({ check: "true" }), "Hmm.", claim] });
      await lab.run("/goal Old");
      assertStatus(await lab.run(`${command} speed up the build`, "--continue"), "complete");
      assert.match(lab.requests[2].news, /# Write a goal[\s\S]*speed up the build$/);
      assert.deepEqual(lab.receipt.checks, [{ command: "true", exitCode: 0 }]);
    });

  it("do not let an older /make-goal replace a newer goal", async () => {
    const busy = held({ say: "Busy." });
    await using lab = await Lab.open({ worker: [busy, create(), hang] });
    const pi = await lab.session();
    await pi.type("hello");
    await lab.request(1);
    await pi.type("/make-goal something easy");
    await pi.type("/goal --check false Hard");
    busy.release();
    assert.match((await lab.request(3)).news, /only in answer to a new request/);
  });

  it("give way to the text markers when they are hidden", async () => {
    const cutOff = { say: "Seen.\n[GOAL COMPLETE]", isCutOff: true };
    await using lab = await Lab.open({
      worker: [
        "[GOAL COMPLETE]\nis what I will say.",
        "[GOAL COMPLETE]",
        work(1),
        cutOff,
        "I saw it.\r\n[GOAL COMPLETE]\r\n",
      ],
    });
    assertStatus(await lab.run("/goal Ship", "--tools", "write"), "complete");
    assert.match(lab.requests[0].news, /exactly \[GOAL COMPLETE\]/);
    assert.doesNotMatch(lab.requests[0].news, /update_goal/);
    assert.match(lab.requests[2].news, /refused: the reply has no evidence/);
    assert.deepEqual([lab.requests.length, lab.receipt.evidence], [5, "I saw it."]);
  });

  it("block by marker", async () => {
    await using lab = await Lab.open({ worker: ["[GOAL BLOCKED: no network]"] });
    assertStatus(await lab.run("/goal Ship"), "blocked");
    assert.deepEqual([lab.requests.length, lab.receipt.reason], [1, "no network"]);
  });
});
