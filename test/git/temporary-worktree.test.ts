import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../harness/eventually.ts";
import { scratchRepository } from "../harness/scratch-repository.ts";

/** Runs a command in a temporary worktree as pi's bash tool does, in a process group of its own. */
const PROGRAM = `
import { spawn } from "node:child_process";
import { once } from "node:events";
import { withTemporaryWorktree } from ${JSON.stringify(import.meta.resolve("../../src/git/temporary-worktree.ts"))};
const [top, command] = process.argv.slice(1);
await withTemporaryWorktree({ beside: top, checkout: top, commit: "HEAD" }, ({ path, guardCommand }) =>
  once(spawn("bash", ["-c", guardCommand(command)], { cwd: path, detached: true, stdio: "ignore" }), "exit"),
);`;

test("nothing is left after kill -9, even of what a command goes on to write there", async () => {
  using repo = scratchRepository({ a: "1\n" });
  const listLeft = () => [
    ...readdirSync(repo.root).filter((name) => name.includes("fresh")),
    ...(repo.sh("git worktree list").match(/.*fresh.*/g) ?? []),
  ];
  const command = `touch '${repo.top}/waiting'; while [ -e '${repo.top}/waiting' ]; do sleep 0.1; done
    mkdir -p "$PWD/deps" && touch '${repo.top}/ended'`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", PROGRAM, repo.top, command], {
    stdio: "inherit",
  });
  await eventually(() => repo.has("waiting"));
  assert.equal(listLeft().length, 2);
  child.kill("SIGKILL");
  await eventually(() => listLeft().length === 0);
  repo.sh("rm waiting");
  await eventually(() => repo.has("ended") && listLeft().length === 0);
});
