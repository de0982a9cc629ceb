import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { mockClock } from "../harness/clock.ts";
import { assertExit, assertStatus, Lab, REPO, writeFiles } from "../harness/lab.ts";
import { block, claim, hang, use, verdict, wait, work } from "../harness/replies.ts";

const custom = (id, parentId, customType, data) =>
  `${JSON.stringify({ type: "custom", id, parentId, timestamp: new Date().toISOString(), customType, data })}\n`;

async function afterChat(lab, customType, ...stored) {
  await lab.run("hi");
  for (const [index, data] of stored.entries())
    appendFileSync(lab.sessionFile, custom(`added-${index}`, lab.entries.at(-1).id, customType, data));
}

describe("the branch is the state", () => {
  it("after kill -9: paused, exact, told to the model, and resumed only by the user", async () => {
    await using lab = await Lab.open({
      worker: [work(1), "One.", hang, use("update_goal", { status: "active" }), "No.", claim],
    });
    const pi = lab.rpc();
    await pi.type("/goal --check true Ship");
    await lab.request(3);
    pi.child.kill("SIGKILL");
    await pi.child.outcome;
    assertExit(await lab.print("carry on", "--continue"), 0);
    assert.match(lab.requests[3].news, /is paused/);
    assert.match(lab.requests[4].news, /only the user's \/goal resume/);
    assert.deepEqual([lab.receipt.status, lab.receipt.turns, lab.receipt.tokens], ["paused", 2, 220]);
    assertStatus(await lab.goal("resume"), "complete");
    assert.deepEqual([lab.receipt.turns, lab.receipt.checks], [4, [{ command: "true", exitCode: 0 }]]);
  });

  it("after /reload in a wait: paused, with no timer left", async () => {
    using clock = mockClock();
    await using lab = await Lab.open({ companion: [], worker: [wait(5), claim] });
    const pi = await lab.session("--goal", "Ship");
    await pi.reach("waiting");
    await pi.type("/reload-now");
    await pi.reach("paused");
    clock.skip(6000);
    await pi.idle();
    assert.equal(lab.requests.length, 1);
    await pi.type("/goal resume");
    await pi.reach("complete");
  });

  it("after a /tree move: the goal as it was there", async () => {
    await using lab = await Lab.open({
      companion: [],
      newPrefixes: 1,
      worker: ["Hi.", work(1), "One.", claim, "Done.", claim],
    });
    const pi = await lab.session();
    await pi.type("hi");
    await pi.idle();
    await pi.type("/goal Ship");
    await pi.reach("complete");
    const replies = lab.entries.filter(({ message }) => message?.role === "assistant");
    await pi.type(`/go-to ${replies[0].id}`);
    assert.equal(pi.footer, undefined);
    await pi.type(`/go-to ${replies[4].id}`);
    assert.match(pi.footer, /^goal: complete \(turn 4\)/);
    await pi.type(`/go-to ${replies[2].id}`);
    assert.match(pi.footer, /^goal: paused \(turn 2\)/);
    await pi.type("/goal resume");
    await pi.reach("complete");
  });

  it("in a fork: paused, with its gates, and not carried on", async () => {
    await using lab = await Lab.open({ worker: [work(1), hang, claim] });
    const pi = await lab.session();
    await pi.type("/goal --check false Ship");
    await lab.request(2);
    assertExit(await lab.print("a small errand", "--fork", lab.sessionFile), 0);
    assert.match(lab.requests[2].news, /Ship.* is paused/);
    assert.match(lab.requests[3].news, /Nothing changed/);
    assert.deepEqual([lab.receipt.status, lab.receipt.turns, lab.receipt.checks[0].command], ["paused", 1, "false"]);
  });

  for (const [data, warning] of [
    [{ v: 99, type: "configure" }, /newer pi-goalpost/],
    [{ v: 1, type: "configure", gates: { sign: true }, limits: {} }, /unreadable/],
    [null, /unreadable/],
  ])
    it(`with the entry ${JSON.stringify(data)}: one warning, and a goal that cannot go on without it`, async () => {
      await using lab = await Lab.open({ worker: [block("x"), "Stuck.", claim] });
      await lab.run("/goal Ship");
      appendFileSync(lab.sessionFile, custom("odd", lab.entries.at(-1).id, "goalpost", data));
      const run = await lab.run("/goal resume", "--continue");
      assert.match(run.warnings, warning);
      // The second line is the refusal.
      assert.deepEqual([run.warnings.split("\n").length, lab.requests.length], [2, 2]);
      assert.equal(lab.receipt.status, "paused");
      assertStatus(await lab.run("/goal --replace Ship", "--continue"), "complete");
    });

  it("with an unreadable entry, whatever readable ones follow it", async () => {
    await using lab = await Lab.open({ worker: [block("x"), "Stuck.", claim] });
    await lab.run("/goal Ship");
    const unknownGate = { v: 1, type: "configure", gates: { sign: true }, limits: {} };
    const resume = { v: 1, type: "resume", by: "user", limits: {} };
    appendFileSync(lab.sessionFile, custom("odd", lab.entries.at(-1).id, "goalpost", unknownGate));
    appendFileSync(lab.sessionFile, custom("sound", "odd", "goalpost", resume));
    const run = await lab.run("/goal resume", "--continue");
    assert.equal(lab.requests.length, 2);
    assert.match(run.warnings, /unreadable/);
    assert.equal(lab.receipt.status, "paused");
  });

  // Each released format keeps a file here, made by that release. These are never regenerated.
  it("in a session of format 1, which opens whole and runs on through its queue", async () => {
    await using lab = await Lab.open({
      files: { "test/a.txt": "a\n" },
      worker: [claim, "Done.", claim],
      reviewer: [verdict(true)],
    });
    const stored = readFileSync(join(REPO, "test/fixtures/format-1.jsonl"), "utf8");
    writeFiles(lab.root, { "sessions/1.jsonl": stored.replace('"/project"', JSON.stringify(lab.project)) });
    const { notices, warnings } = await lab.run("/goal status", "--session", lab.sessionFile);
    assert.equal(warnings, "");
    assert.match(notices, /Turns: 6 of 50[\s\S]*of \$5\.00[\s\S]*Last note: The printer remains\.\nQueue: 1 goal/);
    assert.partialDeepStrictEqual(lab.receipt, {
      ...{ objective: "Second, 改", status: "paused", turns: 6, tokens: 49_890, costUsd: 0.1005 },
      checks: [{ command: "true" }],
      protected: { globs: ["test"], files: 1 },
    });
    assertStatus(await lab.run("/goal resume", "--session", lab.sessionFile), "complete");
    assert.match(lab.reviews[0].transcript, /Second, 改/);
    assert.equal(lab.receipt.objective, "Third");
  });

  it("in a session of format 2, which opens whole without its store, and goes on once its baselines are retaken", async () => {
    const tick = use("check_goal", { completed_items: [{ id: "item-2", evidence: "seen" }] });
    await using lab = await Lab.open({
      files: {
        score: "150\n",
        "PLAN.md": "- [x] Lower it\n- [ ] Keep it low\n",
        "test/run.sh": "echo 1..1; echo ok 1 - runs\n",
        kept: "",
      },
      worker: [tick, claim, block("x"), "Stuck.", claim, "Done.", claim],
    });
    lab.commitAll();
    const stored = readFileSync(join(REPO, "test/fixtures/format-2.jsonl"), "utf8");
    writeFiles(lab.root, { "sessions/2.jsonl": stored.replaceAll('"/project"', JSON.stringify(lab.project)) });
    const goal = (line) => lab.run(`/goal ${line}`, "--session", lab.sessionFile);
    assert.match(
      (await goal("log")).notices,
      /^1 .*✓ item-1 Lower it · tests 1\/1 · checks 1\/1 · 150$[\s\S]*restored snapshot 1/m,
    );
    assert.partialDeepStrictEqual(lab.receipt, {
      ...{ objective: "Lower the score, 改", status: "blocked", turns: 9, tokens: 990, costUsd: 0.0027 },
      checklist: [{ evidence: "it is 150" }, { evidence: null }],
      tests: { before: { passed: 1 } },
      metric: { baseline: 200, best: 150, target: 160 },
      plan: { path: "PLAN.md" },
      protected: { files: 1 },
    });
    assertStatus(await goal("resume"), "blocked");
    assert.match(lab.requests[2].news, /Claim refused.*\/goal --tests/s);
    assertStatus(await goal("resume --tests --minimize 'cat score' --audit none"), "complete");
    assert.equal(lab.receipt.objective, "Second");
  });

  it("in a session of format 4, which opens whole with its default gate and the approval that it awaits", async () => {
    await using lab = await Lab.open();
    const stored = readFileSync(join(REPO, "test/fixtures/format-4.jsonl"), "utf8");
    writeFiles(lab.root, { "sessions/4.jsonl": stored.replaceAll('"/project"', JSON.stringify(lab.project)) });
    const { notices, warnings } = await lab.run("/goal status", "--session", lab.sessionFile);
    assert.doesNotMatch(warnings, /unreadable/);
    assert.match(notices, /npm test, no worse than at the start/);
    assert.match(notices, /--no-tests turns this off; --tests is stricter/);
    assert.partialDeepStrictEqual(lab.receipt, {
      ...{ objective: "Change the word, 改", status: "blocked", awaitingApproval: true, turns: 4, tokens: 440 },
      tests: { before: { passed: 1 }, changed: [{ kind: "failing", reason: "The word changes.", approved: false }] },
    });
  });

  it("in a session of format 3, which opens whole with its commits and the approval that it awaits", async () => {
    await using lab = await Lab.open();
    lab.commitAll();
    const stored = readFileSync(join(REPO, "test/fixtures/format-3.jsonl"), "utf8");
    writeFiles(lab.root, { "sessions/3.jsonl": stored.replaceAll('"/worktree"', JSON.stringify(lab.project)) });
    const { notices, warnings } = await lab.run("/goal log", "--session", lab.sessionFile);
    assert.doesNotMatch(warnings, /unreadable/);
    assert.match(notices, /the set-up ran[\s\S]*waiting up to 1m for `true`[\s\S]*declared changed tests: pins/);
    assert.partialDeepStrictEqual(lab.receipt, {
      ...{ objective: "Change the words, 改", status: "blocked", awaitingApproval: true, turns: 8, tokens: 880 },
      setup: "true",
      tests: {
        shownBy: [{ name: "pins" }, { name: "adds" }],
        changed: [{ name: "pins", kind: "rewritten", reason: "The word changes.", approved: false }],
      },
      branch: { name: "words", commits: [{ subject: "Add a word" }, { subject: "Replace a word" }] },
    });
  });

  const old = { objective: "Old", status: "active" };
  const codex = { version: 1, kind: "set", goal: { ...old, usage: { tokensUsed: 5 } } };
  for (const [customType, stored, expected] of [
    [
      "goal-state",
      [
        { ...old, objective: "Older" },
        { ...old, turnsUsed: 7 },
      ],
      ["paused", 7, 0],
    ],
    ["goal-state", [{ ...old, status: "complete", turnsUsed: 1 }], ["complete", 1, 0]],
    ["goal-state", [old, null], [null, 0, 0]],
    ["goal-state", [{ goal: { text: "Old", status: "active", iteration: 4, tokensUsed: 70 } }], ["paused", 4, 70]],
    ["goal-state", [{ goal: { text: "Old" } }, { goal: null }], [null, 0, 0]],
    ["pi-codex-goal", [codex, { version: 1, kind: "usage", usage: { tokensUsed: 80 } }], ["paused", 0, 80]],
    ["pi-codex-goal", [codex, { version: 1, kind: "clear" }], [null, 0, 0]],
    [
      "goal",
      [{ version: 2, action: "set", goal: { ...old, tokensUsed: 900, timeUsedSeconds: 5 } }],
      ["paused", 0, 900],
    ],
    [
      "goal",
      [
        { version: 2, goal: old },
        { version: 2, action: "clear", goal: null },
      ],
      [null, 0, 0],
    ],
  ])
    it(`from another extension's ${JSON.stringify(stored.at(-1))}`, async () => {
      await using lab = await Lab.open({ worker: ["Hi.", claim] });
      await afterChat(lab, customType, ...stored);
      await lab.run("/goal status", "--continue");
      assert.deepEqual([lab.receipt.status, lab.receipt.turns, lab.receipt.tokens], expected);
      if (expected[0] !== "paused") return;
      assertStatus(await lab.run("--continue", "/goal resume"), "complete");
      assert.match(lab.requests[1].news, /<objective>\nOld\n/);
    });
});
