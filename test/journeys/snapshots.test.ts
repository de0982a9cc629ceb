import assert from "node:assert/strict";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertExit, assertStatus, Lab, writeFiles } from "../harness/lab.ts";
import { block, claim, hang, held, runGates, shell, together, use, verdict, work } from "../harness/replies.ts";

describe("reading and undoing a run", () => {
  it("has a log, diffs that git applies, and a restore that can be undone", async () => {
    await using lab = await Lab.openRepository({
      files: { notes: "one\n" },
      worker: [work(1), "First step.", shell("echo two > notes; rm draft"), claim, block("the check fails"), "Stuck."],
    });
    lab.write({ draft: "mine\n" });
    assertStatus(await lab.run("/goal --check false Ship"), "blocked");
    assert.match(
      (await lab.goal("log")).notices,
      /^#.*\n0 .*start\n1 .* 2 .*1 file \+1 -0 +First step\.\n2 .*2 files \+1 -2 +checks 0\/1\n .*claim refused: .*\n .*blocked: the check fails\nWorked on by local\/scripted\.$/,
    );
    const filesIn = async (range) => (await lab.goal(`diff ${range}`)).notices.match(/(?<=^diff --git a\/)\S+/gm);
    assert.deepEqual([await filesIn("1"), await filesIn("1..2")], [["work-1"], ["draft", "notes"]]);
    await lab.shell('pi -c -p "/goal diff" > all.patch && git apply --check --reverse all.patch && rm all.patch');

    assert.match((await lab.goal("restore 0")).cards, /Undo: \/goal restore 2/);
    assert.deepEqual(
      ["notes", "draft", "work-1"].map((name) => lab.read(name)),
      ["one\n", "mine\n", undefined],
    );
    await lab.goal("restore 2");
    assert.deepEqual(
      ["notes", "draft", "work-1"].map((name) => lab.read(name)),
      ["two\n", undefined, "done\n"],
    );
    const missing = await lab.goal("restore 9");
    assert.match(missing.warnings, /There is no snapshot 9\. They run from 0 to 4\.$/);
    assert.match((await lab.goal("diff 9")).warnings, /no snapshot 9/);
    assert.match((await lab.goal("undo")).warnings, /use \/goal restore 0/);
    assert.match((await lab.goal("log")).notices, /^3 .*as in snapshot 0$/m);
    await lab.goal("resume");
    assert.match(lab.requests[6].news, /put back to snapshot 2 by the user/);
  });

  it("records the start before work that comes in the same response as the goal", async () => {
    await using lab = await Lab.openRepository({
      worker: [together(use("create_goal", { objective: "Ship" }), work(1)), claim],
    });
    await lab.run("set a goal");
    assert.deepEqual(lab.receipt.changes.paths, ["work-1"]);
  });

  it("refuses a restore in another repository, and one by an agent whose goal has no metric", async () => {
    await using lab = await Lab.openRepository({ worker: [work(1), use("check_goal", { restore: 0 }), claim] });
    await lab.run("/goal Ship");
    assert.equal(lab.read("work-1"), "done\n");
    await lab.shell(
      `git init -q ../other && cd ../other && touch mine && ! pi --fork ${lab.sessionFile} -p "/goal restore 0" 2> ../said`,
    );
    assert.deepEqual([/pi is not in it/.test(lab.read("../said")), lab.read("../other/mine")], [true, ""]);
  });

  it("refuses a restore while the agent works", async () => {
    await using lab = await Lab.openRepository({ worker: [work(1), hang] });
    const pi = await lab.session("--goal", "Ship");
    await lab.request(2);
    assert.match(await pi.type("/goal restore 0"), /while the agent works/);
    assert.match(await pi.type("/goal diff"), /^\+done$/m);
    assert.equal(lab.read("work-1"), "done\n");
  });

  it("leaves out the receipt and pi's output, also when another process restores", async () => {
    await using lab = await Lab.openRepository({ worker: [work(1), "One.", claim] });
    await lab.shell('pi --goal-report receipt.json -p "/goal Ship" 2>&1 > summary.txt | tee progress.log');
    assert.deepEqual(JSON.parse(lab.read("receipt.json")).changes.paths, ["work-1"]);
    await lab.goal("restore 0");
    assert.deepEqual(
      ["receipt.json", "summary.txt", "progress.log", "work-1"].map((name) => !!lab.read(name)),
      [true, true, true, false],
    );
  });

  it("says so when the store is gone, and the goal still goes on", async () => {
    await using lab = await Lab.openRepository({ worker: [work(1), block("x"), "Stuck.", work(2), claim] });
    lab.write({ draft: "mine" });
    await lab.run("/goal Ship");
    rmSync(join(lab.home, "goalpost"), { recursive: true });
    const run = await lab.print("/goal restore 0", "--continue");
    assertExit(run, 2);
    assert.match(run.stderr, /lost or damaged/);
    assert.equal(lab.read("work-1"), "done\n");
    assertStatus(await lab.goal("resume"), "complete");
  });

  it("keeps none when the setting says so, and starts no git in a session without a goal", async () => {
    await using lab = await Lab.openRepository({
      settings: { goal: { snapshots: false } },
      worker: [claim],
      newPrefixes: 1,
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.deepEqual([lab.receipt.changes, existsSync(join(lab.home, "goalpost/snapshots"))], [null, false]);
    writeFiles(lab.root, { "bin/git": `#!/bin/sh\ntouch '${lab.project}/git-ran'` });
    chmodSync(join(lab.root, "bin/git"), 0o755);
    lab.env.PATH = `${join(lab.root, "bin")}:${lab.env.PATH}`;
    await lab.pi(["-p", "hello"]);
    assert.equal(lab.read("git-ran"), undefined);
  });

  it("tells the model that a move in the tree did not rewind the files", async () => {
    await using lab = await Lab.openRepository({
      companion: [],
      newPrefixes: 1,
      worker: [work(1), "One.", work(2), claim],
    });
    const pi = await lab.session("--goal", "Ship");
    await pi.reach("complete");
    await pi.type(`/go-to ${lab.entries.filter(({ message }) => message?.role === "assistant")[1].id}`);
    await pi.type("where are we?");
    assert.match((await lab.request(6)).news, /not rewound/);
  });
});

describe("the verdict and the files", () => {
  it("are shown apart once the files move on, and running the gates is no claim", async () => {
    await using lab = await Lab.openRepository({ worker: [runGates, work(1), "One.", hang] });
    const pi = await lab.session();
    await pi.type("/goal --check 'echo first; false' --check 'echo second; false' --check true --audit Ship");
    await lab.request(4);
    assert.match(lab.requests[1].news, /first\n[\s\S]*second\n[\s\S]*exited 0/);
    assert.ok(pi.shown("setStatus").some(({ statusText }) => /· checks 1\/3 ·/.test(statusText)));
    assert.match(pi.footer, /^goal: active.*checks 1\/3 \(before the latest edits\)/);
    assert.equal(lab.reviews.length, 0);
  });

  it("name a changed file that a check depends on, through a package script too", async () => {
    await using lab = await Lab.openRepository({
      files: { "package.json": '{"scripts": {"lint": "sh tools/lint.sh"}}', "tools/lint.sh": "false", "src/a": "" },
      worker: [shell("echo true > tools/lint.sh; echo >> package.json; echo x > src/a"), claim],
    });
    const { cards } = await lab.run("/goal --check 'npm run -s lint' Ship");
    assert.deepEqual(lab.receipt.gateFilesChanged, ["package.json", "tools/lint.sh"]);
    assert.match(cards, /Files: 3 files changed.*\nLook at: package\.json, tools\/lint\.sh/);
  });

  for (const [command, code] of [
    ["git status", 0],
    ["rm ok", 1],
  ])
    it(`give exit code ${code} when a later prompt runs ${command}`, async () => {
      await using lab = await Lab.openRepository({ files: { ok: "" }, worker: [claim, "Done.", shell(command)] });
      assertExit(await lab.pi(["-p", "/goal --check 'test -f ok' Ship", "one more thing"]), code);
    });

  it("give exit code 1 after later work that no snapshot can clear, even if the goal is then cleared", async () => {
    await using lab = await Lab.open({ worker: [claim, "Done.", work(1)] });
    assertExit(await lab.pi(["-p", "/goal --check true Ship", "one more thing", "/goal clear"]), 1);
  });

  it("refuse a claim when a file changes during the review", async () => {
    const approval = held(verdict(true));
    await using lab = await Lab.openRepository({
      files: { ok: "" },
      worker: [claim, block("x")],
      reviewer: [approval],
    });
    const running = lab.run("/goal --check 'test -f ok' --audit Ship");
    await eventually(() => lab.reviews.length);
    rmSync(join(lab.project, "ok"));
    approval.release();
    assertStatus(await running, "blocked");
    assert.match(lab.requests[1].news, /changed during the review.*: ok\./);
  });

  it("reach the reviewer with the user's words, and what it could not verify reaches the user", async () => {
    const first = held(work(1));
    await using lab = await Lab.openRepository({
      worker: [first, claim],
      reviewer: [use("diff", { path: "work-1" }), use("verdict", { approved: true, unverified: "the deployment" })],
    });
    lab.write({ uncommitted: "the user's own" });
    const pi = await lab.session("--goal", "Ship", "--goal-audit");
    await lab.request(1);
    await pi.type("skip the docs", { streamingBehavior: "steer" });
    first.release();
    await pi.reach("complete");
    assert.match(
      lab.reviews[0].transcript,
      /<user>\nskip the docs\n<\/user>[\s\S]*<changes>\nwork-1 \(added, \+1 -0\)\n<\/changes>/,
    );
    assert.match(lab.reviews[1].news, /^\+done$/m);
    assert.match(pi.notices(), /could not verify: the deployment/);
  });
});

describe("progress by the files", () => {
  it("is a quiet command that changes them each time", async () => {
    await using lab = await Lab.openRepository({ worker: [...Array(30).fill(shell("echo x >> list")), claim] });
    assertStatus(await lab.run("/goal Ship"), "complete");
  });

  for (const [what, worker, options] of [
    ["switching between two states", (_, nth) => shell(`echo ${nth % 2 ? "left" : "right"} > side`), ""],
    ["what a check writes", () => claim, "--check 'date +%N > report; false'"],
    ["a command that is cut off", (_, nth) => ({ ...shell(`echo ${nth}`), isCutOff: true }), ""],
  ])
    it(`is not ${what}`, async () => {
      await using lab = await Lab.openRepository({ worker });
      assertStatus(await lab.run(`/goal ${options} --max-turns 40 Ship`), "stalled");
    });
});
