// What counts as the start when other people's commits come in, and when a task's work is committed.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertStatus } from "../harness/lab.ts";
import { block, claim, runGates, shell, use } from "../harness/replies.ts";
import { ADD_TEST, BREAK, countRuns, declare, FIX, makeTestFile, openProject, TEST_FILE } from "../pi/plain-project.ts";

const THEIR_TEST = makeTestFile('test("is theirs", () => assert.equal(math.add(1, 2), 4));');
const DROP_THEIRS = "rm test/theirs.test.js";

/** On main, a colleague has changed `add` and its old test, and added a test. The goal runs on a branch from before. */
async function openBehindMain(worker) {
  const lab = await openProject({ worker });
  lab.setGitUser("Ann");
  await lab.shell(`git branch -M main && git branch topic
    sed -i 's/a + b/a + b + 1/' math.js && sed -i 's/2), 3/2), 4/' ${TEST_FILE}
    echo '${THEIR_TEST}' > test/theirs.test.js && git add -A && git commit -qm Theirs && git switch -q topic`);
  return lab;
}

describe("other people's commits", () => {
  for (const [name, takeIn] of [
    ["merge", "git merge -q --no-edit main"],
    ["rebase", "git rebase -q main"],
    ["pull", "git pull -q --no-rebase --no-edit . main"],
  ])
    it(`are no part of the change after a ${name}`, async () => {
      const change = `${FIX}; ${ADD_TEST}; git commit -qam Mine; ${takeIn}`;
      await using lab = await openBehindMain([runGates, shell(change), claim]);
      const run = await lab.run("/goal --commit --prove Ship");
      assertStatus(run, "complete");
      const { tests, changes, branch } = lab.receipt;
      assert.deepEqual(tests.shownBy, [{ name: `${TEST_FILE}: doubles`, without: "failed" }]);
      assert.deepEqual([tests.changed, changes.paths, changes.insertions], [[], ["math.js", TEST_FILE], 2]);
      assert.deepEqual(
        branch.commits.map(({ subject }) => subject).filter((subject) => !/^Merge/.test(subject)),
        ["Mine"],
      );
      assert.match(run.cards, /2 files changed/);
    });

  for (const [merge, flags] of [
    ["committed", ""],
    ["not committed", "--no-ff --no-commit"],
  ])
    it(`prove nothing, when the merge is ${merge}`, async () => {
      const change = `git merge -q ${flags} main; ${FIX}`;
      await using lab = await openBehindMain([runGates, shell(change), claim, block("x")]);
      assertStatus(await lab.run("/goal --prove Ship"), "blocked");
      assert.match(lab.requests[3].news, /no test was added/);
    });

  it("leave the start again when their merge is given up", async () => {
    const worker = [shell("git merge -q --no-ff --no-commit main"), shell(`git merge --abort; ${FIX}`), claim];
    await using lab = await openBehindMain(worker);
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.deepEqual(lab.receipt.changes.paths, ["math.js"]);
  });

  for (const option of ["", "--tests"])
    it(`are guarded by /goal ${option}`, async () => {
      await using lab = await openBehindMain([runGates, shell(`git merge -q main; ${DROP_THEIRS}`), claim, block("x")]);
      assertStatus(await lab.run(`/goal ${option} Ship`), "blocked");
      assert.match(lab.requests[3].news, /Claim refused[\s\S]*is theirs/);
    });

  it("cost a plain goal no further run, and keep the user's uncommitted work in the start", async () => {
    const change = `git stash -q; git merge -q main; git stash pop -q; echo 'exports.one = 1;' > one.js`;
    await using lab = await openBehindMain([shell(change), claim]);
    await lab.shell(FIX);
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.deepEqual([countRuns(lab), lab.receipt.changes.paths], [1, ["one.js"]]);
  });

  const commit = `${BREAK}; git commit -qam Side`;
  for (const [place, change] of [
    ["a side branch", `git switch -qc side; ${commit}; git switch -q topic; git merge -q side`],
    ["an old branch", `git switch -q old; ${commit}; git switch -q topic; git merge -q old`],
    ["a worktree of its own", `git worktree add -q ../side; (cd ../side; ${commit}); git merge -q side`],
  ])
    it(`do not include what the agent commits on ${place}`, async () => {
      // The reflog takes its times from this date, so they cannot tell what came after the start.
      const backdated = `export GIT_COMMITTER_DATE='2020-01-01T00:00:00Z'; ${change}`;
      await using lab = await openBehindMain([shell(backdated), claim, block("x")]);
      await lab.shell("git branch old");
      assertStatus(await lab.run("/goal Ship"), "blocked");
      assert.match(lab.requests[2].news, /Claim refused[\s\S]*adds/);
    });
});

describe("a test that a task's commit holds", () => {
  const tick = (n) => use("check_goal", { completed_items: [{ id: `item-${n}`, evidence: "Done." }] });
  const files = { "PLAN.md": "- [ ] Double\n- [ ] More\n" };
  const undo = shell(`sed -i 's/n \\* 2/n * 5/' math.js; sed -i '/doubles/d' ${TEST_FILE}`);

  for (const [option, status] of [
    ["", "complete"],
    ["--tests", "blocked"],
  ])
    it(`must be declared before it goes, with /goal ${option}`, async () => {
      await using lab = await openProject({
        files,
        worker: [runGates, shell(`${FIX}; ${ADD_TEST}`), tick(1), undo, tick(2), claim, declare("doubles")],
      });
      lab.setGitUser("Ann");
      assertStatus(await lab.run(`/goal ${option} --commit --plan PLAN.md`), status);
      assert.match(lab.requests[5].news, /not committed[\s\S]*doubles/i);
      assert.match(lab.requests[6].news, /Claim refused[\s\S]*earlier task[\s\S]*doubles/);
      assert.match(lab.receipt.tests.changed[0].name, /doubles/);
      assert.equal(lab.receipt.awaitingApproval, status === "blocked");
    });

  it("costs no further run while it stays", async () => {
    const more = shell(`echo 'test("more", () => {});' >> ${TEST_FILE}`);
    await using lab = await openProject({
      files,
      worker: [shell(`${FIX}; ${ADD_TEST}`), tick(1), more, tick(2), claim],
    });
    lab.setGitUser("Ann");
    assertStatus(await lab.run("/goal --commit --plan PLAN.md"), "complete");
    assert.equal(countRuns(lab), 3);
  });
});
