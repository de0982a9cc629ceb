import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { locateRepository } from "../../src/engine/goal-index.ts";
import { BIN, goalpost, listed, MACHINE_NODE, startGoalpost } from "../harness/goalpost.ts";
import { assertExit, Lab, REPO, writeFiles } from "../harness/lab.ts";

function record(lab: Lab, id: string, cwd: string, fields = {}): void {
  const none = { session: null, branch: null, worktree: null, store: null, owner: null };
  const base = {
    id,
    status: "complete",
    objective: id,
    cwd,
    ...locateRepository(cwd),
    entry: "",
    updatedAt: 0,
    costUsd: 0,
  };
  writeFiles(lab.home, { [`goalpost/goals/${id}.json`]: JSON.stringify({ ...base, ...none, ...fields }) });
}

describe("the goalpost command", () => {
  it("lists a repository's goals from any of its folders and worktrees, and others only with --all", async () => {
    await using lab = await Lab.open({ files: { "sub/file": "" } });
    lab.commitAll();
    lab.git("worktree", "add", "-q", "../tree");
    record(lab, "aa01", join(lab.project, "sub"), { updatedAt: 1 });
    record(lab, "aa02", join(lab.root, "tree"), {
      updatedAt: 3,
      objective: "Two\nlines \x1b[31min red",
      branch: "tree",
    });
    record(lab, "bb03", lab.home, { updatedAt: 2 });
    record(lab, "cc04", lab.project, { costUsd: "damaged" });
    assert.deepEqual(
      (await listed(lab, "--all")).map(({ id }) => id),
      ["aa02", "bb03", "aa01"],
    );
    const { stdout } = await startGoalpost(lab, ["list"], join(lab.root, "tree/sub")).outcome;
    assert.match(
      stdout,
      /^id +status +age +cost +branch +objective\naa02 +complete +\d+d +\$0\.00 +tree +Two lines in red\naa01 .*\n$/,
    );
  });

  it("exits 2 for bad usage, and 1 for a goal that cannot be read", async () => {
    await using lab = await Lab.open();
    record(lab, "aa01", lab.home);
    record(lab, "aa02", lab.home, { session: join(lab.root, "gone.jsonl") });
    for (const [args, code, cause] of [
      [["lsit"], 2, /Did you mean list\?/],
      [[], 2, /Usage: goalpost/],
      [["show"], 2, /No goals are on record here/],
      [["show", "aa"], 2, /ambiguous.*aa01.*aa02/s],
      [["log", "ff"], 2, /No goal's ID starts with "ff"/],
      [["remove"], 2, /missing required argument/],
      [["remove", ""], 2, /ID is empty/],
      [["show", "aa01"], 1, /pi did not save/],
      [["diff", "aa02"], 1, /is not at .*gone\.jsonl/],
    ]) {
      const outcome = await goalpost(lab, ...args);
      assertExit(outcome, code);
      assert.match(outcome.stderr, cause);
      assert.equal(outcome.stdout, "");
    }
  });

  it("has examples in its help, and the gates' own options in that of verify", async () => {
    await using lab = await Lab.open();
    assert.match((await goalpost(lab, "--help")).stdout, /Examples:\n +goalpost list/);
    assert.match((await goalpost(lab, "help", "verify")).stdout, /--tests-files <GLOB>.*--protect <GLOB>.*Exit codes/s);
  });

  it("starts on the machine's own Node, even where no cache can be written", () => {
    const nowhere = join(BIN, "below-a-file");
    const env = { PATH: process.env.PATH, TMPDIR: nowhere, HOME: nowhere };
    const { version } = JSON.parse(readFileSync(join(REPO, "package.json"), "utf8"));
    assert.equal(execFileSync(MACHINE_NODE, [BIN, "--version"], { env, encoding: "utf8" }), `${version}\n`);
  });
});
