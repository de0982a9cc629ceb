// What the extension adds to reopening a long session.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertExit, Lab, REPO } from "../../test/harness/lab.ts";
import { LONG_TURNS, longGoalOptions } from "./long-goal.ts";
import { compareWithBase } from "./measure.ts";
import { ROUNDS_PER_RUN, timeFirstRequest } from "./start-up.ts";

const REAL_TURNS = 250;

/** A goal that was cut off before its claim, and the same goal finished. Its real turns are repeated under new ids. */
function buildLongSessions([header, ...entries]) {
  const isResponse = ({ message }) => message?.role === "assistant";
  const from = entries.findIndex(isResponse);
  const end = entries.findIndex(({ data }) => data?.type === "complete");
  const to = entries.slice(0, end).findLastIndex(isResponse);
  const rounds = Array.from({ length: LONG_TURNS / REAL_TURNS }, (_, round) =>
    entries.slice(from, to).map((entry) => ({
      ...entry,
      id: `${entry.id}-${round}`,
      ...(entry.firstKeptEntryId && { firstKeptEntryId: `${entry.firstKeptEntryId}-${round}` }),
    })),
  );
  const asFile = (all) =>
    [header, ...all.map((entry, index) => ({ ...entry, parentId: all[index - 1]?.id ?? null }))]
      .map((entry) => `${JSON.stringify(entry)}\n`)
      .join("");
  const unfinished = [...entries.slice(0, from), ...rounds.flat()];
  return { unfinished: asFile(unfinished), complete: asFile([...unfinished, ...entries.slice(to)]) };
}

/** The ratios to bare pi, with the goal complete and unfinished. */
async function compareReopening(runs: number, isRepository: boolean): Promise<number[]> {
  await using lab = await Lab.open({ ...longGoalOptions(REAL_TURNS), files: { README: "" }, extensions: [] });
  if (isRepository) lab.commitAll();
  assertExit(await lab.pi(["-e", REPO, "-p", "/goal Keep going"]), 0);
  const sessions = buildLongSessions(lab.entries);
  const reopen = (session: string, args: string[]) => () => {
    const copy = join(lab.root, "copy.jsonl");
    writeFileSync(copy, session);
    return timeFirstRequest(lab, ["--session", copy, ...args]);
  };
  const comparisons = await compareWithBase(
    ROUNDS_PER_RUN * runs,
    reopen(sessions.complete, []),
    reopen(sessions.complete, ["-e", REPO]),
    reopen(sessions.unfinished, ["-e", REPO]),
  );
  return comparisons.map(({ ratio }) => ratio);
}

export async function measureReopening(runs: number) {
  const [complete, unfinished] = await compareReopening(runs, false);
  const [completeWith, unfinishedWith] = await compareReopening(runs, true);
  return {
    "over bare pi, the goal complete": complete,
    "over bare pi, the goal unfinished": unfinished,
    "with 2,000 snapshots, the goal complete": completeWith,
    "with 2,000 snapshots, the goal unfinished": unfinishedWith,
  };
}
