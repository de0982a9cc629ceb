// What the rest of the product may ask of a goal's snapshots. Paths are relative to the repository's root and use "/".
import type { FileChange } from "../git/status.ts";
import type { FileMode } from "../util/files.ts";
import type { Store } from "./store.ts";

export type { FileChange };

/** One state of the project's files. */
export interface Capture {
  /** The git tree that holds them. Equal states have equal trees. */
  tree: string;
  /** The user's commit at that moment. */
  head: string | undefined;
  /** The ref that HEAD named, such as "refs/heads/main". Undefined when it is detached. */
  branch: string | undefined;
  /** What git would list and the tree does not hold. A restore never touches these. */
  leftAlone: { path: string; why: "large" | "repository" }[];
}

export interface CaptureOptions {
  /** These are stored even if git ignores them. */
  alsoPaths?: string[];
  signal?: AbortSignal | undefined;
}

export interface TreeEntry {
  mode: FileMode;
  /** Equal contents have equal ids. */
  id: string;
}

export interface Restored {
  written: string[];
  deleted: string[];
  /** Paths that were not restored, because that would have lost something that no snapshot holds, or has failed. */
  kept: { path: string; why: string; hasFailed?: boolean }[];
}

export interface Snapshots {
  /** The repository's root. */
  readonly repoRoot: string;
  /** The private store. A gate may keep files of its own in it, and they are deleted with it. */
  readonly folder: string;
  /** For the code in this folder. */
  readonly store: Store;
  /** Store the files as they are now. */
  capture(options?: CaptureOptions): Promise<Capture>;
  changes(from: string, to: string): Promise<FileChange[]>;
  /** A patch that `git apply` takes, binary files included. */
  patch(from: string, to: string, path?: string): Promise<Buffer>;
  list(tree: string): Promise<Map<string, TreeEntry>>;
  /**
   * Make the files what they are in `target`, or only those of `paths`. `present` must be a capture made just before:
   * a file is overwritten or deleted only if it still has the contents that `present` holds for it.
   */
  restore(present: string, target: string, paths?: string[]): Promise<Restored>;
  /** Keep data that is too bulky for the session, and return its id. */
  put(data: string | Uint8Array): Promise<string>;
  /** The data of `put`, or of a tree's entry. */
  get(id: string): Promise<Buffer>;
}
