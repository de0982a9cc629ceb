import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { registerHooks } from "node:module";
import { it } from "node:test";
import { eventually } from "../harness/eventually.ts";

registerHooks({
  resolve(specifier, context, next) {
    assert.doesNotMatch(specifier, /@earendil-works/, "the engine loads pi");
    return next(specifier, context);
  },
});
const { Checkout } = await import("../../src/engine/checkout.ts");
const { DEFAULT_POLICY } = await import("../../src/goal/loop-state.ts");
const { OptionValues } = await import("../../src/options/spec.ts");
const { configureGates } = await import("../../src/gates/configure.ts");
const { repository, startGoal } = await import("../harness/engine.ts");

const TAP = "echo 1..1; grep -q right src/answer && echo 'ok 1 - answers' || echo 'not ok 1 - answers'\n";

it("takes a goal from its baseline, through a refused claim, to a receipt, with no pi loaded", async () => {
  using project = repository({ "src/answer": "wrong\n", "test/run.sh": TAP, "PLAN.md": "- [ ] Answer\n" });
  const options = { "tests-command": "sh test/run.sh", check: "test -f src/answer", plan: "PLAN.md", audit: "true" };
  const { engine, agent, work, runGates, claim } = await startGoal(project, options);
  await runGates();
  assert.equal((await claim()).objection, "openItems");
  await agent({ type: "tick", done: { "item-1": "done" }, reopened: [] });
  assert.equal(project.read("PLAN.md"), "- [x] Answer\n");

  const bent = "echo 1..1; echo 'ok 1 - answers'\n";
  work({ "test/run.sh": bent });
  const refused = await claim();
  assert.deepEqual([refused.goal.status, refused.goal.runs.at(-1).results.tests.passed], ["active", false]);
  assert.equal(project.read("test/run.sh"), bent);

  work({ "test/run.sh": TAP, "src/answer": "right\n" });
  await claim();
  const receipt = await engine.receipt();
  assert.equal(receipt.status, "complete");
  assert.deepEqual(receipt.tests.fixed, ["answers"]);
  assert.deepEqual([receipt.checks[0].exitCode, receipt.audit.approved], [0, true]);
  assert.deepEqual([receipt.changes.paths, receipt.verdict.changedSince], [["PLAN.md", "src/answer"], []]);
});

it("names the script that runs the tests as a changed gate file, and not the source or tests in its folders", async () => {
  using project = repository({ "src/answer": "wrong\n", "test/a.txt": "", "run.sh": TAP });
  const { engine, work, runGates, claim } = await startGoal(project, { "tests-command": "sh run.sh src test/*.txt" });
  await runGates();
  work({ "src/answer": "right\n", "test/b.txt": "", "run.sh": `${TAP}\n` });
  await claim();
  assert.deepEqual((await engine.receipt()).gateFilesChanged, ["run.sh"]);
});

it("does not take a pass of other files for the claim's, though no tool has run since", async () => {
  using project = repository({ "src/answer": "right", "test/run.sh": TAP });
  const { runGates, claim } = await startGoal(project, { "tests-command": "sh test/run.sh" });
  await runGates();
  await runGates();
  project.write({ "src/answer": "wrong" });
  assert.equal((await claim()).goal.status, "active");
});

it("has a second goal in the checkout wait until the first has been judged", async () => {
  using project = repository({ ".gitignore": "order\n" });
  const first = await startGoal(project, { check: "echo began >>order; sleep 0.5; echo ended >>order" });
  const second = await startGoal(project, { check: "echo second >>order" });
  await Promise.all([first.claim(), second.claim()]);
  assert.equal(project.read("order"), "began\nended\nsecond\n");
  assert.match(project.warnings.join(), /Another goal .* is using this checkout/);
});

it("reads the user's files, and not those that another goal's run has in their place", async () => {
  using project = repository({
    ".gitignore": "swapped\n",
    "src/answer": "right\n",
    "test/run.sh": TAP,
    "test/data": "old",
  });
  const command = "grep -q old test/data && touch swapped; sleep 0.3; sh test/run.sh";
  const judged = await startGoal(project, { "tests-command": command });
  await judged.runGates();
  project.remove("swapped");
  judged.work({ "test/data": "new" });
  const done = await startGoal(project, { check: "true" }, {}, { ...DEFAULT_POLICY, isHeadless: true });
  const checkout = new Checkout({ dataDir: project.home, cwd: project.cwd, warnings: { now() {}, once() {} } });
  await done.claim();
  done.work({});

  const claim = judged.claim();
  await eventually(() => existsSync(project.path("swapped")));
  const protect = (more) =>
    configureGates(new OptionValues({ protect: ["test/data"] }), {}, project.setup(more)).then(({ gates }) => gates);
  const seen = await Promise.all([protect({ readCheckout: (job) => checkout.read(job) }), done.engine.close()]);
  await claim;
  assert.deepEqual(seen, [await protect({}), { isVerdictOutdated: false }]);
});
