import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { isAlive } from "../../src/util/processes.ts";
import { eventually } from "../harness/eventually.ts";
import { BIN, envOf, goalpost, MACHINE_NODE, startGoalpost } from "../harness/goalpost.ts";
import { assertExit, Lab } from "../harness/lab.ts";

/** A suite that costs nothing to run, and passes while `value` is not "broken". */
const FILES = {
  value: "old\n",
  "test/run.sh": 'echo 1..1; grep -q broken value && echo "not ok 1 - works" || echo "ok 1 - works"\n',
};
const TESTS = ["--tests-command", "sh test/run.sh"];

const sh = (lab: Lab, line: string): string =>
  execFileSync("bash", ["-ec", line], { cwd: lab.project, env: lab.env, encoding: "utf8", stdio: "pipe" });

async function withBase(files = {}, prepare = "true"): Promise<Lab> {
  const lab = await Lab.open({ files: { ...FILES, ...files } });
  sh(lab, `git init -q; git config user.name test; git config user.email test@example.invalid; ${prepare}`);
  lab.commitAll();
  lab.git("tag", "base");
  return lab;
}

const verify = (lab: Lab, ...args: string[]) => goalpost(lab, "verify", "--base", "base", ...args);

/** All that a user could lose: each file with its mode and contents, and what is staged. */
const stateOf = (lab: Lab): string =>
  sh(
    lab,
    "find . -name .git -prune -o -printf '%p %m %l\\n' -type f -exec cksum {} \\; | sort; git ls-files -s; git rev-parse HEAD",
  );

const MIXED_WORK = `echo committed > value; git rm -q gone; git commit -qam Change
  echo staged > kept; git add kept; echo unstaged >> kept; chmod 600 kept
  mkdir new; echo untracked > new/file; ln -s value link`;

describe("goalpost verify", { concurrency: 2 }, () => {
  it("runs each side on its own files, and leaves all kinds of work as they were", async () => {
    await using lab = await withBase({ kept: "base\n", gone: "base\n" });
    sh(lab, MIXED_WORK);
    const before = stateOf(lab);
    const look = "(ls | xargs; cat value kept | xargs) >> ../seen";
    const outcome = await verify(lab, ...TESTS, "--setup", look, "--check", "echo check >> ../seen", "--json");
    assertExit(outcome, 0);
    assert.equal(
      lab.read("../seen"),
      "gone kept test value\nold base\nkept link new test value\ncommitted staged unstaged\ncheck\n",
    );
    assert.equal(stateOf(lab), before);
    const { status, changes, verify: facts } = JSON.parse(outcome.stdout);
    assert.deepEqual([status, changes.paths], ["complete", ["gone", "kept", "link", "new/file", "value"]]);
    assert.deepEqual(facts, { verdict: "holds", base: "base", mergeBase: lab.git("rev-parse", "base") });
    assert.match(outcome.stderr, /Setting up the merge base.*tests on the merge base.*tests on the change.*check/s);
    assert.deepEqual(readdirSync(join(lab.home, "goalpost/snapshots")), []);
  });

  it("compares with the merge base, and not with what the base has gained since", async () => {
    await using lab = await withBase();
    sh(lab, "git checkout -qb later; echo later > value; git commit -qam Later; git checkout -q -");
    assertExit(await goalpost(lab, "verify", "--base", "later", "--protect", "value"), 0);
    sh(lab, "echo mine > value");
    const outcome = await goalpost(lab, "verify", "--base", "later", "--protect", "value");
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /^The change is refused\nWhy: protected files differ: .*value/);
  });

  it("takes no gate from the change or from pi's settings", async () => {
    await using lab = await withBase({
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
      await using lab = await withBase({ kept: "base\n", gone: "base\n" });
      sh(lab, MIXED_WORK);
      const before = stateOf(lab);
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
      assert.equal(stateOf(lab), before);
    });

  it("writes the base's files as a checkout would, through its attributes and filters", async () => {
    await using lab = await withBase(
      { ".gitattributes": "*.bat eol=crlf\n*.up filter=up\n", "a.bat": "one\r\n", "b.up": "LOUD\n" },
      "git config filter.up.clean 'tr A-Z a-z'; git config filter.up.smudge 'tr a-z A-Z'",
    );
    sh(lab, "git rm -q .gitattributes; echo two > a.bat; echo quiet > b.up; git commit -qam Change");
    assertExit(await verify(lab, "--check", "true", "--setup", "cat a.bat b.up >> ../seen"), 0);
    assert.equal(lab.read("../seen"), "one\r\nLOUD\ntwo\nquiet\n");
  });

  const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;
  it("gives the base its own LFS files", { skip: !hasLfs && "git-lfs is not installed" }, async () => {
    await using lab = await withBase({ "data.bin": "first\n" }, "git lfs install --local; git lfs track '*.bin'");
    sh(lab, "echo second > data.bin; git commit -qam Change");
    const before = stateOf(lab);
    assertExit(await verify(lab, "--check", "true", "--setup", "cat data.bin >> ../seen"), 0);
    assert.deepEqual([lab.read("../seen"), stateOf(lab)], ["first\nsecond\n", before]);
  });

  it("swaps a changed file that is too large for a goal's snapshots", async () => {
    await using lab = await withBase({
      "test/expected": "old\n",
      "test/run.sh": 'echo 1..1; grep -qf value test/expected && echo "ok 1 - works" || echo "not ok 1 - works"\n',
    });
    sh(lab, "echo new > value; echo new > test/expected; truncate -s 11M test/expected");
    const before = stateOf(lab);
    const outcome = await verify(lab, ...TESTS, "--json");
    assertExit(outcome, 3);
    assert.deepEqual([JSON.parse(outcome.stdout).tests.changed[0].kind, stateOf(lab)], ["rewritten", before]);
  });

  it("names what it cannot swap in its answer, and refuses when that is protected", async () => {
    const commitInside = "git -C sub -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m Next";
    await using lab = await withBase(
      { ".gitignore": "*.cfg\n", "a.cfg": "", "b.cfg": "" },
      `git init -q sub; touch sub/file; ${commitInside}; git add -f *.cfg`,
    );
    sh(lab, `${commitInside}; git rm -q a.cfg; head -c 11000000 /dev/zero > test/large`);
    const before = stateOf(lab);
    const outcome = await verify(lab, "--protect", "value", "--markdown");
    assertExit(outcome, 0);
    assert.match(outcome.stdout, /Look at this first\n\n.*both sides ran with the change's sub, test\/large/);
    const refused = await verify(lab, ...["sub/*", "test", "*.cfg"].flatMap((glob) => ["--protect", glob]));
    assertExit(refused, 1);
    assert.match(refused.stdout, /Why: protected files differ, or may: sub, test\/large, a\.cfg\n/);
    assert.equal(stateOf(lab), before);
  });

  it("judges a checkout that holds the untracked output of an earlier run", async () => {
    await using lab = await withBase();
    lab.write({ value: "new\n", report: "earlier\n" });
    const outcome = await verify(lab, "--tests-command", "cp value report; sh test/run.sh");
    assertExit(outcome, 0);
    const [, saved] = /Note: report changed .* is in (.*)\.\n/.exec(outcome.stdout);
    assert.equal(readFileSync(join(saved, "report"), "utf8"), "earlier\n");
  });

  it("says when a test that fails did so on the merge base too", async () => {
    await using lab = await withBase({ value: "broken\n" });
    const outcome = await verify(lab, ...TESTS);
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /On the merge base, 1 test failed already\. With --tests-no-worse/);
  });

  it("does not take what only the change ignores for files of the base", async () => {
    await using lab = await withBase({ untracks: "base\n" });
    sh(
      lab,
      "printf 'deps\\nuntracks\\n' > .gitignore; mkdir deps; touch deps/a; git rm -q --cached untracks; echo mine > untracks",
    );
    const before = stateOf(lab);
    const outcome = await verify(lab, ...TESTS, "--json");
    assertExit(outcome, 0);
    assert.deepEqual(JSON.parse(outcome.stdout).changes.paths, [".gitignore", "untracks"]);
    assert.equal(stateOf(lab), before);
  });

  it("keeps the change's lockfile when the base's setup rewrites it, and any other edit made meanwhile", async () => {
    await using lab = await withBase({ "package-lock.json": "base\n" });
    lab.write({ "package-lock.json": "change\n", value: "new\n" });
    const rewrite = (name: string) => ["--setup", `if grep -q old value; then echo rewritten > ${name}; fi`];
    assertExit(await verify(lab, ...TESTS, ...rewrite("package-lock.json")), 0);
    assert.equal(lab.read("package-lock.json"), "change\n");

    const outcome = await verify(lab, ...TESTS, ...rewrite("value"));
    assertExit(outcome, 1);
    const [, saved] = /Nothing was judged\. value changed .* is in (.*)\.\n/.exec(outcome.stderr);
    assert.deepEqual([lab.read("value"), readFileSync(join(saved, "value"), "utf8")], ["rewritten\n", "new\n"]);
  });

  it("can be redirected into the checkout", async () => {
    await using lab = await withBase();
    const line = `echo new > value; '${MACHINE_NODE}' '${BIN}' verify --base base --check true --json > out.json 2> out.log`;
    execFileSync("bash", ["-c", line], { cwd: lab.project, env: envOf(lab) });
    assert.deepEqual(JSON.parse(lab.read("out.json")).changes.paths, ["value"]);
  });

  it("gives the output of a check that fails", async () => {
    await using lab = await withBase();
    const outcome = await verify(lab, "--check", "printf 'one\\n\\033[31mtwo'; exit 4");
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /exited 4\n {2}one\n {2}two\nBase: base/);
  });

  it("refuses, and asks no approval, when a setup fails or the base's tests cannot run", async () => {
    await using lab = await withBase();
    for (const [args, cause] of [
      [[...TESTS, "--setup", "echo no registry; exit 7"], /exited 7 on the merge base:\nno registry/],
      [["--tests-command", "no-such-runner"], /baseline could not be taken.*could not start/],
    ]) {
      const outcome = await verify(lab, ...args, "--json");
      assertExit(outcome, 1);
      assert.match(JSON.parse(outcome.stdout).reason, cause);
    }
  });

  it("tells a shallow clone how to fetch the base, and that line works", async () => {
    await using lab = await withBase({}, "git checkout -qb trunk");
    sh(lab, "git checkout -qb topic; echo new > value; git commit -qam Change");
    sh(lab, `git clone -q --depth 1 --branch topic file://${lab.project} ../clone`);
    const inClone = (base = "origin/trunk") =>
      startGoalpost(lab, ["verify", "--base", base, ...TESTS], join(lab.root, "clone")).outcome;
    const refused = await inClone();
    assertExit(refused, 2);
    sh(lab, `cd ../clone; ${/shallow clone.*\n.*\n +(git fetch .*)/.exec(refused.stderr)[1]}`);
    assertExit(await inClone(), 0);
    assert.match((await inClone("trunk")).stderr, /names no commit\.\nA branch of the remote is named as in origin\//);
  });

  it("fetches the base's files in a partial clone", async () => {
    await using lab = await withBase({}, "git config uploadpack.allowFilter true");
    sh(lab, `echo new > value; git commit -qam Change; git clone -q --filter=blob:none file://${lab.project} ../clone`);
    assertExit(await startGoalpost(lab, ["verify", "--base", "base", ...TESTS], join(lab.root, "clone")).outcome, 0);
  });

  it("exits 2 for bad usage, with the cause and nothing on stdout", async () => {
    await using lab = await withBase();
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
