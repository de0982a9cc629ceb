import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertExit, Lab, REPO } from "../harness/lab.ts";
import { CLOSING_WORDS } from "../harness/model.ts";
import { block, claim, hang, shell, use, wait, work } from "../harness/replies.ts";

describe("a headless run", { concurrency: 2 }, () => {
  for (const host of [undefined, "0.99.1"] as const) {
    const on = `on pi ${host ?? "1.10.0"}`;
    for (const args of [
      ["-p", "/goal Fix the parser"],
      ["--goal", "Fix the parser", "-p"],
    ])
      it(`works to the end from ${args.join(" ")}, ${on}`, async () => {
        await using lab = await Lab.open({ host, worker: [work(1), "One down.", work(2), "Two down.", claim] });
        const run = await lab.pi(args);
        assertExit(run, 0);
        assert.equal(run.stdout, `${CLOSING_WORDS}\n`);
        assert.match(run.stderr, /goal: active \(turn 2\).*One down\./);
        assert.match(run.stderr.trim().split("\n").at(-1), /^goal: complete · 6 turns · 660 tokens/);
        assert.match(lab.requests[2].news, /Continue the goal \(turn 3\): <objective>Fix the parser/);
        assert.equal(lab.requests[0].news.match(/Fix the parser/g).length, 1);
      });

    it(`outlives a wait in a goal that the agent created, ${on}`, async () => {
      await using lab = await Lab.open({
        host,
        companion: ["adds-rules"],
        worker: [use("create_goal", { objective: "Ship" }), wait(1), claim],
      });
      assertExit(await lab.print("set a goal"), 0);
      assert.equal(lab.requests.length, 4);
      assert.ok(lab.requests[2].arrivedAt - lab.requests[1].arrivedAt > 4900);
      assert.match(lab.requests[2].news, /The wait is over.*: a build\./);
    });
  }

  it("is refused by a pi that is too old", async () => {
    await using lab = await Lab.open({ host: "0.87.0" });
    const run = await lab.pi(["-p", "/goal Ship"]);
    assert.notEqual(run.code, 0);
    assert.match(run.stderr, /needs pi 0\.99\.0 or later, and this is pi 0\.87\.0/);
    assert.equal(lab.requests.length, 0);
  });

  const endings = [
    ["complete", 0, [claim]],
    ["paused", 1, [{ fail: [401, "bad key"] }]],
    ["blocked", 3, [block("no access")]],
    ["budgetLimited", 4, (_, nth) => work(nth)],
    ["stalled", 5, () => "Hmm."],
    ["paused", 6, [use("update_goal", { status: "paused" })]],
  ];
  for (const [status, code, worker] of endings)
    for (const mode of ["text", "json"])
      it(`exits ${code} when the goal is ${status}, in ${mode} mode`, async () => {
        await using lab = await Lab.open({ worker });
        const run = await lab.print("/goal --max-turns 9 Ship", "--mode", mode);
        assertExit(run, code);
        assert.equal(lab.receipt.status, status);
        assert.match(run.stderr, new RegExp(`^goal: ${status}${code ? ": .* next: .*/goal resume" : ""}`, "m"));
        if (mode === "text") return;
        const lines = run.stdout
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line));
        assert.deepEqual(
          lines.flatMap(({ entry }) => entry?.data?.status ?? []),
          ["active", status],
        );
      });

  it("exits 0 when only the closing summary fails", async () => {
    await using lab = await Lab.open({ worker: [claim, { fail: [500, "oops"] }] });
    assertExit(await lab.print("/goal Ship"), 0);
  });

  it("ends even if the model never gives its summary", async () => {
    await using lab = await Lab.open({
      worker: (_, nth) => (nth === 1 ? claim : nth % 2 ? use("nonesuch") : work(nth)),
    });
    const run = await lab.print("/goal Ship");
    assertExit(run, 0);
    assert.equal(lab.requests.length, 4);
    assert.equal(lab.read("work-2"), undefined);
    assert.equal(run.stdout, "I ran it and read the result.\n");
  });

  for (const args of [
    ["-p", "/goal Explain it"],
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

  for (const prompt of ["/goal\nShip", "  /GOAL\tShip"])
    it(`takes ${JSON.stringify(prompt)} for the command`, async () => {
      await using lab = await Lab.open({ worker: ["Hmm.", block("no access")] });
      assertExit(await lab.print(prompt), 3);
      assert.equal(lab.receipt.objective, "Ship");
    });

  it("runs several prompts in turn", async () => {
    await using lab = await Lab.open({ worker: [claim, "First.", "Hmm.", claim, "Second."] });
    const run = await lab.pi(["-p", "/goal One", "/goal Two", "/goal status"]);
    assertExit(run, 0);
    assert.equal(lab.requests.length, 5);
    assert.match(run.stdout, /Objective: Two\nStatus: complete/);
  });

  it("answers a question about an earlier goal on stdout, alone, and exits 0", async () => {
    await using lab = await Lab.open({ worker: [block("no access"), "I am stuck."] });
    assertExit(await lab.print("/goal Ship"), 3);
    const answers = {
      status: /Status: blocked: no access/,
      report: /^# Ship\n\n\*\*Goal blocked/,
      queue: /empty/,
      help: /--protect/,
    };
    for (const [subcommand, answer] of Object.entries(answers)) {
      const run = await lab.pi(["--continue", "-p", `/goal ${subcommand}`]);
      assertExit(run, 0);
      assert.match(run.stdout, answer);
      assert.doesNotMatch(run.stdout, /^I am stuck/m);
    }
    const json = await lab.pi(["--continue", "--mode", "json", "/goal status"]);
    assert.match(JSON.parse(json.stdout.trim().split("\n").at(-1)).text, /Status: blocked/);
    assertExit(await lab.pi(["--continue", "-p", "hello"]), 0);
  });

  it("resumes the same objective with --continue, and replaces another only with --replace", async () => {
    await using lab = await Lab.open({ worker: [block("a"), "Stuck.", block("b"), "Stuck.", claim] });
    assertExit(await lab.pi(["--goal", "Ship", "-p"]), 3);
    assertExit(await lab.pi(["--continue", "--goal", "Ship", "-p"]), 3);
    assert.match(lab.requests[2].news, /The user resumed the goal, and your count of blocked turns starts again/);
    assertExit(await lab.pi(["--continue", "--goal", "Other", "-p"]), 2);
    assertExit(await lab.pi(["--continue", "-p", "/goal Other"]), 2);
    assertExit(await lab.print("/goal --replace Other", "--continue"), 0);
    assert.deepEqual([lab.receipt.objective, lab.receipt.turns], ["Other", 2]);
  });

  it("reads an objective file as Windows saves it", async () => {
    await using lab = await Lab.open({ worker: [claim], files: { "my goal.md": "\uFEFFShip\r\nit\r\n" } });
    assertExit(await lab.print("/goal --file 'my goal.md'"), 0);
    assert.equal(lab.receipt.objective, "Ship\nit");
  });

  it("is not ended, or given an exit code, by a goal in a session opened through the SDK", async () => {
    const worker = ["Hmm.", block("x"), "Stuck."];
    await using lab = await Lab.open({ companion: ["has-subagent"], env: { GOALPOST: REPO }, worker, newPrefixes: 1 });
    const run = await lab.pi(["-p", "/subagent /goal --nonesuch;/goal Ship", "hello"]);
    assertExit(run, 0);
    assert.deepEqual([lab.read("subagent.txt"), run.stdout], ["Stuck.", `${CLOSING_WORDS}\n`]);
    assert.match(run.stderr, /Unknown option '--nonesuch'/);
  });

  it("keeps pi's code for an error in a later prompt", async () => {
    await using lab = await Lab.open({ worker: [claim, "Done.", { fail: [401, "bad key"] }] });
    assertExit(await lab.pi(["-p", "/goal Ship", "and now this"]), 1);
  });

  it("does not print an earlier goal's summary for one that got no reply", async () => {
    await using lab = await Lab.open({ worker: [claim, "All is well.", { fail: [503, "overloaded"] }] });
    await lab.print("/goal One");
    const run = await lab.print("/goal --max-time 2s Two", "--continue");
    assert.deepEqual([run.code, run.stdout], [4, ""]);
  });

  it("voids the last run's receipt when a flag is mistyped", async () => {
    await using lab = await Lab.open({ worker: [claim] });
    await lab.print("/goal Ship");
    assertExit(await lab.print("/goal Ship", "--goal-max-turn", "5"), 2);
    assert.equal(lab.receipt.status, null);
  });

  it("goes on when nobody reads its progress", async () => {
    await using lab = await Lab.open({ worker: [work(1), work(2), claim] });
    const child = lab.start(["--goal", "Ship", "--goal-audit", "off", "-p", ""]);
    child.stdin.end();
    child.stderr.destroy();
    assertExit(await child.outcome, 0);
    assert.equal(lab.requests.length, 4);
  });

  it("exits 2 at its end if it had a gate flag and ran no goal", async () => {
    await using lab = await Lab.open();
    const run = await lab.print("fix it", "--goal-check", "false");
    assertExit(run, 2);
    assert.match(run.stderr, /no goal ran/);
    assert.equal(lab.receipt.status, null);
  });

  for (const [signal, code] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
    ["SIGHUP", 129],
  ] as const)
    for (const during of ["a tool call", "a check", "a wait"])
      it(`on ${signal} during ${during} leaves a true receipt, no child and a goal to resume`, async () => {
        const slow = "test -f pid || { echo $$ > pid; exec sleep 600; }";
        const first = { "a tool call": shell(slow), "a check": claim, "a wait": wait(600) }[during];
        await using lab = await Lab.open({ worker: [first, claim] });
        const check = during === "a check" ? ["--goal-check", slow] : [];
        const child = lab.start(["--goal-report", "../receipt.json", ...check, "--goal", "Ship", "-p"]);
        child.stdin.end();
        await lab.request(1);
        await eventually(() => lab.read("pid") || lab.receipt.status === "waiting");
        child.kill(signal);
        assertExit(await child.outcome, code);
        assert.deepEqual([lab.receipt.status, lab.receipt.turns], ["paused", 1]);
        const state = () => spawnSync("ps", ["-o", "stat=", "-p", lab.read("pid").trim()], { encoding: "utf8" }).stdout;
        if (lab.read("pid")) await eventually(() => !/^\s*[^Z\s]/.test(state()));
        assertExit(await lab.print("/goal resume", "--continue"), 0);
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
});
