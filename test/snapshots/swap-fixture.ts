// A repository in which an agent has worked, ready for its start to be swapped in.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { withCheckout } from "../../src/snapshots/lock.ts";
import { withTree } from "../../src/snapshots/swap.ts";
import { filesBelow, scratchRepository, treeOf } from "../harness/scratch-repository.ts";

export const START = { edited: "file old", gone: "file old", other: "file new" };
export const PATHS = ["edited", "gone", "keys/added"];

export async function afterWork(options = {}) {
  const repo = scratchRepository({ edited: "old", gone: "old", other: "old" });
  const snapshots = await repo.open(options);
  const target = await treeOf(snapshots);
  repo.write({ edited: "new", other: "new", "keys/added": "new" });
  repo.sh("rm gone; chmod 640 edited; chmod 440 keys/added; chmod 700 keys");
  const swap = { present: await treeOf(snapshots), target, paths: PATHS };
  const work = repo.files();
  return Object.assign(repo, {
    snapshots,
    swap,
    work,
    place: { dataDir: repo.root, cwd: repo.top },
    during: (run, changes = {}) => withTree(snapshots, { ...swap, ...changes }, async () => run()),
    assertWorkIsBack: () => assert.deepEqual(repo.files(), work),
  });
}

/** The files in the folder that a message names. */
export const savedBy = (text) => filesBelow(/before the run is in (.*)\.$/.exec(text)[1]);

export async function recover(place) {
  const warnings = [];
  await withCheckout(place, async () => {}, { warn: (text) => warnings.push(text) });
  return warnings.join("\n");
}

/** Another process, which holds the checkout with the swap in place until the result is called. */
export async function swapElsewhere({ place, home, swap }) {
  const from = (file) => JSON.stringify(import.meta.resolve(`../../src/snapshots/${file}.ts`));
  const script = `
    import { withCheckout } from ${from("lock")};
    import { withTree } from ${from("swap")};
    import { openSnapshots } from ${from("open")};
    const { place, home, swap } = ${JSON.stringify({ place, home, swap })};
    const snapshots = await openSnapshots({ storesDir: home, id: "goal", cwd: place.cwd, ownFiles: () => [] });
    const wait = () => new Promise(() => { console.log("running"); process.stdin.resume(); });
    const inner = { ...swap, paths: ["edited"], contents: { edited: await snapshots.put("inner") } };
    await withCheckout(place, () => withTree(snapshots, swap, () => withTree(snapshots, inner, wait)));`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], { stdio: ["pipe", "pipe", "inherit"] });
  await once(child.stdout, "data");
  return () => child.kill("SIGKILL") && once(child, "exit");
}
