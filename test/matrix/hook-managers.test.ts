// The real hook managers, each in a checkout and in a new worktree. Each runs a formatter, and wants "fix:" messages.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, it } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { assertStatus, Lab, REPO } from "../harness/lab.ts";
import { block, runGates, shell, use } from "../harness/replies.ts";
import { filesBelow } from "../harness/scratch-repository.ts";

const PATH = [join(REPO, "test/runners/node_modules/.bin"), process.env.PATH].join(delimiter);
const isInstalled = (program: string) =>
  spawnSync("sh", ["-c", `command -v ${program}`], { env: { PATH } }).status === 0;

const SCRIPTS = {
  // While the file `slow` lies beside the project, the formatter says so and waits.
  "format.sh": `[ ! -e ../slow ] || { echo $$ > ../waiting; while [ -e ../slow ]; do sleep 0.1; done; }
for file; do sed 's/ *$//' "$file" > "$file.new" && mv "$file.new" "$file"; done\n`,
  "message.sh": `grep -q '^fix:' "$1" || { echo type may not be empty; exit 1; }\n`,
  "a.txt": "one\n",
  "lock.json": "1\n",
};

const MANAGERS = {
  husky: {
    install: "husky",
    files: {
      "package.json": JSON.stringify({
        "lint-staged": { "*.txt": "sh format.sh" },
        commitlint: { rules: { "type-empty": [2, "never"] } },
      }),
      ".husky/pre-commit": "lint-staged\n",
      ".husky/commit-msg": 'commitlint --edit "$1"\n',
    },
  },
  lefthook: {
    install: "lefthook install",
    files: {
      "lefthook.yml": JSON.stringify({
        "pre-commit": {
          commands: { format: { glob: "*.txt", run: "sh format.sh {staged_files}", stage_fixed: true } },
        },
        "commit-msg": { commands: { message: { run: "sh message.sh {1}" } } },
      }),
    },
  },
  "pre-commit": {
    install: "pre-commit install -t pre-commit -t commit-msg",
    files: {
      ".pre-commit-config.yaml": JSON.stringify({
        repos: [
          {
            repo: "local",
            hooks: [
              { id: "format", name: "format", entry: "sh format.sh", language: "system", files: "\\.txt$" },
              { id: "message", name: "message", entry: "sh message.sh", language: "system", stages: ["commit-msg"] },
            ],
          },
        ],
      }),
    },
  },
};

const edit = shell("echo 'two   ' >> a.txt; echo 'new  ' > b.txt");
const claimAs = (message: string) =>
  use("update_goal", { status: "complete", evidence: "I ran it.", commit_message: message });

for (const [name, { install, files }] of Object.entries(MANAGERS))
  describe(name, { skip: !process.env.CI && !isInstalled(name) }, () => {
    async function openProject(worker) {
      const lab = await Lab.openRepository({ files: { ...SCRIPTS, ...files }, env: { PATH }, worker });
      lab.setGitUser();
      await lab.shell(install).catch(async (error) => {
        // An open lab would keep this process alive.
        await lab[Symbol.asyncDispose]();
        throw error;
      });
      return lab;
    }

    it("formats the change and judges its message, in a checkout", async () => {
      await using lab = await openProject([edit, claimAs("Add two"), claimAs("fix: add two")]);
      assertStatus(await lab.run("/goal --commit Add two"), "complete");
      assert.match(lab.requests[2].news, /commit-msg hook exited 1[\s\S]*type may not be empty/);
      assert.equal(lab.git("show", "HEAD:a.txt", "HEAD:b.txt"), "one\ntwo\nnew");
      assert.equal(lab.git("log", "-1", "--format=%s"), "fix: add two");
      assert.deepEqual([lab.git("status", "--porcelain"), lab.git("stash", "list")], ["", ""]);
    });

    it("does so in a new worktree, and the checkout's hooks stay as they are", async () => {
      await using lab = await openProject([runGates, edit, claimAs("Add two"), claimAs("fix: add two")]);
      const readHooks = () => [filesBelow(join(lab.project, ".git/hooks")), lab.git("config", "--get-regexp", "^core")];
      const before = readHooks();
      assertStatus(await lab.run(`/goal --worktree night --setup '${install}' Add two`), "complete");
      assert.match(lab.requests[3].news, /type may not be empty/);
      assert.equal(lab.git("show", "night:a.txt", "night:b.txt"), "one\ntwo\nnew");
      assert.deepEqual(readHooks(), before);
    });

    it("judges the agent's own commits, and leaves its later work whole", async () => {
      const commit = (subject: string) => `git add -A; git commit -q --no-verify -m '${subject}';`;
      const commits = shell(`echo two >> a.txt; ${commit("fix: two")} echo 'three  ' >> a.txt; echo new > b.txt
        ${commit("fix: three")} echo four >> a.txt; echo more > c.txt`);
      const claim = claimAs("fix: the rest");
      await using lab = await openProject([commits, claim, shell("git reset -q HEAD~"), claim]);
      assertStatus(await lab.run("/goal --commit Add lines"), "complete");
      assert.match(lab.requests[2].news, /refuse your own commit/);
      assert.equal(lab.git("show", "HEAD:a.txt", "HEAD:b.txt", "HEAD:c.txt"), "one\ntwo\nthree\nfour\nnew\nmore");
      assert.equal(lab.git("log", "-2", "--format=%s"), "fix: the rest\nfix: two");
      assert.deepEqual([lab.git("status", "--porcelain"), lab.git("stash", "list")], ["", ""]);
    });

    /** The set-up's change to lock.json is left out of the commit, so it is what a manager stashes. */
    const STASHING = "/goal --commit --setup 'echo 2 > lock.json' Add two";
    const readFiles = (lab: Lab) => ["a.txt", "b.txt", "lock.json"].map(lab.read, lab);
    const WHOLE = ["one\ntwo   \n", "new  \n", "2\n"];
    const waitForFormatter = (lab: Lab) =>
      eventually(() => existsSync(join(lab.root, "waiting")) && readFileSync(join(lab.root, "waiting"), "utf8").trim());

    it("leaves the files and the index whole after Esc in a hook", async () => {
      await using lab = await openProject([runGates, edit, claimAs("fix: add two")]);
      await lab.shell("touch ../slow");
      const pi = await lab.session();
      await pi.type(STASHING);
      await waitForFormatter(lab);
      await pi.agent.abort();
      await pi.reach("paused");
      assert.deepEqual(readFiles(lab), WHOLE);
      assert.equal(lab.git("status", "--porcelain"), "M a.txt\n M lock.json\n?? b.txt");
      assert.equal(lab.git("stash", "list"), "");
    });

    for (const victim of ["pi", "pi and the hook"])
      it(`goes on with all of the work after kill -9 of ${victim}`, async () => {
        await using lab = await openProject([
          runGates,
          edit,
          claimAs("fix: add two"),
          claimAs("fix: add two"),
          block("No"),
        ]);
        await lab.shell("touch ../slow");
        const pi = lab.start(["-p", STASHING]);
        pi.stdin.end();
        const formatter = await waitForFormatter(lab);
        const readPs = (field: string, pid: string) =>
          String(execFileSync("ps", ["-o", `${field}=`, "-p", pid])).trim();
        let hookShell = formatter;
        while (readPs("ppid", hookShell) !== String(pi.pid)) hookShell = readPs("ppid", hookShell);
        pi.kill("SIGKILL");
        if (victim !== "pi") process.kill(-Number(hookShell), "SIGKILL");
        await lab.shell("rm ../slow");
        await eventually(() => !/^[^Z]/.test(String(spawnSync("ps", ["-o", "stat=", "-p", hookShell]).stdout)));
        if (victim === "pi") assert.equal(lab.read("lock.json"), "2\n");
        assertStatus(await lab.goal("resume"), "complete");
        assert.deepEqual(readFiles(lab), ["one\ntwo\n", "new\n", "2\n"]);
        assert.equal(lab.git("status", "--porcelain"), "M lock.json");
      });
  });

it("a hook that asks a question fails at once, and the agent is told what to do", async () => {
  const worker = [edit, claimAs("fix: add two"), block("It needs a terminal")];
  await using lab = await Lab.openRepository({
    files: { "hooks/pre-commit": "#!/bin/sh\nread -r ok </dev/tty\n" },
    worker,
  });
  lab.setGitUser();
  await lab.shell("chmod +x hooks/*; git commit -qam Mode; git config core.hooksPath hooks");
  assertStatus(await lab.run("/goal --commit Add two"), "blocked");
  assert.match(lab.requests[2].news, /needs a terminal[\s\S]*\/dev\/tty/);
});

for (const option of ["--commit", "--worktree night"])
  it(`a ${option} goal goes on after kill -9 while a hook judges the agent's own commit`, async () => {
    const commit = shell("echo 1 > a; git add a; git commit -q --no-verify -m Mine; echo 2 > b");
    await using lab = await Lab.openRepository({
      files: { "hooks/pre-commit": "#!/bin/sh\n[ -e ../waiting ] || { echo $$ > ../waiting; exec sleep 60; }\n" },
      worker: [commit, claimAs("Rest"), claimAs("Rest"), block("No")],
    });
    lab.setGitUser();
    await lab.shell("chmod +x hooks/*; git commit -qam Mode; git config core.hooksPath hooks");
    const line = `/goal ${option} Add two`;
    const pi = lab.start(["-p", line]);
    pi.stdin.end();
    const waiting = join(lab.root, "waiting");
    const hook = await eventually(() => existsSync(waiting) && Number(readFileSync(waiting, "utf8")));
    pi.kill("SIGKILL");
    await pi.outcome;
    process.kill(hook, "SIGKILL");
    const isInCheckout = option === "--commit";
    assertStatus(await (isInCheckout ? lab.goal("resume") : lab.run(line)), "complete");
    assert.equal(lab.git("log", "-3", "--format=%s", isInCheckout ? "HEAD" : "night"), "Rest\nMine\nMode");
  });
