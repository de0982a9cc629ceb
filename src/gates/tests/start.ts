// The start, as the store keeps it: its files, its results, and what decides the test side.

import { Project } from "../../suites/project.ts";
import type { TestResult } from "../../suites/results.ts";
import { TestSide } from "../../suites/side.ts";
import type { SideFacts } from "../../suites/side-facts.ts";
import type { IgnoreRules } from "../../workspace/ignore-rules.ts";
import { isException } from "../../workspace/paths.ts";
import type { Snapshots, TreeEntry } from "../../workspace/snapshots.ts";
import type { GateState, Trial } from "../gate.ts";
import type { Baseline, Proof, Terms } from "./stored.ts";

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

export function withTestFiles(start: Omit<Start, "side" | "wholeSide">, more: string[], { files }: Terms): Start {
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

export async function openStart(
  { baseline, terms }: GateState<Terms, Proof, Baseline>,
  { files, cwd }: Trial<Proof>,
): Promise<Start> {
  if (!files) throw new Error("The tests cannot be compared with the start, because this goal has no snapshots.");
  if (!baseline) throw new Error("The tests have no baseline. The user can take one with /goal --tests.");
  const { snapshots } = files;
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
  return withTestFiles({ ...record, snapshots, tree: baseline.tree, entries, project }, [], terms);
}

export async function textAtStart({ entries, snapshots }: Start, path: string): Promise<string> {
  const entry = entries.get(path);
  return entry ? String(await snapshots.get(entry.id)) : "";
}
