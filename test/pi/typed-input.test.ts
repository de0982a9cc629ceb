import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { assertExit, Lab } from "../harness/lab.ts";
import { block, claim, use } from "../harness/replies.ts";

const files = { "test/a.sh": "false", "test/b.sh": "false" };

describe("what the user typed", () => {
  for (const [args, cause, stdin] of [
    [["-p"], /Write:\n +\/goal --check 'sh test\/a\.sh' Fix it/, "/goal --check sh test/a.sh Fix it\n"],
    [["-p", "--goal", "Fix it", "--goal-protect", "test/a.sh", "test/b.sh"], /--goal-protect test\/b\.sh/],
  ])
    it(`is refused with the cure: ${args.join(" ")} ${stdin ?? ""}`.trim(), async () => {
      await using lab = await Lab.open({ files, worker: [claim] });
      const run = await lab.pi(args, stdin);
      assertExit(run, 2);
      assert.match(run.stderr, cause);
      assert.equal(lab.requests.length, 0);
    });

  it("exits 0 for /goal status with no goal", async () => {
    await using lab = await Lab.open();
    assertExit(await lab.pi(["-p", "/goal status"]), 0);
  });

  it("gets one warning each for a pipe, skipped settings and an unknown skill", async () => {
    await using lab = await Lab.open({
      files: { ".pi/settings.json": '{"goal": {"maxTurns": 1}}' },
      worker: [claim],
      newPrefixes: 1,
    });
    const { warnings } = await lab.run("/goal --check 'false | tee log' Use /skill:nonesuch");
    for (const warning of [/A pipe hides/g, /not trusted/g, /no such skill/g])
      assert.equal(warnings.match(warning)?.length, 1, String(warning));
    assert.doesNotMatch((await lab.run("/goal Ship", "--approve")).warnings, /not trusted/);
  });

  it("brings a skill that it names to the model", async () => {
    const skill = "---\nname: sweep\ndescription: Sweeping\n---\nSweep under the rug too.";
    await using lab = await Lab.open({ files: { "sweep/SKILL.md": skill }, worker: [claim] });
    await lab.run("/goal Tidy up with /skill:sweep.", "--skill", join(lab.project, "sweep"));
    assert.match(lab.requests[0].news, /Sweep under the rug too/);
  });
});

it("takes lists that a model sends as text, in every tool", async () => {
  const item = { description: "Parse", acceptance_criteria: "its test passes" };
  const tick = use("check_goal", { completed_items: JSON.stringify([{ id: "item-1", evidence: "seen" }]) });
  await using lab = await Lab.open({
    worker: [
      use("create_goal", { objective: "Ship", checklist: JSON.stringify([item]) }),
      tick,
      use("check_goal", { reopened_item_ids: "item-1", completed_items: "[]" }),
      block("enough"),
    ],
  });
  await lab.run("set a goal");
  assert.match(lab.requests[2].news, /1 of 1 item checked/);
  assert.equal(lab.receipt.checklist[0].evidence, null);
});
