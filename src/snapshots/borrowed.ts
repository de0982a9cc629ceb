// The contents that a store need not copy: those of the commit that it was made at, while the repository still has them.
import { join } from "node:path";
import { listNames, statIfExists } from "../util/files.ts";
import { paced } from "../util/pace.ts";
import { listTree } from "./read.ts";
import { readStore, type Store } from "./store.ts";

export interface BorrowedContents {
  /** Changes whenever an object may have left the user's repository. */
  stamp: string;
  ids: Set<string>;
  /** Where the commit has them. */
  paths: Set<string>;
}

function stampRepository(store: Store, base: string): string {
  const objects = join(store.project.commonDir, "objects");
  const changeTimes = listNames(objects).map((name) => statIfExists(join(objects, name))?.ctimeMs);
  return [base, ...changeTimes].join(" ");
}

/** `last` is an earlier answer, which is used again if the repository has not changed. */
export async function findBorrowedContents(
  store: Store,
  base: string,
  last: BorrowedContents | undefined,
): Promise<BorrowedContents> {
  const stamp = stampRepository(store, base);
  if (last?.stamp === stamp) return last;
  const borrowed: BorrowedContents = { stamp, ids: new Set(), paths: new Set() };
  // With no commit, or one that has been pruned, everything is copied.
  const entries = await listTree(store, base).catch(() => undefined);
  if (!entries) return borrowed;

  // A partial clone lacks some of the contents. Git answers each line with the id alone if it has the object.
  const input = Array.from(entries.values(), ({ id }) => `${id}\n`).join("");
  const output = await readStore(store, ["cat-file", "--buffer", "--batch-check=%(objectname)"], { input });
  const answers = String(output).split("\n").values();
  await paced(entries, ([path, { id }]) => {
    if (answers.next().value !== id) return;
    borrowed.ids.add(id);
    borrowed.paths.add(path);
  });
  return borrowed;
}
