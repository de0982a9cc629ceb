// The start, as the store keeps it: its files, its results, and what decides the test side.

import type { IgnoreRules } from "../../git/ignore-rules.ts";
import type { Snapshots, TreeEntry } from "../../snapshots/snapshots.ts";
import { isException } from "../../util/paths.ts";
import { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import { TestSide } from "../side.ts";
import type { SideFacts } from "../side-facts.ts";

export interface StartRecord {
  results: TestResult[];
  facts: SideFacts;
  ignoreRules: IgnoreRules;
  /** The results came from JUnit XML, whose names differ from those that a probe gives. */
  readsReport: boolean;
  /** Files that the test command itself changed. */
  written: string[];
  /** What it made of them. Older releases did not keep this, nor its exit code. */
  writtenAs?: Record<string, string>;
  exitCode?: number;
  /** Large files and nested repositories, which no snapshot holds. */
  unrecorded: string[];
}

export interface Start extends StartRecord {
  snapshots: Snapshots;
  tree: string;
  entries: Map<string, TreeEntry>;
  project: Project;
  side: TestSide;
  /** With the files that the user has freed. */
  wholeSide: TestSide;
}

export function withTestFiles(start: Omit<Start, "side" | "wholeSide">, more: string[], files: string[]): Start {
  const facts = { ...start.facts, tests: [...start.facts.tests, ...more] };
  const sideBy = (globs: string[]): TestSide => new TestSide(start.project, facts, globs);
  const side = sideBy(files);
  return {
    ...start,
    facts,
    side,
    wholeSide: files.some(isException) ? sideBy(files.filter((glob) => !isException(glob))) : side,
  };
}

/** `record` is the store's id of a `StartRecord`, and `globs` are the user's additions to the test side. */
export async function openStart(
  snapshots: Snapshots,
  { tree, record }: { tree: string; record: string },
  cwd: string,
  globs: string[],
): Promise<Start> {
  const [data, entries] = await Promise.all([snapshots.get(record), snapshots.list(tree)]);
  const project = new Project(snapshots.repoRoot, cwd, entries.keys());
  return withTestFiles({ ...(JSON.parse(String(data)) as StartRecord), snapshots, tree, entries, project }, [], globs);
}

export async function textAtStart({ entries, snapshots }: Start, path: string): Promise<string> {
  const entry = entries.get(path);
  return entry ? String(await snapshots.get(entry.id)) : "";
}
