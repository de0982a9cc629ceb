// The hooks that all checkouts share stay the user's, whoever installs in a worktree and however pi ends.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { goalpost, listed } from "../harness/goalpost.ts";
import { assertStatus, Lab } from "../harness/lab.ts";
import { claim, runGates, shell } from "../harness/replies.ts";

const INSTALL = 'git config core.hooksPath "$PWD/hooks"';
const isTakenOver = (lab: Lab): boolean => /hookspath/i.test(readFileSync(join(lab.project, ".git/config"), "utf8"));

async function openProject(worker) {
  const lab = await Lab.open({ files: { ".gitignore": "node_modules\n" }, worker, newPrefixes: 1 });
  lab.commitAll();
  lab.setGitUser();
  return lab;
}

/** Kill pi once the install has run. */
async function killAfterInstall(lab: Lab, line: string): Promise<void> {
  const pi = lab.start(["-p", line]);
  pi.stdin.end();
  await eventually(() => existsSync(join(lab.project, "../installed")));
  pi.kill("SIGKILL");
  await pi.outcome;
  assert.ok(isTakenOver(lab));
}

const INSTALL_AND_WAIT = `${INSTALL}; touch ../installed; while test -e ../installed; do sleep 0.1; done`;

test("an install by the agent or by a check is undone, and its packages are removed without a word", async () => {
  await using lab = await openProject([shell(`${INSTALL}; mkdir node_modules; touch work node_modules/a`), claim]);
  const run = await lab.run(`/goal --worktree night --check '${INSTALL}' Ship`);
  assertStatus(run, "complete");
  assert.equal(isTakenOver(lab), false);
  assert.match(run.warnings, /put back: core\.hookspath/);
  const { code, stderr } = await goalpost(lab, "remove", (await listed(lab))[0].id);
  assert.deepEqual([code, stderr], [0, ""]);
});

test("a set-up that outlives a killed pi puts the config back when it ends", async () => {
  await using lab = await openProject([runGates]);
  await killAfterInstall(lab, `/goal --worktree night --setup '${INSTALL_AND_WAIT}' Ship`);
  await lab.shell("rm ../installed");
  await eventually(() => !isTakenOver(lab));
  await eventually(() => lab.git("-C", `${lab.project}.night`, "config", "--default=", "core.hooksPath") !== "");
});

test("after a kill in the agent's install, the next start of pi puts the config back", async () => {
  await using lab = await openProject([shell(INSTALL_AND_WAIT), "Hello."]);
  await killAfterInstall(lab, "/goal --worktree night Ship");
  assert.match((await lab.print("Hello")).stderr, /put back: core\.hookspath/);
  assert.equal(isTakenOver(lab), false);
});

test("the set-up of a goal that does not commit is guarded in a goal's worktree too", async () => {
  await using lab = await openProject([shell("touch work"), claim, "Done.", runGates, claim]);
  assertStatus(await lab.run("/goal --worktree night One"), "complete");
  const [{ session }] = await listed(lab);
  assertStatus(await lab.run(`/goal --commit=false --setup '${INSTALL}' Two`, "--session", session), "complete");
  assert.equal(isTakenOver(lab), false);
});
