// The gates on pi's command line bind every goal of the process, in whichever folder the session has moved to.
import assert from "node:assert/strict";
import { it } from "node:test";
import { assertStatus, Lab, type LabOptions } from "../harness/lab.ts";
import { block, claim, runGates, shell } from "../harness/replies.ts";

async function openCheckout(options: LabOptions) {
  const lab = await Lab.openRepository(options);
  lab.setGitUser();
  return lab;
}

it("keeps a flag's digests for the next goal in the worktree, and a flag's check in the next worktree", async () => {
  const worker = [
    shell("echo 2 > kept"),
    block("x"),
    "Stuck.",
    claim,
    block("y"),
    "Stuck.",
    claim,
    shell("touch ok"),
    claim,
  ];
  await using lab = await openCheckout({ files: { kept: "1\n" }, worker, newPrefixes: 1 });
  const pi = await lab.session("--goal-protect", "kept", "--goal-check", "test -f ok");
  await pi.type("/goal --worktree one First");
  await pi.reach("blocked");
  await pi.type("/goal --replace --commit=false Second");
  await pi.reach("blocked");
  assert.match(lab.requests[4].news, /kept \(changed\)/);
  await pi.type("/goal --replace --worktree two Third");
  await pi.reach("complete");
  assert.match(lab.requests[7].news, /test -f ok.*exited 1/s);
});

it("completes a flag's gate from the goal's file in the worktree too", async () => {
  const files = { score: "200\n", "goal.md": "---\ngoal:\n  minimize: cat score\n---\nLower the score\n" };
  await using lab = await openCheckout({ files, worker: [runGates, shell("echo 100 > score"), claim] });
  const run = await lab.run("", "--goal-file", "goal.md", "--goal-target", "150", "--goal-worktree", "low");
  assertStatus(run, "complete");
  assert.partialDeepStrictEqual(lab.receipt.metric, { target: 150, best: 100 });
});

it("takes an absolute glob in the checkout for the same files in the worktree", async () => {
  const worker = [shell("echo 2 > kept"), claim, block("x")];
  await using lab = await openCheckout({ files: { kept: "1\n" }, worker });
  const run = await lab.run("/goal --worktree one Ship", "--goal-protect", `${lab.project}/kept`);
  assertStatus(run, "blocked");
  assert.match(lab.requests[2].news, /kept \(changed\)/);
});
