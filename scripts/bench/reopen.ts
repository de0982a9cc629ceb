// What the extension adds to reopening a long session.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertExit, Lab, REPO } from "../../test/harness/lab.ts";
import { firstRequest } from "./cost.ts";
import { LONG_TURNS, longGoalOptions } from "./long-goal.ts";
import { interleaved, ratio } from "./measure.ts";

const REAL_TURNS = 250;

/** A goal that was cut off before its claim, and the same goal finished. Its real turns are repeated under new ids. */
export function longSessions([header, ...entries]) {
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

export async function reopenCost(runs: number) {
  await using lab = await Lab.open({ ...longGoalOptions(REAL_TURNS), extensions: [] });
  assertExit(await lab.pi(["-e", REPO, "-p", "/goal Keep going"]), 0);
  const sessions = longSessions(lab.entries);
  const reopen = (session: string, args: string[]) => () => {
    const copy = join(lab.root, "copy.jsonl");
    writeFileSync(copy, session);
    return firstRequest(lab, ["--session", copy, ...args]);
  };
  const [bare, complete, unfinished] = await interleaved(
    4 * runs,
    reopen(sessions.complete, []),
    reopen(sessions.complete, ["-e", REPO]),
    reopen(sessions.unfinished, ["-e", REPO]),
  );
  return {
    "over bare pi, the goal complete": ratio(complete.ms, bare.ms),
    "over bare pi, the goal unfinished": ratio(unfinished.ms, bare.ms),
  };
}
