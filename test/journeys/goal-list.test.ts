import assert from "node:assert/strict";
import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { goalpost, listed } from "../harness/goalpost.ts";
import { assertExit, assertStatus, Lab } from "../harness/lab.ts";
import { block, claim, hang, runGates, shell, use, work } from "../harness/replies.ts";
import { hasTmux } from "../harness/terminal.ts";

const standing = async (lab: Lab, ...args: string[]) =>
  (await listed(lab, ...args)).map(({ objective, status }) => `${objective}: ${status}`);

describe("finding a goal again", () => {
  it("gives the receipt, log and patch that pi gives, and leaves the session as it is", async () => {
    await using lab = await Lab.open({ worker: [work(1), block("no key")] });
    lab.commitAll();
    assertStatus(await lab.run("/goal --check true Ship"), "blocked");
    const { receipt } = lab;
    const [{ id, updatedAt, ...rest }, ...others] = await listed(lab);
    const expected = { status: "blocked", objective: "Ship", cwd: lab.project, session: lab.sessionFile, branch: null };
    assert.deepEqual(
      [rest, others],
      [{ ...expected, costUsd: receipt.costUsd, needs: "your help (no key)", next: `/goal resume ${id}` }, []],
    );
    assert.ok(Date.parse(updatedAt) >= Date.parse(receipt.startedAt));
    const log = `${(await lab.goal("log")).notices}\n`;
    const patch = (await lab.print("/goal diff", "--continue")).stdout;

    appendFileSync(lab.sessionFile, '{"type":"message","id":"cut sh');
    const session = readFileSync(lab.sessionFile, "utf8");
    assert.deepEqual(JSON.parse((await goalpost(lab, "show", id.slice(0, 3).toUpperCase(), "--json")).stdout), receipt);
    assert.equal((await goalpost(lab, "log")).stdout, log);
    lab.write({ later: "not the goal's\n" });
    assert.equal((await goalpost(lab, "diff", id)).stdout, patch);
    const { stdout } = await goalpost(lab, "show");
    assert.match(stdout, /Status: blocked: no key/);
    assert.ok(stdout.endsWith(`Reopen: cd ${lab.project} && pi --session ${lab.sessionFile}\n`), stdout);
    assert.equal(readFileSync(lab.sessionFile, "utf8"), session);

    const inAnotherSession = await lab.run("/goal");
    assert.match(
      inAnotherSession.warnings,
      /Another goal here needs you: "Ship" \(blocked\)\.\n.*Next: \/goal resume \w{8}$/,
    );
    assert.match((await lab.run("/goal list")).notices, new RegExp(`${id} +blocked .* Ship`));
    assert.equal(lab.requests.length, 3);

    assertExit(await goalpost(lab, "remove", id), 0);
    assert.deepEqual([await listed(lab), readdirSync(join(lab.home, "goalpost/snapshots"))], [[], []]);
    assert.equal(lab.read("work-1"), "done\n");
  });

  it("keeps each goal of a session apart, also one that was replaced, and a fork's goal once", async () => {
    await using lab = await Lab.open({
      worker: [work(1), block("stuck"), "Stuck.", work(2), block("again"), "Again.", claim],
    });
    lab.commitAll();
    await lab.run("/goal First");
    await lab.goal("--replace Second");
    assertStatus(await lab.run("/goal resume", "--fork", lab.sessionFile), "complete");
    assert.deepEqual(await standing(lab), ["Second: complete", "First: cleared"]);
    const [second, first] = await listed(lab);
    assert.notEqual(second.session, first.session);
    for (const [{ id, objective }, file] of [
      [first, "work-1"],
      [second, "work-2"],
    ]) {
      const receipt = JSON.parse((await goalpost(lab, "show", id, "--json")).stdout);
      assert.deepEqual([receipt.objective, receipt.changes.paths], [objective, [file]]);
    }
    assert.doesNotMatch((await lab.run("/goal")).warnings, /needs you/);
  });

  it("shows a goal as running, and refuses to remove it, only while its process lives", async () => {
    await using lab = await Lab.open({ worker: [work(1), hang] });
    const child = lab.start(["-p", "/goal Ship"]);
    child.stdin.end();
    await lab.request(2);
    const [{ id, status }] = await listed(lab);
    assert.equal(status, "active");
    const refused = await goalpost(lab, "remove", id, "--force");
    assertExit(refused, 1);
    assert.match(refused.stderr, /is running/);
    child.kill("SIGKILL");
    await child.outcome;
    assert.deepEqual(await standing(lab), ["Ship: paused"]);
    assert.equal(JSON.parse((await goalpost(lab, "show", "--json")).stdout).status, "paused");
  });

  it("keeps the index private, and loses no goal with it", async () => {
    await using lab = await Lab.open({ worker: [block("no key"), "Blocked.", claim] });
    await lab.run("/goal Ship");
    const folder = join(lab.home, "goalpost/goals");
    const [{ id }] = await listed(lab);
    assert.deepEqual(
      [folder, join(folder, `${id}.json`)].map((path) => statSync(path).mode & 0o777),
      [0o700, 0o600],
    );
    writeFileSync(join(folder, `${id}.json`), "\0{");
    assert.deepEqual(await listed(lab), []);
    await lab.goal("status");
    assert.equal((await listed(lab))[0].id, id);

    rmSync(folder, { recursive: true });
    writeFileSync(folder, "");
    assertStatus(await lab.goal("resume"), "complete");
    assert.deepEqual(await standing(lab), ["Ship: complete"]);
  });

  it("removes a worktree only when nothing would be lost, or by force, and keeps its branch", async () => {
    await using lab = await Lab.open({ worker: [work(1), block("no key")] });
    lab.commitAll();
    lab.setGitUser();
    assertStatus(await lab.run("/goal --worktree night Ship"), "blocked");
    const [{ id, branch, cwd }] = await listed(lab);
    assert.deepEqual([branch, cwd], ["night", lab.receipt.branch.worktree]);
    const refused = await goalpost(lab, "remove", id);
    assertExit(refused, 1);
    assert.match(refused.stderr, /which is blocked, still uses it.*uncommitted work: work-1/s);
    assert.match((await goalpost(lab, "diff")).stdout, /work-1/);
    const labels = (await goalpost(lab, "show")).stdout.match(/^(Branch|Worktree|Reopen)/gm);
    assert.deepEqual(labels, ["Branch", "Worktree", "Reopen"]);

    // Its snapshots outlive the folder.
    renameSync(cwd, `${cwd}-aside`);
    const { changes, git } = JSON.parse((await goalpost(lab, "show", "--json")).stdout);
    assert.deepEqual([changes.paths, git], [["work-1"], undefined]);
    renameSync(`${cwd}-aside`, cwd);

    assertExit(await goalpost(lab, "remove", id, "--force"), 0);
    assert.deepEqual([existsSync(cwd), lab.git("branch", "--list", "night")], [false, "night"]);
  });

  it("saves a file that was made while the set-up ran, and deletes what was installed", async () => {
    await using lab = await Lab.open({ files: { ".gitignore": "node_modules\n*.db\n" }, worker: [runGates, claim] });
    lab.commitAll();
    lab.setGitUser();
    const setup = "mkdir node_modules; touch node_modules/a; echo mine > dev.db";
    assertStatus(await lab.run(`/goal --worktree night --setup '${setup}' Ship`), "complete");
    const [{ id, cwd }] = await listed(lab);
    const { stderr } = await goalpost(lab, "remove", id);
    assert.match(stderr, /may be yours: dev\.db\. /);
    const folder = /kept in (.*), which/.exec(stderr)[1];
    assert.deepEqual([existsSync(cwd), readFileSync(`${folder}/dev.db`, "utf8")], [false, "mine\n"]);
  });

  it("keeps the ignored files that the agent wrote, and a goal whose last commit fell short", async () => {
    const files = { "lib/mul.js": "", "lib/notes.txt": "", "main.js": 'require("./lib/mul.js");' };
    const writes = Object.entries(files).map(([path, content]) => use("write", { path, content }));
    await using lab = await Lab.open({
      files: { ".gitignore": "lib/\n" },
      worker: [...writes, shell("truncate -s 11M big"), claim],
    });
    lab.commitAll();
    lab.setGitUser();
    const run = await lab.print("/goal --worktree night Ship");
    assertExit(run, 1);
    assert.match(run.stderr, /leaves out big \(over 10 MB/);
    const [{ id, cwd, uncommitted }] = await listed(lab);
    assert.equal(uncommitted, true);
    assert.match((await lab.run("/goal")).warnings, /complete but not committed/);
    assert.match((await goalpost(lab, "list")).stdout, / complete .* night \(not committed\) /);
    assert.match((await goalpost(lab, "remove", id)).stderr, /ignor.*: lib\b/);
    rmSync(cwd, { recursive: true });
    const refused = await goalpost(lab, "remove", id);
    assertExit(refused, 1);
    assert.match(refused.stderr, /its snapshots may be the only copy/);
  });

  it("names a goal that needs the user when the terminal starts", { skip: !hasTmux && !process.env.CI }, async () => {
    await using lab = await Lab.open({ worker: [block("no key")] });
    await lab.run("/goal Ship");
    await (await lab.terminal()).waitFor(/Another goal here needs you: "Ship" \(blocked\)/);
  });
});
