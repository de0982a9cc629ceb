import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { Lab, writeFiles } from "../harness/lab.ts";
import { claim } from "../harness/replies.ts";

/** Put this text in front of the keys of the user's own settings. */
function addToUserSettings(lab: Lab, text: string): void {
  const settings = readFileSync(join(lab.home, "settings.json"), "utf8");
  writeFiles(lab.home, { "settings.json": `{${text}, ${settings.slice(1)}` });
}

describe("pi's settings", () => {
  for (const [text, cause] of [
    ['"goal": {"check": ["false"],}', /settings\.json cannot be read/],
    ['"goal": {"maxTokens": 500.000}', /goal\.maxTokens takes a whole number .* not "500\.000"/],
    ['"goal": {"check": "false", "check": "true"}', /goal\.check is given twice/],
    ['"Goal": {"check": "false"}', /"Goal" does not apply/],
  ] as const)
    for (const owner of ["user", "project"])
      it(`of the ${owner} start no goal with ${text}`, async () => {
        await using lab = await Lab.open({ worker: [claim] });
        if (owner === "user") addToUserSettings(lab, text);
        else writeFiles(lab.project, { ".pi/settings.json": `{${text}}` });
        const run = await lab.run("/goal Ship", "--approve");
        assert.match(run.warnings, cause);
        assert.deepEqual([run.status, lab.requests.length], [null, 0]);
      });

  it("of a project that is not trusted are not read", async () => {
    await using lab = await Lab.open({ worker: [claim], files: { ".pi/settings.json": "{,}" } });
    assert.equal((await lab.run("/goal Ship")).status, "complete");
  });

  it("of the project override the user's, with a byte order mark too", async () => {
    const files = { ".pi/settings.json": '\uFEFF{"goal": {"maxTokens": 1e6}}' };
    await using lab = await Lab.open({ worker: [claim], files });
    addToUserSettings(lab, '"goal": {"maxTokens": 500.000, "maxTurns": 7}');
    assert.match((await lab.run("/goal Ship", "--approve")).cards, /7 turns · 1M tokens/);
  });
});
