// The guards look at the file that pi will really write, however the agent spells its path.
import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { Lab } from "../harness/lab.ts";
import { block, use } from "../harness/replies.ts";

const FILES = { "@types/a.d.ts": "kept", "types/a.d.ts": "kept", "wide\u3000name": "kept", "plain name": "kept" };
const write = (path: string) => use("write", { path, content: "lost" });

it("protects a path with an @ or a Unicode space, and a file that edit finds under another spelling", async () => {
  await using lab = await Lab.open({
    files: FILES,
    worker: [
      write("@types/a.d.ts"),
      write("wide\u3000name"),
      use("edit", { path: "plain\u00a0name", edits: [{ oldText: "kept", newText: "lost" }] }),
      () => write(`file://${join(lab.project, "plain name")}`),
      write("types/a.d.ts"),
      block("It is protected."),
    ],
  });
  await lab.run("/goal --protect '@types/**' --protect '*name' Ship");
  assert.deepEqual(
    Object.keys(FILES).map((name) => lab.read(name)),
    ["kept", "lost", "kept", "kept"],
  );
});
