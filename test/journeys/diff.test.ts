import assert from "node:assert/strict";
import { it } from "node:test";
import { goalpost, listed } from "../harness/goalpost.ts";
import { assertExit, assertStatus, Lab } from "../harness/lab.ts";
import { claim, work } from "../harness/replies.ts";

it("goalpost diff takes --stat, and the snapshot numbers of the log", async () => {
  await using lab = await Lab.openRepository({ worker: [work(1), "Next.", work(2), claim] });
  assertStatus(await lab.run("/goal Ship"), "complete");
  const [{ id }] = await listed(lab);
  const stat = async (...words: string[]) => (await goalpost(lab, "diff", "--stat", ...words)).stdout;
  assert.match(await stat(), /^added +\+1 +-0 +work-1\S*\nadded .* work-2\S*\n2 files \+2 -0\n$/);
  assert.match(await stat("2"), /^added .* work-2\S*\n1 file /);
  assert.match(await stat(id, "1", "0"), /^deleted .* work-1\S*\n1 file /);
  assert.equal((await goalpost(lab, "diff", "0..1")).stdout, (await lab.print("/goal diff 1", "--continue")).stdout);

  assert.match((await goalpost(lab, "diff", "9")).stderr, /There is no snapshot 9\. They run from 0 to 2\./);
  assertExit(await goalpost(lab, "diff", id, "last"), 2);
});
