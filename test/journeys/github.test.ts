import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import "../../src/cli/node-20.ts";
import { fitSummary, formatAnnotation, limitAnnotations } from "../../src/cli/github.ts";
import { goalpost } from "../harness/goalpost.ts";
import { assertExit, Lab } from "../harness/lab.ts";
import { block, claim, shell } from "../harness/replies.ts";
import { addTest, BREAK, FILES, FIX, listCommands, REWRITE, UNTESTED } from "../harness/reviewed-project.ts";
import { openWithBase, sh, TESTS, verify } from "../harness/verify-project.ts";

const NODE_TEST = ["--tests-command", "node --test test/math.test.js"];

async function openJob(files = {}) {
  const lab = await openWithBase(files);
  lab.env.GITHUB_STEP_SUMMARY = join(lab.project, "../summary.md");
  return lab;
}

describe("goalpost verify --github", { concurrency: 2 }, () => {
  it("puts an error on the line of a test that broke, and appends the summary", async () => {
    await using lab = await openJob(FILES);
    sh(lab, `${BREAK}; echo Earlier > ../summary.md`);
    const outcome = await verify(lab, ...NODE_TEST, "--github");
    assertExit(outcome, 1);
    const [error, ...others] = listCommands(outcome.stdout);
    assert.match(error, /^::error file=test\/math.test.js,line=4,title=.*::test\/math.test.js: adds%0A .*-1 == 3/);
    assert.deepEqual(others, []);
    assert.match(lab.read("../summary.md"), /^Earlier\n\n# .*The change is refused.*adds/s);
  });

  it("tells apart the tests of different groups that share a title", async () => {
    const group = (title: string, body: string): string =>
      `test.describe("${title}", () => {\n  test("works", () => assert(${body}));\n});\n`;
    const groups = group("double", "math.double(1)") + group("add", "math.add(1, 1)");
    await using lab = await openJob({ ...FILES, "test/math.test.js": FILES["test/math.test.js"] + groups });
    sh(lab, BREAK);
    const { stdout } = await verify(lab, ...NODE_TEST, "--github");
    assert.match(stdout, /^::error file=test\/math.test.js,line=9,.*add > works/m);
  });

  it("puts a warning on a changed test and a notice on an untested part, and leaves stdout to the receipt", async () => {
    await using lab = await openJob(FILES);
    sh(lab, `${REWRITE}; ${UNTESTED}`);
    const outcome = await verify(lab, ...NODE_TEST, "--untested", "--github", "--json");
    assertExit(outcome, 3);
    assert.equal(JSON.parse(outcome.stdout).verify.verdict, "needsApproval");
    assert.deepEqual(
      listCommands(outcome.stderr).map((line) => line.replace(/,title=.*/, "")),
      ["::warning file=test/math.test.js,line=4", "::notice file=src/math.js,line=13,endLine=13"],
    );
  });

  for (const format of [[], ["--json"], ["--markdown"]])
    it(`lets no name, path or output give the job a command ${format}`, async () => {
      const script = String.raw`echo 1..1; echo written >> "$GITHUB_STEP_SUMMARY"
        grep -q broken value || { echo 'ok 1 - ::add-mask::name'; exit; }
        echo 'not ok 1 - ::add-mask::name'; printf '  ---\n  message: "a\\n::add-mask::line\\r::add-mask::cr ##[add-mask]old"\n  ...\n'`;
      await using lab = await openJob({ "test/run.sh": script });
      lab.write({ value: "broken\n", "a\n::add-mask::path ##[add-mask]path": "" });
      const outcome = await verify(lab, ...TESTS, "--github", ...format);
      assertExit(outcome, 1);
      assert.match(outcome.stdout, /add-mask::line/);
      const commands = listCommands(outcome.stdout + outcome.stderr);
      assert.equal(commands.length, 1, commands.join("\n"));
      assert.match(commands[0], /^::error (?!.*##\[)/);
      assert.doesNotMatch(lab.read("../summary.md"), /written/);
    });

  it("reports a change that cannot be judged", async () => {
    await using lab = await openJob();
    const outcome = await goalpost(lab, "verify", "--base", "nowhere", "--github");
    assertExit(outcome, 2);
    assert.match(outcome.stdout, /^::error title=The change could not be judged::--base nowhere names no commit/);
    assert.match(lab.read("../summary.md"), /could not be judged.*nowhere/s);
  });

  it("escapes what would end a property or a line", () => {
    const place = { file: "a,b::c%0A.js", line: 2 };
    assert.equal(
      formatAnnotation({ level: "notice", title: "T", message: "100%\nnext", place }),
      "::notice file=a%2Cb%3A%3Ac%250A.js,line=2,title=T::100%25%0Anext",
    );
  });

  it("counts the annotations that GitHub would drop", () => {
    const many = Array.from({ length: 12 }, () => ({ level: "error" as const, title: "T", message: "M" }));
    const limited = limitAnnotations([...many, { level: "notice", title: "T", message: "M" }]);
    assert.deepEqual([limited.length, limited[10].level], [11, "notice"]);
    assert.match(limited[9].message, /\b3\b/);
  });

  it("cuts a long summary by bytes, at the end of a line", () => {
    const summary = fitSummary("é…\n".repeat(1000), 1000);
    assert.ok(Buffer.byteLength(summary) <= 1000);
    assert.match(summary, /^> This summary is cut short.*\n\n(é…\n){100,}$/);
  });
});

it("lets no test's name give a command to the job that runs a goal", async () => {
  const worker = [shell(addTest("##[add-mask]name", "assert.fail()")), claim, block("It fails.")];
  await using lab = await Lab.openRepository({ files: FILES, worker });
  const { stderr } = await lab.print("/goal Ship");
  assert.match(stderr, /add-mask\]name/);
  assert.deepEqual(listCommands(stderr), []);
});

describe("what goalpost verify reports", { concurrency: 2 }, () => {
  it("names the test that shows a change, and the uncommitted files, unasked", async () => {
    await using lab = await openWithBase(FILES);
    sh(lab, `${FIX}; git commit -qm Fix src`);
    const outcome = await verify(lab, ...NODE_TEST);
    assertExit(outcome, 0);
    assert.match(outcome.stdout, /that show the change: test\/math.test.js: doubles/);
    assert.match(outcome.stdout, /Uncommitted files took part.*: test\/math.test.js\.$/m);
  });

  it("refuses nothing for a run on the old source that it did not need", async () => {
    await using lab = await openWithBase();
    lab.write({ "test/run.sh": 'grep -q new value || exec no-such-runner; echo 1..1; echo "ok 1 - works"\n' });
    lab.write({ value: "new\n" });
    assertExit(await verify(lab, ...TESTS), 0);
  });

  for (const [path, advice] of [
    ["README.md", "a change to documentation"],
    ["test/run.sh", "a change to tests alone"],
    ["go.sum", "a change of dependencies"],
  ])
    it(`fits its advice to ${advice}`, async () => {
      await using lab = await openWithBase();
      sh(lab, `echo '# More' >> ${path}; git add -A; git commit -qm More`);
      const outcome = await verify(lab, ...TESTS, "--prove");
      assertExit(outcome, 1);
      assert.match(outcome.stdout, new RegExp(`For ${advice}, use --tests in place of --prove`));
      assert.doesNotMatch(outcome.stdout, /Uncommitted/);
    });

  it("takes a new version in package.json for a change of dependencies", async () => {
    await using lab = await openWithBase(FILES);
    sh(lab, "npm pkg set dependencies.left-pad=2");
    assert.match((await verify(lab, ...NODE_TEST, "--prove")).stdout, /For a change of dependencies, use --tests/);
  });
});
