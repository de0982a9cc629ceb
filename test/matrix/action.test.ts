// The steps of action.yml, run as GitHub's runner runs them, in the shallow clone that actions/checkout makes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { MACHINE_NODE } from "../harness/goalpost.ts";
import { type Lab, REPO } from "../harness/lab.ts";
import { addTest, BREAK, FILES, FIX, listCommands, REWRITE, UNTESTED } from "../harness/reviewed-project.ts";
import { openWithBase, sh } from "../harness/verify-project.ts";

const action = parse(readFileSync(join(REPO, "action.yml"), "utf8"));
const [installStep, verifyStep] = action.runs.steps;
const runnerTemp = mkdtempSync(join(tmpdir(), "goalpost-runner-"));

function evaluate(text: string, context: Record<string, string>): string {
  return text.replace(/\$\{\{ (\S+) \}\}/g, (_match, name) => context[name] ?? assert.fail(`${name} is not known`));
}

function runStep(step, cwd: string, jobEnv, inputs = {}) {
  const context = { "github.base_ref": jobEnv.GITHUB_BASE_REF ?? "" };
  for (const [name, input] of Object.entries<{ default: string }>(action.inputs))
    context[`inputs.${name}`] = inputs[name] ?? evaluate(input.default, context);
  const env = { ...jobEnv, CI: "true", GITHUB_ACTIONS: "true", GITHUB_ACTION_PATH: REPO, RUNNER_TEMP: runnerTemp };
  env.PATH = dirname(MACHINE_NODE) + delimiter + env.PATH;
  for (const [name, value] of Object.entries<string>(step.env ?? {})) env[name] = evaluate(value, context);
  const args = ["--noprofile", "--norc", "-eo", "pipefail", "-c", evaluate(step.run, context)];
  const { status, stdout, stderr } = spawnSync(step.shell, args, { cwd, env, encoding: "utf8" });
  return { status, log: stdout + stderr };
}

/** The pull request is known only by its merge ref, as one from a fork is. The base has moved on since it began. */
async function openPullRequest(change: string, files = {}, prepare = "true"): Promise<Lab> {
  const lab = await openWithBase({ ...FILES, ".gitignore": "node_modules\n", ...files }, prepare);
  sh(
    lab,
    `git branch -M main; git checkout -q --detach; ${change}; git add -A; git commit -qm Change; head=$(git rev-parse HEAD)
    git checkout -q main; echo other > other.js; git add -A; git commit -qm Other
    git checkout -q --detach; git merge -q --no-ff -m Merge $head; git update-ref refs/pull/1/merge HEAD; git checkout -q main
    git init -q ../clone; cd ../clone; git remote add origin "file://$OLDPWD"
    git fetch -q --no-tags --depth=1 origin +refs/pull/1/merge:refs/remotes/pull/1/merge; git checkout -q pull/1/merge`,
  );
  return lab;
}

function runJob(lab: Lab, expectedStatus: number, inputs = {}, baseRef = "main") {
  const summaryFile = join(lab.project, "../summary.md");
  rmSync(summaryFile, { force: true });
  const env = { ...lab.env, GITHUB_BASE_REF: baseRef, GITHUB_STEP_SUMMARY: summaryFile };
  const { status, log } = runStep(verifyStep, join(lab.project, "../clone"), env, inputs);
  assert.equal(status, expectedStatus, log);
  return { log, commands: listCommands(log).join("\n"), summary: readFileSync(summaryFile, "utf8") };
}

describe("the Action", () => {
  before(() => {
    assert.equal(action.runs.steps.length, 2);
    const { status, log } = runStep(installStep, runnerTemp, process.env);
    assert.equal(status, 0, log);
  });
  after(() => rmSync(runnerTemp, { recursive: true, force: true }));

  it("fetches the base, and names the test that shows a change and the part that none notices", async () => {
    await using lab = await openPullRequest(`${FIX}; ${UNTESTED}`);
    const { commands, summary } = runJob(lab, 0);
    assert.match(commands, /^::notice file=src\/math.js,line=13,[^\n]*$/);
    assert.match(summary, /against origin\/main.*show the change: `test\/math.test.js: doubles`/s);
    assert.doesNotMatch(summary, /other\.js|Uncommitted/);
    assert.equal(sh(lab, "git -C ../clone status --porcelain"), "");
    assert.equal(runJob(lab, 0, { untested: "False" }).commands, "");
  });

  it("is red for a regression", async () => {
    await using lab = await openPullRequest(BREAK);
    assert.match(runJob(lab, 1).commands, /^::error file=test\/math.test.js,line=4,.*adds/);
  });

  it("is red for a changed test only if asked", async () => {
    await using lab = await openPullRequest(REWRITE);
    assert.match(runJob(lab, 0).commands, /^::warning file=test\/math.test.js,line=4,/);
    runJob(lab, 3, { "fail-on-changed-tests": "true" });
  });

  it("is green for a change to docs, though a test fails on the base, and red if proof is demanded", async () => {
    await using lab = await openPullRequest("echo More >> README.md", {}, addTest("fails", "assert.fail()"));
    const { commands, summary } = runJob(lab, 0);
    assert.equal(commands, "");
    assert.match(summary, /documentation changed, and no source code/);
    assert.match(runJob(lab, 1, { prove: "true" }).commands, /^::error .*For a change to documentation/);
  });

  for (const [kind, prepare, command] of [
    ["with a lockfile", "npm install --package-lock-only --offline", "npm ci"],
    ["with no lockfile", "true", "npm install --no-package-lock"],
  ])
    it(`installs the dependencies of a project ${kind}, unless an earlier step has`, async () => {
      const manifest = { ...JSON.parse(FILES["package.json"]), dependencies: { local: "file:local" } };
      const files = {
        "package.json": JSON.stringify(manifest),
        "local/package.json": '{ "name": "local", "version": "1.0.0" }',
        "local/index.js": "",
        "test/math.test.js": `require("local");\n${FILES["test/math.test.js"]}`,
      };
      await using lab = await openPullRequest("echo More >> README.md", files, prepare);
      runJob(lab, 1, { setup: "none" });
      assert.match(runJob(lab, 0).log, new RegExp(`Setting up the merge base: ${command}\n.*the change: npm`, "s"));
      assert.doesNotMatch(runJob(lab, 0).log, /Setting up/);
    });

  it("installs again if the change adds a dependency, though there is no lockfile to show it", async () => {
    const files = { "local/package.json": '{ "name": "local", "version": "1.0.0" }', "local/index.js": "" };
    const change = `npm pkg set dependencies.local=file:local; echo 'require("local");' >> src/math.js`;
    await using lab = await openPullRequest(change, files);
    sh(lab, "mkdir ../clone/node_modules");
    assert.match(runJob(lab, 0, { untested: "false" }).log, /Setting up the change: npm install/);
  });

  it("installs each project below the root that it tests, and no other", async () => {
    const manifest = JSON.stringify({ ...JSON.parse(FILES["package.json"]), dependencies: { local: "file:../local" } });
    const files = { "local/package.json": '{ "name": "local", "version": "1.0.0" }', "local/index.js": "" };
    for (const folder of ["api", "my web", "examples"]) {
      files[`${folder}/package.json`] = manifest;
      files[`${folder}/test/math.test.js`] = 'require("node:test")("loads", () => require("local"));';
    }
    const prepare = "rm -r package.json src test; (cd api; npm install --package-lock-only --offline)";
    await using lab = await openPullRequest("echo More >> README.md", files, prepare);
    const { log } = runJob(lab, 0);
    assert.match(log, /the change: \(cd api && npm ci\) && \(cd 'my web' && npm install --no-package-lock\)\n/);
    assert.match(log, /tests: 2 passed;/);
    assert.doesNotMatch(runJob(lab, 0).log, /Setting up/);
  });

  it("takes a tag, a commit or an expression as its base", async () => {
    await using lab = await openPullRequest("echo More >> README.md");
    const args = "--protect other.js";
    runJob(lab, 0, { base: "HEAD~1", args }, "");
    runJob(lab, 0, { base: lab.git("rev-parse", "main"), args }, "");
    assert.match(runJob(lab, 0, { base: "base" }, "").summary, /other\.js/);
  });

  it("keeps its inputs as text", async () => {
    await using lab = await openPullRequest("echo More >> README.md");
    const args = `--check 'test "$0" != "a b"'\n--tests-files "$(touch ../expanded)" --tests-files ;touch`;
    const { summary } = runJob(lab, 0, { args, setup: 'echo "it\'s" >> ../setup\necho two >> ../setup' });
    assert.match(summary, /test "\$0" != "a b"/);
    assert.equal(lab.read("../setup"), "it's\ntwo\nit's\ntwo\n");
    runJob(lab, 2, { base: "$(touch ../expanded)" });
    assert.equal(lab.read("../expanded"), undefined);
  });

  it("refuses a bad input by its name", async () => {
    await using lab = await openPullRequest("echo More >> README.md");
    assert.match(runJob(lab, 2, { prove: "maybe" }).commands, /^::error .*The input prove takes true or false/);
    assert.match(runJob(lab, 2, { args: "--porve" }).commands, /^::error .*The input args .*--porve/);
    assert.match(runJob(lab, 2, { base: "--upload-pack=x" }).commands, /^::error .*The input base/);
    assert.match(runJob(lab, 2, {}, "").commands, /^::error .*not for a pull request/);
  });
});
