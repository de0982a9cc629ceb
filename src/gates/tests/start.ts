// The start, as the store keeps it: its files, its results, and what decides the test side.

import { Project } from "../../suites/project.ts";
import type { TestResult } from "../../suites/results.ts";
import { TestSide } from "../../suites/side.ts";
import type { SideFacts } from "../../suites/side-facts.ts";
import type { IgnoreRules } from "../../workspace/ignore-rules.ts";
import type { Snapshots, TreeEntry } from "../../workspace/snapshots.ts";
import type { Baseline, Terms } from "./stored.ts";

export interface StartRecord {
  results: TestResult[];
  facts: SideFacts;
  ignoreRules: IgnoreRules;
  /** The results came from JUnit XML, whose names differ from those that a probe gives. */
  readsReport: boolean;
  /** Files that the test command itself changed. */
  written: string[];
  /** Large files and nested repositories, which no snapshot holds. */
  unrecorded: string[];
}

export interface Start extends StartRecord {
  snapshots: Snapshots;
  tree: string;
  entries: Map<string, TreeEntry>;
  project: Project;
  side: TestSide;
}

export async function openStart(baseline: Baseline, terms: Terms, snapshots: Snapshots, cwd: string): Promise<Start> {
  const [data, entries] = await Promise.all([snapshots.get(baseline.record), snapshots.list(baseline.tree)]).catch(
    (error: Error) => {
      throw new Error(
        `The tests of the start cannot be read from the snapshot store at ${snapshots.folder} (${error.message}). The user can retake the baseline with /goal --tests.`,
        { cause: error },
      );
    },
  );
  const record: StartRecord = JSON.parse(String(data));
  const project = new Project(snapshots.top, cwd, entries.keys());
  return {
    ...record,
    snapshots,
    tree: baseline.tree,
    entries,
    project,
    side: new TestSide(project, record.facts, terms.files),
  };
}

export async function textAtStart({ entries, snapshots }: Start, path: string): Promise<string> {
  const entry = entries.get(path);
  return entry ? String(await snapshots.get(entry.id)) : "";
}
