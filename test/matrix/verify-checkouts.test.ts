// goalpost verify in unusual checkouts: filters, LFS, large files, submodules, and shallow or partial clones.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { startGoalpost, useMachineNode } from "../harness/goalpost.ts";
import { assertExit } from "../harness/lab.ts";
import { openWithBase, readState, sh, TESTS, verify } from "../harness/verify-project.ts";

useMachineNode();

describe("goalpost verify", { concurrency: 2 }, () => {
  it("writes the base's files as a checkout would, through its attributes and filters", async () => {
    await using lab = await openWithBase(
      { ".gitattributes": "*.bat eol=crlf\n*.up filter=up\n", "a.bat": "one\r\n", "b.up": "LOUD\n" },
      "git config filter.up.clean 'tr A-Z a-z'; git config filter.up.smudge 'tr a-z A-Z'",
    );
    sh(lab, "git rm -q .gitattributes; echo two > a.bat; echo quiet > b.up; git commit -qam Change");
    assertExit(await verify(lab, "--check", "true", "--setup", "cat a.bat b.up >> ../seen"), 0);
    assert.equal(lab.read("../seen"), "one\r\nLOUD\ntwo\nquiet\n");
  });

  const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;
  it("gives the base its own LFS files", { skip: !hasLfs && "git-lfs is not installed" }, async () => {
    await using lab = await openWithBase({ "data.bin": "first\n" }, "git lfs install --local; git lfs track '*.bin'");
    sh(lab, "echo second > data.bin; git commit -qam Change");
    const before = readState(lab);
    assertExit(await verify(lab, "--check", "true", "--setup", "cat data.bin >> ../seen"), 0);
    assert.deepEqual([lab.read("../seen"), readState(lab)], ["first\nsecond\n", before]);
  });

  it("swaps a changed file that is too large for a goal's snapshots", async () => {
    await using lab = await openWithBase({
      "test/expected": "old\n",
      "test/run.sh": 'echo 1..1; grep -qf value test/expected && echo "ok 1 - works" || echo "not ok 1 - works"\n',
    });
    sh(lab, "echo new > value; echo new > test/expected; truncate -s 11M test/expected");
    const before = readState(lab);
    const outcome = await verify(lab, ...TESTS, "--json");
    assertExit(outcome, 3);
    assert.deepEqual([JSON.parse(outcome.stdout).tests.changed[0].kind, readState(lab)], ["rewritten", before]);
  });

  it("names what it cannot swap in its answer, and refuses when that is protected", async () => {
    const commitInside = "git -C sub -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m Next";
    await using lab = await openWithBase(
      { ".gitignore": "*.cfg\n", "a.cfg": "", "b.cfg": "" },
      `git init -q sub; touch sub/file; ${commitInside}; git add -f *.cfg`,
    );
    sh(lab, `${commitInside}; git rm -q a.cfg; head -c 11000000 /dev/zero > test/large`);
    const before = readState(lab);
    const outcome = await verify(lab, "--protect", "value", "--markdown");
    assertExit(outcome, 0);
    assert.match(outcome.stdout, /Look at this first\n\n.*both sides ran with the change's sub, test\/large/);
    const refused = await verify(lab, ...["sub/*", "test", "*.cfg"].flatMap((glob) => ["--protect", glob]));
    assertExit(refused, 1);
    assert.match(refused.stdout, /Why: protected files differ, or may: sub, test\/large, a\.cfg\n/);
    assert.equal(readState(lab), before);
  });

  it("tells a shallow clone how to fetch the base, and that line works", async () => {
    await using lab = await openWithBase({}, "git checkout -qb trunk");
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
    await using lab = await openWithBase({}, "git config uploadpack.allowFilter true");
    sh(lab, `echo new > value; git commit -qam Change; git clone -q --filter=blob:none file://${lab.project} ../clone`);
    assertExit(await startGoalpost(lab, ["verify", "--base", "base", ...TESTS], join(lab.root, "clone")).outcome, 0);
  });

  it("does not take what only the change ignores for files of the base", async () => {
    await using lab = await openWithBase({ untracks: "base\n" });
    sh(
      lab,
      "printf 'deps\\nuntracks\\n' > .gitignore; mkdir deps; touch deps/a; git rm -q --cached untracks; echo mine > untracks",
    );
    const before = readState(lab);
    const outcome = await verify(lab, ...TESTS, "--json");
    assertExit(outcome, 0);
    assert.deepEqual(JSON.parse(outcome.stdout).changes.paths, [".gitignore", "untracks"]);
    assert.equal(readState(lab), before);
  });

  it("keeps the change's lockfile when the base's setup rewrites it, and any other edit made meanwhile", async () => {
    await using lab = await openWithBase({ "package-lock.json": "base\n" });
    lab.write({ "package-lock.json": "change\n", value: "new\n" });
    const rewrite = (name: string) => ["--setup", `if grep -q old value; then echo rewritten > ${name}; fi`];
    assertExit(await verify(lab, ...TESTS, ...rewrite("package-lock.json")), 0);
    assert.equal(lab.read("package-lock.json"), "change\n");

    const outcome = await verify(lab, ...TESTS, ...rewrite("value"));
    assertExit(outcome, 1);
    const [, saved] = /Nothing was judged\. value changed .* is in (.*)\.\n/.exec(outcome.stderr);
    assert.deepEqual([lab.read("value"), readFileSync(join(saved, "value"), "utf8")], ["rewritten\n", "new\n"]);
  });

  it("judges a checkout that holds the untracked output of an earlier run", async () => {
    await using lab = await openWithBase();
    lab.write({ value: "new\n", report: "earlier\n" });
    const outcome = await verify(lab, "--tests-command", "cp value report; sh test/run.sh");
    assertExit(outcome, 0);
    const [, saved] = /Note: report changed .* is in (.*)\.\n/.exec(outcome.stdout);
    assert.equal(readFileSync(join(saved, "report"), "utf8"), "earlier\n");
  });
});
