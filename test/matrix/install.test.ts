import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { LINES, SAMPLE } from "../../scripts/sample.ts";
import { MACHINE_NODE } from "../harness/goalpost.ts";
import { assertExit, Lab, REPO } from "../harness/lab.ts";
import { claim, use, verdict } from "../harness/replies.ts";

const run = (command, args, options) => execFileSync(command, args, { encoding: "utf8", stdio: "pipe", ...options });

function pack(lab) {
  const [tarball] = Object.values(
    JSON.parse(run("npm", ["pack", "--json", "--pack-destination", lab.root], { cwd: REPO })),
  );
  return { path: join(lab.root, tarball.filename), names: tarball.files.map(({ path }) => path) };
}

const SOURCES = {
  "a tarball": (lab) => `file:${pack(lab).path}`,
  "a git URL"(lab) {
    const copy = join(lab.root, "copy");
    for (const name of [...pack(lab).names, "package-lock.json"]) cpSync(join(REPO, name), join(copy, name));
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
      ["commit", "-qm", "Copy"],
    ])
      lab.git("-C", copy, ...args);
    return `git+file://${copy}`;
  },
};

describe("the package", () => {
  for (const [from, source] of Object.entries(SOURCES))
    it(`installed from ${from}, runs a goal with every gate and offers its skill`, async () => {
      await using lab = await Lab.open({
        extensions: [],
        files: { ...SAMPLE, "PLAN.md": "- [ ] Fix it\n" },
        worker: [
          ...LINES.slice(0, -2),
          use("check_goal", { completed_items: [{ id: "item-1", evidence: "seen" }] }),
          claim,
        ],
        reviewer: [verdict(true)],
      });
      // npm needs the user's own registry settings and cache.
      const env = { ...process.env, PI_CODING_AGENT_DIR: lab.home };
      run(process.execPath, [lab.cli, "install", `npm:pi-goalpost@${source(lab)}`], { cwd: lab.project, env });
      lab.commitAll();
      const gates =
        "--prove --plan PLAN.md --minimize 'grep -c zebra slug.js' --target 0 --check true --protect package.json --audit";
      assertExit(await lab.print(`/goal ${gates} Ship`), 0);
      assert.match(lab.requests[3].news, /Claim refused/);
      assert.match(lab.requests[0].transcript, /<name>write-goal<\/name>/);
      assert.ok(!lab.requests[0].transcript.includes(join(REPO, "skills")));
    });

  // npm makes a tarball of the clone, so this covers both.
  it("installed from a git URL as a command, brings no pi and verifies a change", async () => {
    await using lab = await Lab.open({ files: SAMPLE });
    const prefix = join(lab.root, "global");
    run("npm", ["install", "--global", "--prefix", prefix, "--prefer-offline", SOURCES["a git URL"](lab)]);
    assert.ok(!existsSync(join(prefix, "lib/node_modules/pi-goalpost/node_modules/@earendil-works")));
    lab.commitAll();
    const args = [join(prefix, "bin/goalpost"), "verify", "--base", "HEAD", "--json"];
    const { tests } = JSON.parse(run(MACHINE_NODE, args, { cwd: lab.project, env: lab.env }));
    assert.equal(tests.after.passed, 2);
  });

  it("does not exit 0 when it was copied without its dependencies", async () => {
    await using lab = await Lab.open({ extensions: [] });
    for (const name of ["index.ts", "src"]) cpSync(join(REPO, name), join(lab.root, "copy", name), { recursive: true });
    for (const args of [
      ["-p", "/goal --check true Ship"],
      ["-p", "--goal", "Ship", "--goal-check", "true"],
    ]) {
      const outcome = await lab.pi(["-e", join(lab.root, "copy/index.ts"), ...args]);
      assertExit(outcome, 2);
      assert.match(outcome.stderr, /Cannot find (module|package)/);
    }
  });

  it("holds only what users need", async () => {
    await using lab = await Lab.open();
    const isNeeded = /^(index\.ts|package\.json|README\.md|CHANGELOG\.md|LICENSE|(src|skills|docs)\/.*)$/;
    assert.deepEqual(
      pack(lab).names.filter((name) => !isNeeded.test(name)),
      [],
    );
  });

  it("has a demo that is refused for want of a test, and ends in a branch that verify accepts", () => {
    const output = run(process.execPath, [join(REPO, "scripts/demo.ts")], {});
    assert.match(
      output,
      /Claim refused\nWhy: .*no test was added[\s\S]*show the change: .*drops accents[\s\S]*Author: Demo[\s\S]*\n# Slugs drop[\s\S]*The change passes/,
    );
  });
});
