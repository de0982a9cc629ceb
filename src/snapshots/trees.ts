// Turning a list of files into git trees. A folder that is as it was last time is not encoded again.

import { paced } from "../util/pace.ts";
import { encodePath, parentFolder } from "../util/paths.ts";

export interface Child {
  path: string;
  folder: string;
  mode: string;
  id: string;
}

export type FolderTrees = Map<string, { children: Child[]; id: string }>;

export interface TreeSink {
  has(id: string): boolean;
  add(kind: "tree", data: Buffer): Promise<string>;
}

const FOLDER_MODE = "40000";

async function encode(children: Child[]): Promise<Buffer> {
  const rows: { key: string; row: string }[] = [];
  await paced(children, ({ path, mode, id }) => {
    const name = encodePath(path.slice(path.lastIndexOf("/") + 1)).toString("latin1");
    // Git sorts by bytes, and a folder as if its name ended in a slash.
    const key = mode === FOLDER_MODE ? `${name}/` : name;
    rows.push({ key, row: `${mode} ${name}\0${Buffer.from(id, "hex").toString("latin1")}` });
  });
  rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  return Buffer.from(rows.map(({ row }) => row).join(""), "latin1");
}

function areEqual(these: Child[], those: Child[]): boolean {
  const isSame = (child: Child, other?: Child) =>
    child === other || (child.id === other?.id && child.mode === other.mode && child.path === other.path);
  return these.length === those.length && these.every((child, index) => isSame(child, those[index]));
}

/** Returns the root's id, and the folders to pass as `last` next time. */
export async function writeTrees(
  files: Child[],
  last: FolderTrees,
  sink: TreeSink,
): Promise<{ tree: string; folders: FolderTrees }> {
  const root = { children: [], id: "" };
  const folders: FolderTrees = new Map([["", root]]);
  const childrenOf = (path: string): Child[] => {
    const known = folders.get(path);
    if (known) return known.children;
    // The parent enters the map first, so in reverse order every folder comes before its parent.
    childrenOf(parentFolder(path));
    const children: Child[] = [];
    folders.set(path, { children, id: "" });
    return children;
  };
  for (const file of files) childrenOf(file.folder).push(file);
  await paced([...folders].reverse(), async ([path, folder]) => {
    const before = last.get(path);
    const isUnchanged = before && sink.has(before.id) && areEqual(before.children, folder.children);
    folder.id = isUnchanged ? before.id : await sink.add("tree", await encode(folder.children));
    if (path)
      childrenOf(parentFolder(path)).push({ path, folder: parentFolder(path), mode: FOLDER_MODE, id: folder.id });
  });
  return { tree: root.id, folders };
}
