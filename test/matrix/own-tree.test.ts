// Each run judges its own tree, whatever the build leaves, the suite does with git, or goes on beside it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { accepted, Bench, green, manifest, needs, refused, shownIn, TEST } from "../gates/tests-bench.ts";
import { eventually } from "../harness/eventually.ts";
import { BIN, startGoalpost } from "../harness/goalpost.ts";
import { assertExit, assertStatus, Lab, REPO } from "../harness/lab.ts";
import { block, claim, held, runGates, shell } from "../harness/replies.ts";
import { openWithBase, sh, TESTS, verify } from "../harness/verify-project.ts";

const BUILT = { ...green, ".gitignore": "dist\nnode_modules\n", [TEST]: green[TEST].replace("../src/", "../dist/") };
const COPY = "mkdir -p dist && cp src/* dist && node --test test/*.js";
const HALF_TEST = `require("node:test").it("halves", () => require("../dist/half.js"));`;

describe("build output", () => {
  it("from tsc", async () => {
    const { "src/math.js": _, ...files } = BUILT;
    using bench = Bench.create({ ...files, "src/math.ts": "export const add = (a: number, b: number) => a + b;" });
    const build = `"${join(REPO, "node_modules/.bin/tsc")}" --module node16 --noCheck --outDir dist src/*.ts`;
    await bench.open({ "tests-command": [`${build} && node --test test/*.js`], prove: ["true"] });
    bench.write({ "src/half.ts": "export const half = 1;", "test/half.test.js": HALF_TEST });
    bench.sh(build);
    assert.deepEqual(shownIn(accepted(await bench.claim())), ["halves failed"]);
    bench.sh("mv src/math.ts src/maths.ts");
    refused(await bench.claim(), /Cannot find module/);
    assert.equal(bench.sh("ls dist | xargs"), "half.js math.js maths.js\n");
  });

  it("from javac", needs("javac -version"), async () => {
    using bench = Bench.create({
      ".gitignore": "out\nnode_modules\n",
      "src/A.java": "class A { public static void main(String[] all) {} }",
      "test/run.sh": "javac -d out src/*.java; echo 1..1; java -cp out A && echo ok 1 - runs || echo not ok 1 - runs",
    });
    await bench.open({ "tests-command": ["sh test/run.sh"] });
    refused(await bench.try("sed s/A/B/ src/A.java > src/B.java; rm src/A.java"), /runs/);
  });

  it("of a file that the agent made, tested and renamed, under the default gate", async () => {
    const made = shell(`echo > src/half.js; echo '${HALF_TEST}' > test/half.test.js; ${COPY}`);
    await using lab = await Lab.openRepository({
      files: { ...BUILT, "package.json": manifest(COPY) },
      worker: [made, runGates, shell("mv src/half.js src/halves.js"), claim, block("refused"), "Stopped."],
    });
    assertStatus(await lab.run("/goal Ship"), "blocked");
    assert.equal(lab.read("dist/half.js"), "\n");
  });
});

describe("the output of a file that no snapshot has seen", () => {
  const BUILD = "mkdir -p dist && cp -R src/* dist";
  const requires = (path: string): string =>
    `echo 'require("node:test").it("loads", () => require("${path}"));' > test/new.test.js`;

  for (const [what, work] of Object.entries({
    "a renamed file": `echo > src/half.js; ${requires("../dist/half.js")}; ${BUILD}; mv src/half.js src/halves.js`,
    "a renamed folder": `mkdir src/a; echo > src/a/index.js; ${requires("../dist/a")}; ${BUILD}; mv src/a src/b`,
    "deleted data": `echo 1 > src/rates.json; ${requires("../dist/rates.json")}; ${BUILD}; rm src/rates.json`,
  })) {
    it(`satisfies no import: ${what}`, async () => {
      await using lab = await Lab.openRepository({
        files: { ...BUILT, "package.json": manifest(`${BUILD} && node --test test/*.js`) },
        worker: [shell(`${work}; ${BUILD}; find dist | sort > ../built`), claim, block("refused"), "Stopped."],
      });
      assertStatus(await lab.run("/goal Ship"), "blocked");
      sh(lab, "find dist | sort | cmp - ../built");
    });
  }

  it("is not confused with a bundle, a chunk or an older file, which the test command does not build", async () => {
    const build = `${BUILD}; echo 'require("./old.js"); require("./chunk-" + 7);' > dist/all.js; echo > dist/chunk-7.js`;
    const old = "touch -t 200101010000 dist/old.js";
    await using lab = await Lab.openRepository({
      files: { ...BUILT, "package.json": manifest("node --test test/*.js", { main: "dist/all.js" }), NOTES: "old" },
      worker: [shell(`${build}; ${old}; ${requires("../dist/all.js")}`), claim, "Done."],
    });
    assertStatus(await lab.run("/goal Ship"), "complete");
    assert.equal(lab.receipt.testsNotRun, null);
  });
});

describe("a changed submodule", () => {
  const RUN = 'echo 1..1; grep -q broken lib/value && echo "not ok 1 - works" || echo "ok 1 - works"\n';
  const IDENTITY = "-c user.name=Test -c user.email=test@example.com";
  const ADD = `git init -q ../lib; (cd ../lib; echo fine > value; git add .; git ${IDENTITY} commit -qm one)
    git -c protocol.file.allow=always submodule -q add ../lib`;
  const BUMP = `echo broken > lib/value; git -C lib ${IDENTITY} commit -qam two`;

  it("is blamed by verify for a test that fails beside it", async () => {
    await using lab = await openWithBase({ "test/run.sh": RUN }, ADD);
    sh(lab, `${BUMP}; git commit -qam Bump`);
    const outcome = await verify(lab, ...TESTS, "--tests-no-worse");
    assertExit(outcome, 1);
    assert.match(outcome.stdout, /submodule lib has changed/);
  });

  it("is blamed by the default gate", async () => {
    const test = `require("node:test").it("works", () => require("assert").match(require("fs").readFileSync("lib/value", "utf8"), /fine/));`;
    await using lab = await Lab.openRepository({
      files: { "package.json": manifest("node --test"), [TEST]: test },
      worker: [shell(BUMP), claim, block("refused"), "Stopped."],
    });
    sh(lab, ADD);
    lab.commitAll();
    assertStatus(await lab.run("/goal Bump it"), "blocked");
  });
});

describe("a suite that writes to git's index", () => {
  for (const command of ["git checkout -q -- kept", "git update-index -q --refresh"]) {
    it(`does not fail on the lock: ${command}`, async () => {
      const run = `echo 1..1; touch kept; ${command} 2>/dev/null; [ $? -lt 128 ] || printf "not "; echo ok 1 - works\n`;
      await using lab = await openWithBase({ kept: "", "test/run.sh": run });
      sh(lab, "echo new > value");
      const outcome = await verify(lab, ...TESTS, "--json");
      assert.deepEqual(JSON.parse(outcome.stdout).tests.before, { passed: 1, failed: 0, skipped: 0 });
    });
  }
});

describe("an agent beside verify", () => {
  const until = (mark: string): string => `until [ -e ../${mark} ]; do sleep 0.05; done`;
  const startVerify = (lab: Lab, setup: string) =>
    startGoalpost(lab, ["verify", "--base", "base", ...TESTS, "--setup", setup]);

  async function openGoal(worker) {
    const lab = await Lab.openRepository({
      files: { value: "old\n", "test/run.sh": "echo 1..1; echo ok 1 - a" },
      worker,
    });
    lab.git("tag", "base");
    lab.write({ value: "new\n" });
    return lab;
  }

  it("waits until the files are back", async () => {
    const edit = held(shell("echo more >> value"));
    await using lab = await openGoal([edit, claim, "Done."]);
    const goal = lab.start(["-p", "/goal --no-tests Ship"]);
    goal.stdin.end();
    let said = "";
    goal.stderr.on("data", (text) => (said += text));
    await lab.request(1);
    const verifying = startVerify(lab, until("go"));
    await eventually(() => lab.read("value") === "old\n");
    edit.release();
    await eventually(() => /waits its turn/.test(said));
    lab.write({ "../go": "" });
    assertExit(await verifying.outcome, 0);
    assertExit(await goal.outcome, 0);
    assert.equal(lab.read("value"), "new\nmore\n");
  });

  it("is waited for while its command runs, unless that command is verify", async () => {
    const own = `"${process.execPath}" "${BIN}" verify --base base --check true && touch ../working`;
    await using lab = await openGoal([shell(`${own}; ${until("go")}; echo more >> value`), claim, "Done."]);
    const goal = lab.start(["-p", "/goal --no-tests Ship"]);
    goal.stdin.end();
    await eventually(() => lab.read("../working") !== undefined);
    const verifying = startVerify(lab, "true");
    let said = "";
    verifying.stderr.on("data", (text) => (said += text));
    await eventually(() => /Waiting for process/.test(said));
    lab.write({ "../go": "" });
    assertExit(await verifying.outcome, 0);
    assertExit(await goal.outcome, 0);
    assert.equal(lab.read("value"), "new\nmore\n");
  });
});
