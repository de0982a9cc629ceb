// Contents that the store need not copy: those of the commit that it was made at, while the repository still has them.
import { join } from "node:path";
import { paced } from "../util/pace.ts";
import { changeTimes } from "./objects.ts";
import { listTree } from "./read.ts";
import { readStore, type Store } from "./store.ts";

export interface Borrowed {
  /** Changes whenever an object may have left the user's repository. */
  stamp: string;
  ids: Set<string>;
  /** Where the commit has them. */
  paths: Set<string>;
}

export async function borrowedFrom(store: Store, base: string, last?: Borrowed): Promise<Borrowed> {
  const stamp = JSON.stringify([base, ...changeTimes(join(store.project.commonDir, "objects"))]);
  if (last?.stamp === stamp) return last;
  const borrowed: Borrowed = { stamp, ids: new Set(), paths: new Set() };
  // With no commit, or one that has been pruned, everything is copied.
  const entries = await listTree(store, base).catch(() => undefined);
  if (!entries) return borrowed;
  // Partial clones lack some of the contents.
  const input = Array.from(entries.values(), ({ id }) => `${id}\n`).join("");
  const answers = String(
    await readStore(store, ["cat-file", "--buffer", "--batch-check=%(objectname)"], { input }),
  ).split("\n");
  let index = 0;
  await paced(entries, ([path, { id }]) => {
    if (answers[index++] !== id) return;
    borrowed.ids.add(id);
    borrowed.paths.add(path);
  });
  return borrowed;
}
