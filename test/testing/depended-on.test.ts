import assert from "node:assert/strict";
import { it } from "node:test";
import { findFilesDependedOn } from "../../src/testing/depended-on.ts";
import { tempProject } from "../gates/temp-project.ts";

it("finds the files that a command depends on, through scripts, folders and globs", () => {
  using project = tempProject({
    "app/package.json": '{"scripts": {"test": "sh tools/lint.sh . --rules=rules/*.yml"}}',
  });
  const needed = ["app/tools/lint.sh", "app/rules/a.yml", "app/one.js", "data/a", "tsconfig.json"];
  const paths = [...needed, "app/test/a.js", "app/src/a.js", "tools/lint.sh"];
  assert.deepEqual(
    findFilesDependedOn(
      [{ command: "sh -c 'cd app && npm test -- one.js'" }, { command: "wc data" }],
      paths,
      project.cwd,
      project.cwd,
    ),
    needed,
  );
});
