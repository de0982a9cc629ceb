// A branch after its first goal: follow-ups, the lines that publish it, and goals that are named by their ID.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { readIndex } from "../../src/engine/goal-index.ts";
import { goalpost } from "../harness/goalpost.ts";
import { assertStatus, Lab, type LabOptions, writeFiles } from "../harness/lab.ts";
import { block, claim, runGates, shell, use, work } from "../harness/replies.ts";

async function checkout(options: LabOptions) {
  const lab = await Lab.openRepository({ files: { a: "1\n", ".gitignore": "deps\n" }, newPrefixes: 9, ...options });
  lab.setGitUser();
  lab.git("branch", "-M", "main");
  return lab;
}

const subjects = (lab: Lab): string[] => lab.git("log", "--reverse", "--format=%s", "main..night").split("\n");
const latestGoal = (lab: Lab) => readIndex(join(lab.home, "goalpost"))[0];
const readBody = (cards: string): string => readFileSync(/--body-file (\S+)/.exec(cards)[1], "utf8");

describe("a follow-up", () => {
  it("goes on from the checkout and from the reopened session, and sets up only a worktree that was removed", async () => {
    const rounds = [[runGates, work(1)], [work(2)], [work(3)], [runGates, work(4)]];
    await using lab = await checkout({ worker: rounds.flatMap((replies) => [...replies, claim, "Done."]) });
    const path = `${lab.project}.night`;
    assertStatus(await lab.run("/goal --worktree night --setup 'mkdir deps && touch deps/a' One"), "complete");
    assertStatus(await lab.run("/goal --worktree night Two"), "complete");
    assert.deepEqual(lab.receipt.changes.paths, ["work-2"]);
    assertStatus(await lab.run("/goal Three", "--session", latestGoal(lab).session), "complete");

    const removal = await goalpost(lab, "remove", latestGoal(lab).id);
    assert.ok(!existsSync(path), removal.stderr);
    const run = await lab.run("/goal --worktree night --check 'test -f deps/a' Four");
    assertStatus(run, "complete");
    assert.deepEqual(subjects(lab), ["One", "Two", "Three", "Four"]);
    assert.match(run.cards, /--title One /);
    const headings = readBody(run.cards).match(/^# .*/gm);
    assert.deepEqual(headings, ["# One", "# Follow-up: Two", "# Follow-up: Three", "# Follow-up: Four"]);
  });

  it("opens the pull request with its own description, and folds the earlier text away", async () => {
    const claimWith = (pr_description) => use("update_goal", { status: "complete", evidence: "Done.", pr_description });
    await using lab = await checkout({ worker: [work(1), claimWith("Old."), "Done.", work(2), claimWith("New.")] });
    await lab.run("/goal --worktree night --no-tests --check true One. Fixes #4");
    const run = await lab.run("/goal --worktree night --no-tests --check true Two");
    assert.match(lab.requests[3].news, /cover the whole branch/);
    const order = /^New\.\n+\*\*Follow-up complete[\s\S]*<summary>Before the latest follow-up<.*\n+Old\.\n+Fixes #4/;
    assert.match(readBody(run.cards), order);

    const [latest, first] = readIndex(join(lab.home, "goalpost"));
    assert.match((await goalpost(lab, "remove", latest.id)).stderr, new RegExp(`still listed.*${first.id}`));
    assert.doesNotMatch((await goalpost(lab, "show", first.id)).stdout, /Reopen|Worktree/);
  });

  it("keeps the test command that the user gave, and not the policy", async () => {
    const files = { "run.sh": "echo 'TAP version 13'; echo 1..1; echo ok 1 - works\n" };
    const rounds = [[runGates, work(1)], [work(2)], [runGates, work(3)]];
    await using lab = await checkout({ files, worker: rounds.flatMap((replies) => [...replies, claim, "Done."]) });
    assertStatus(await lab.run("/goal --worktree night --tests-command 'sh run.sh' One"), "complete");
    const plain = await lab.run("/goal --worktree night --prove none Two");
    assert.match(plain.cards, /tests: sh run\.sh, no worse than at the start/);
    assertStatus(await lab.run("/goal --worktree night --tests --no-verify Three"), "complete");
    assert.equal(lab.receipt.tests.command, "sh run.sh");
  });

  it("is told to finish its merge, and says so when the hooks were skipped", async () => {
    const merge = shell("git merge -q --no-ff --no-commit main");
    const worker = [work(1), claim, "Done.", merge, work(2), claim, shell("git commit -q --no-edit"), claim];
    await using lab = await checkout({ worker });
    await lab.run("/goal --worktree night One");
    await lab.shell("echo 2 > a; git commit -qam Theirs");
    const run = await lab.run("/goal --worktree night --no-verify Two");
    assertStatus(run, "complete");
    assert.match(lab.requests[6].news, /a merge is under way.*git commit --no-edit/);
    assert.equal(lab.receipt.branch.commits.at(-1).subject, "Two");
    for (const text of [run.cards, readBody(run.cards)]) assert.match(text, /hooks were skipped/);
  });

  it("is refused over uncommitted work, with another base, and on somebody's branch of the same name", async () => {
    await using lab = await checkout({ worker: [work(1), claim, "Done."] });
    const refusal = async (...args: string[]) => (await lab.run(...args)).warnings;
    await lab.run("/goal --worktree night One");
    lab.write({ "../project.night/mine": "" });
    assert.match(await refusal("/goal --worktree night Two"), /uncommitted changes in .*project\.night too: mine/);
    assert.match(await refusal("/goal Two", "--session", latestGoal(lab).session), /mine.*--commit=false/);
    assert.match(await refusal("/goal --worktree night --base night Two"), /started from main/);
    await goalpost(lab, "remove", latestGoal(lab).id, "--force");
    await lab.shell("git branch -D night; git branch night");
    assert.match(await refusal("/goal --worktree night Two"), /night already exists/);
  });

  it("prints lines that fit a fork, unpushed commits, and a branch that was pushed and then rebased", async () => {
    const worker = [work(1), claim, "Done.", shell("git rebase -q main; touch two"), claim, "Done."];
    await using lab = await checkout({ worker });
    await lab.shell(`git init -q --bare ../fork.git; git remote add origin git@example.com:me/app.git
      git config url."$PWD/../fork.git".insteadOf git@example.com:me/app.git
      git remote add upstream https://example.com/team/app; git update-ref refs/remotes/upstream/main HEAD
      git commit -q --allow-empty -m Private; git switch -qc spike; git commit -q --allow-empty -m Spike`);
    const first = await lab.run("/goal --worktree night --base main One");
    assert.deepEqual(subjects(lab), ["One"]);
    assert.match(first.cards, /carries 1 unpushed commit from before the goal: "Private"/);
    assert.match(first.cards, /gh pr create --repo example\.com\/team\/app --head me:night --base main /);

    await lab.shell(`${/git push .*/.exec(first.cards)[0]}; git branch -f main spike`);
    const second = await lab.run("/goal --worktree night Two");
    assert.match(second.cards, /gh pr edit me:night --repo example\.com\/team\/app --body-file/);
    await lab.shell(/git push .*--force-with-lease.*/.exec(second.cards)[0]);
    assert.equal(lab.git("rev-parse", "origin/night"), lab.git("rev-parse", "night"));
  });
});

describe("/goal resume ID", () => {
  it("goes on with a listed goal from another session, and remakes its worktree", async () => {
    const worker = [work(1), block("no key"), "Stuck.", block("no time"), "Stuck.", claim, "Done.", claim, "Done."];
    await using lab = await checkout({ worker });
    writeFiles(lab.home, {
      "settings.json": JSON.stringify({
        ...JSON.parse(readFileSync(join(lab.home, "settings.json"), "utf8")),
        goal: { worktreeDir: "../trees" },
      }),
    });
    await lab.run("/goal --worktree night One");
    const inWorktree = latestGoal(lab);
    await lab.run("/goal Two");
    const inCheckout = latestGoal(lab);
    const { notices } = await lab.run("/goal list");
    assert.match(notices, new RegExp(`needs your help \\(no key\\)\\. Next: /goal resume ${inWorktree.id}`));

    assert.equal(inWorktree.worktree, join(lab.root, "trees/project.night"));
    rmSync(inWorktree.worktree, { recursive: true });
    assertStatus(await lab.run(`/goal resume ${inWorktree.id.slice(0, 6).toUpperCase()}`), "complete");
    assert.equal(lab.git("diff", "--name-only", "main", "night"), "work-1");
    assertStatus(await lab.run(`/goal resume ${inCheckout.id} --check true`), "complete");
    assert.deepEqual([lab.receipt.objective, lab.receipt.checks.length], ["Two", 1]);
    assert.match(
      (await lab.run(`/goal approve ${inCheckout.id}`)).warnings,
      /is complete, so there is nothing to approve/,
    );
    assert.match((await lab.run("/goal approve 0z")).warnings, /No goal's ID starts with "0z"/);
  });
});
