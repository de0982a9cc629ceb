// Moving a session to a worktree. What is done with git there is in test/git and test/engine.
import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertStatus, Lab, type LabOptions, writeFiles } from "../harness/lab.ts";
import { block, claim, held, runGates, shell, together, use, work } from "../harness/replies.ts";
import { hasTmux } from "../harness/terminal.ts";

async function checkout(options: LabOptions) {
  const lab = await Lab.openRepository({ files: { a: "1\n" }, ...options });
  lab.setGitUser();
  return lab;
}

const subjects = (lab: Lab, branch: string): string[] =>
  lab.git("log", "--reverse", "--format=%s", `..${branch}`).split("\n");
const tick = (id: string) => use("check_goal", { completed_items: [{ id, evidence: "done" }] });

describe("--worktree", () => {
  it("keeps the subfolder, the trust, the prompt and the receipt's place, and takes the plan along", async () => {
    const files = { "sub/.pi/settings.json": '{ "goal": { "check": "test -f work-1" } }', a: "1\n" };
    const stray = () =>
      together(
        ...["", "file://"].map((prefix) =>
          use("write", { path: prefix + join(lab.project, "a"), content: `the agent's, as ${prefix}` }),
        ),
      );
    await using lab = await checkout({ files, worker: [stray, work(1), tick("item-1"), claim] });
    lab.write({
      a: "mine\n",
      "sub/PLAN.md": "- [ ] One\n",
      "sub/AGENTS.md": "Be brief.",
      "sub/.pi/prompts/own.md": "Hi",
    });
    writeFiles(lab.home, { "trust.json": JSON.stringify({ [lab.project]: true }) });
    await lab.shell(
      `cd sub; pi --goal-report r.json --goal-worktree night --goal-plan "$PWD/PLAN.md" -p "A hint" 2>../../err`,
    );
    const { branch, checks, turns } = JSON.parse(lab.read("sub/r.json"));
    assert.deepEqual(checks, [{ command: "test -f work-1", exitCode: 0 }]);
    assert.equal(lab.git("diff", "--name-only", "HEAD", "night"), "sub/work-1");
    assert.deepEqual(
      [lab.read("a"), lab.read("sub/PLAN.md"), subjects(lab, "night")],
      ["mine\n", "- [ ] One\n", ["One"]],
    );
    assert.equal(branch.worktree, `${lab.project}.night`);
    const [pullRequest] = globSync(`${lab.home}/goalpost/pull-requests/*`);
    assert.match(readFileSync(pullRequest, "utf8"), new RegExp(` for ${turns} turns `));
    assert.match((await lab.run("/goal")).warnings, /complete, in a worktree on night\.\n.*--session/);
    assert.match(lab.requests[0].transcript, /A hint/);
    assert.match(
      lab.read("../err"),
      /stay behind.*: a, .*\n.*will not load.*sub\/AGENTS\.md, sub\/\.pi\/prompts\/own\.md\./,
    );
  });

  it("says that a later goal with --commit=false leaves its work uncommitted there", async () => {
    await using lab = await checkout({ worker: [work(1), claim, "Done.", work(2), claim], newPrefixes: 1 });
    const { warnings } = await lab.run("/goal --worktree night First", "/goal --commit=false Second");
    assert.match(warnings, /stays uncommitted in the worktree of night/);
  });

  it("survives a kill while it is made and during the set-up, and its deletion by hand", async () => {
    const files = { a: "1\n", ".gitattributes": "a filter=slow\n", ".gitignore": "deps\n" };
    await using lab = await checkout({
      files,
      newPrefixes: 1,
      worker: [runGates, runGates, work(1), block("stuck"), "Stuck.", runGates, claim],
    });
    const once = (mark: string) => `test -f ${lab.root}/${mark} || { touch ${lab.root}/${mark}; sleep 1; exit 1; }`;
    lab.git("config", "filter.slow.smudge", `${once("making")}; cat`);
    const line = `/goal --worktree night --setup '${once("installing")}; touch deps' --check 'test -f deps -a -f work-1' Ship`;
    for (const mark of ["making", "installing"]) {
      const pi = lab.start(["-p", line]);
      pi.stdin.end();
      await eventually(() => existsSync(join(lab.root, mark)));
      pi.kill("SIGKILL");
      await pi.outcome;
    }
    assertStatus(await lab.run(line), "blocked");
    rmSync(lab.receipt.branch.worktree, { recursive: true });
    const run = await lab.run(line);
    assertStatus(run, "complete");
    assert.match(run.warnings, /had been deleted/);
    assert.deepEqual([subjects(lab, "night"), lab.git("worktree", "list").split("\n").length], [["Ship"], 2]);
  });

  it("over RPC refuses with nothing left behind, keeps the chosen model, and has the queue go on there", async () => {
    const first = held(work(1));
    await using lab = await checkout({ worker: [first, claim, "Done.", work(2), claim] });
    const rpc = lab.rpc();
    lab.write({ "package.json": '{ "scripts": { "test": "node --test" } }' });
    for (const [line, cause] of [
      ["--worktree night --tests Ship", /no test runner/],
      ["--worktree a..b Ship", /not a name/],
      ["--worktree Ship the thing", /first word of the objective/],
      ["--commit Ship", /uncommitted.*package\.json.*--worktree/],
    ] as const)
      assert.match(await rpc.type(`/goal ${line}`), cause);
    assert.deepEqual([lab.git("branch").split("\n").length, globSync(`${lab.home}/goalpost/worktrees/*`)], [1, []]);

    await rpc.call("set_model", { provider: "local", modelId: "second" });
    await rpc.type("/goal --worktree night One");
    assert.equal((await lab.request(1)).model, "second");
    assert.match(await rpc.type("/goal --next --worktree other Two"), /cannot have a worktree of its own/);
    await rpc.type("/goal --next Two");
    first.release();
    await lab.request(6);
    await rpc.reach("complete");
    assert.deepEqual([subjects(lab, "night"), lab.read("work-1")], [["One", "Two"], undefined]);
    assert.match(await rpc.type("/goal diff"), /work-2/);
  });

  it("in the terminal ends on the lines to paste, and trusts no more than the checkout", {
    skip: !hasTmux,
  }, async () => {
    const files = { ".pi/settings.json": '{ "goal": { "check": "false" } }' };
    await using lab = await checkout({ files, worker: [shell("pwd > place"), claim] });
    writeFiles(lab.home, { "trust.json": JSON.stringify({ [lab.project]: false, [lab.root]: true }) });
    const terminal = await lab.terminal([], { columns: 200 });
    await terminal.waitFor(/scripted/);
    terminal.enter("/goal --worktree night Ship");
    assert.match(await terminal.waitFor(/shows the receipt/), /pi --session .*git push -u origin night.*gh pr create/s);
    assert.match(lab.git("show", "night:place"), /project\.night$/);
    assert.ok(!readFileSync(join(lab.home, "trust.json"), "utf8").includes("night"));
  });
});
