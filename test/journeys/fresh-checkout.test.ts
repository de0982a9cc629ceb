import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { assertStatus, Lab } from "../harness/lab.ts";
import { claim, runGates, shell } from "../harness/replies.ts";

/** A suite that prints TAP starts no runner. */
const files = {
  "test/run.sh": '. ./code.sh && echo "ok 1 - works"; echo 1..1',
  "code.sh": "true\n",
  ".gitignore": "lib\n",
};
const GOAL = "/goal --worktree night --tests-command 'sh test/run.sh'";
const listFreshCheckouts = (lab: Lab) => [
  ...globSync(join(lab.root, "**/*.fresh-*")),
  ...(lab.git("worktree", "list").match(/.*fresh.*/g) ?? []),
];

async function openProject(worker) {
  const lab = await Lab.openRepository({ files, worker });
  lab.setGitUser();
  return lab;
}

it("a commit that needs an ignored file is refused, and one that does not completes", async () => {
  const needsIgnored = shell(
    "touch ../shared; mkdir lib; echo 'test -f ../shared' > lib/part.sh; echo '. ./lib/part.sh' > code.sh",
  );
  await using lab = await openProject([runGates, needsIgnored, claim, shell("git add -f lib/part.sh"), claim]);
  const setup = `echo >> ${join(lab.root, "setups")}; git config core.hooksPath "$PWD/hooks"`;
  assertStatus(await lab.run(`${GOAL} --setup '${setup}' Split the code`), "complete");
  assert.match(lab.requests[3].news, /in a fresh checkout of the commit.*a file that git ignores.*: lib\./);
  assert.equal(lab.git("diff", "--name-only", "HEAD", "night"), "code.sh\nlib/part.sh");
  assert.equal(readFileSync(join(lab.root, "setups"), "utf8"), "\n".repeat(3), "the goal's, and one for each claim");
  assert.doesNotMatch(lab.read(".git/config"), /hooksPath/i);
  assert.deepEqual([listFreshCheckouts(lab), lab.receipt.freshCheckout], [[], "passed"]);
});
