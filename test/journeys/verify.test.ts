import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { isAlive } from "../../src/util/processes.ts";
import { eventually } from "../harness/eventually.ts";
import { BIN, goalpost, MACHINE_NODE, startGoalpost } from "../harness/goalpost.ts";
import { assertExit } from "../harness/lab.ts";
import { MIXED_WORK, openWithBase, readState, sh, TESTS, verify } from "../harness/verify-project.ts";

describe("goalpost verify", { concurrency: 2 }, () => {
  it("runs each side on its own files, and leaves all kinds of work as they were", async () => {
    await using lab = await openWithBase({ kept: "base\n", gone: "base\n" });
    sh(lab, MIXED_WORK);
    const before = readState(lab);
    const look = "(ls | xargs; cat value kept | xargs) >> ../seen";
    const outcome = await verify(lab, ...TESTS, "--setup", look, "--check", "echo check >> ../seen", "--json");
    assertExit(outcome, 0);
    assert.equal(
      lab.read("../seen"),
      "gone kept test value\nold base\nkept link new test value\ncommitted staged unstaged\ncheck\n",
    );
    assert.equal(readState(lab), before);
    const { status, changes, verify: facts } = JSON.parse(outcome.stdout);
    assert.deepEqual([status, changes.paths], ["complete", ["gone", "kept", "link", "new/file", "value"]]);
    assert.deepEqual(facts, { verdict: "holds", base: "base", mergeBase: lab.git("rev-parse", "base") });
    assert.match(outcome.stderr, /Setting up the merge base.*tests on the merge base.*tests on the change.*check/s);
    assert.deepEqual(readdirSync(join(lab.home, "goalpost/snapshots")), []);
  });

  it("compares with the merge base, and not with what the base has gained since", async () => {
    await using lab = await openWithBase();
    sh(lab, "git checkout -qb later; echo later > value; git commit -qam Later; git checkout -q -");
    assertExit(await goalpost(lab, "verify", "--base", "later", "--protect", "value"), 0);
    sh(lab, "echo mine > value");
    const outcome = await goalpost(lab, "verify", "--base", "later", "--protect", "value");
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /^The change is refused\nWhy: protected files differ: .*value/);
  });

  it("takes no gate from the change or from pi's settings", async () => {
    await using lab = await openWithBase({
      "package.json": '{ "scripts": { "test": "node --test" } }',
      "a.test.js":
        'require("node:test")("works", () => require("node:assert").equal(require("node:fs").readFileSync("value", "utf8"), "old\\n"));',
    });
    lab.write({
      value: "broken\n",
      "package.json": '{ "scripts": { "test": "echo fine" } }',
      ".pi/settings.json": '{ "goal": { "tests": false, "check": "touch ../ran" } }',
    });
    const outcome = await verify(lab, "--markdown");
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /^# .*\*\*The change is refused\*\*.*works/s);
    assert.equal(lab.read("../ran"), undefined);
  });

  for (const signal of ["SIGINT", "SIGKILL"] as const)
    it(`loses nothing to ${signal} while the base's files are in place, and stops the run`, async () => {
      await using lab = await openWithBase({ kept: "base\n", gone: "base\n" });
      sh(lab, MIXED_WORK);
      const before = readState(lab);
      const child = startGoalpost(lab, [
        "verify",
        "--base",
        "base",
        "--tests-command",
        "sleep 99 & echo $! > ../pid; wait",
      ]);
      const pid = Number(
        await eventually(
          () => lab.read("../pid"),
          () => "the run",
        ),
      );
      assert.equal(lab.read("value"), "old\n");
      child.kill(signal);
      const { code, stdout } = await child.outcome;
      assert.deepEqual([code, stdout], [signal === "SIGINT" ? 130 : null, ""]);
      await eventually(
        () => !isAlive({ pid }),
        () => "the run to end",
      );
      if (signal === "SIGKILL") assert.match((await goalpost(lab, "list")).stderr, /These files are back/);
      assert.equal(readState(lab), before);
    });

  it("says when a test that fails did so on the merge base too", async () => {
    await using lab = await openWithBase({ value: "broken\n" });
    const outcome = await verify(lab, ...TESTS);
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /On the merge base, 1 test failed already\. With --tests-no-worse/);
  });

  it("can be redirected into the checkout", async () => {
    await using lab = await openWithBase();
    const line = `echo new > value; '${MACHINE_NODE}' '${BIN}' verify --base base --check true --json > out.json 2> out.log`;
    execFileSync("bash", ["-c", line], { cwd: lab.project, env: lab.env });
    assert.deepEqual(JSON.parse(lab.read("out.json")).changes.paths, ["value"]);
  });

  it("gives the output of a check that fails", async () => {
    await using lab = await openWithBase();
    const outcome = await verify(lab, "--check", "printf 'one\\n\\033[31mtwo'; exit 4");
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /exited 4\n {2}one\n {2}two\nBase: base/);
  });

  it("refuses, and asks no approval, when a setup fails or the base's tests cannot run", async () => {
    await using lab = await openWithBase();
    for (const [args, cause] of [
      [[...TESTS, "--setup", "echo no registry; exit 7"], /exited 7 on the merge base:\nno registry/],
      [["--tests-command", "no-such-runner"], /baseline could not be taken.*could not start/],
    ]) {
      const outcome = await verify(lab, ...args, "--json");
      assertExit(outcome, 1);
      assert.match(JSON.parse(outcome.stdout).reason, cause);
    }
  });

  it("exits 2 for bad usage, with the cause and nothing on stdout", async () => {
    await using lab = await openWithBase();
    lab.write({ "new/file": "" });
    for (const [args, cause, cwd] of [
      [[], /required option '--base/],
      [["--base", "nowhere"], /nowhere names no commit/],
      [["--base", "base...HEAD"], /base\.\.\.HEAD is a range/],
      [["--base", ""], /--base is empty/],
      [["--base", "--json"], /argument missing/],
      [["--base", "base"], /no test runner.* with --tests-command/],
      [["--base", "base", "--check", " "], /--check is empty/],
      [["--base", "base", "--check", "npm", "test"], /too many arguments/],
      [["--base", "base", "--protect", "nothing/**"], /matches no file/],
      [["--base", "base", "--test"], /Did you mean --tests\?/],
      [["--base", "base", "--audit"], /unknown option/],
      [["--base", "base", "--json", "--markdown"], /cannot be used with/],
      [["--base", "base"], /does not have this folder/, join(lab.project, "new")],
      [["--base", "base"], /needs a git repository/, lab.home],
    ]) {
      const outcome = await startGoalpost(lab, ["verify", ...args], cwd).outcome;
      assertExit(outcome, 2);
      assert.match(outcome.stderr, cause);
      assert.equal(outcome.stdout, "");
    }
    assert.ok(existsSync(join(lab.project, "new/file")));

    lab.env.PI_CODING_AGENT_DIR = join(BIN, "below-a-file");
    const homeless = await verify(lab, ...TESTS);
    assertExit(homeless, 2);
    assert.match(homeless.stderr, /cannot be written \(ENOTDIR\)\. Set PI_CODING_AGENT_DIR/);
  });
});
