// What the entries of a pi session mean for the goal. They are plain JSON, so pi need not be loaded to read them.
import { GATES } from "../gates/list.ts";
import { apply, type BranchEvent, type Spend, type Topic } from "../goal/fold.ts";
import { importGoal } from "../goal/imported.ts";
import { readCheckpoint } from "../goal/marker.ts";
import { decode } from "../goal/migrate.ts";
import { ENTRY_TYPE } from "../goal/names.ts";
import { type BranchState, type Goal, isRunning } from "../goal/state.ts";

interface EntryUsage {
  input?: number;
  output?: number;
  cacheWrite?: number;
  cost?: { total?: number };
}

interface EntryMessage {
  role: string;
  content?: string | { type: string; text?: string }[];
  usage?: EntryUsage;
  stopReason?: string;
  provider?: string;
  model?: string;
}

/** The fields of pi's entries that are read here. */
export interface StoredEntry {
  type: string;
  timestamp: string;
  customType?: string;
  data?: unknown;
  details?: unknown;
  usage?: EntryUsage;
  message?: EntryMessage;
}

export const hasFailed = ({ stopReason }: Pick<EntryMessage, "stopReason">): boolean =>
  stopReason === "error" || stopReason === "aborted";

/** Stored with a hidden message: what it told the model, and of which revision of the goal. */
export interface NoteDetails {
  topics: Topic[];
  revision: number;
}

function addUsage(spend: Spend, usage: EntryUsage | undefined): Spend {
  spend.tokens += (usage?.input ?? 0) + (usage?.cacheWrite ?? 0) + (usage?.output ?? 0);
  spend.cost += usage?.cost?.total ?? 0;
  return spend;
}

const isWork = ({ type }: StoredEntry): boolean => type === "message" || type === "usage";

function sumUpWork(entries: StoredEntry[]): BranchEvent {
  const spend = { tokens: 0, cost: 0 };
  let turns = 0;
  let checkpoint: string | undefined;
  let model: string | undefined;
  let endsExchange: boolean | undefined;
  for (const entry of entries.toReversed()) {
    if (entry.type === "usage") addUsage(spend, entry.usage);
    const { message } = entry;
    if (!message) continue;
    if (message.role === "user") endsExchange ??= true;
    if (message.role === "toolResult" || message.role === "assistant") addUsage(spend, message.usage);
    // A failed request is paid for but is no turn: an outage must not use up the turn limit.
    if (message.role !== "assistant" || hasFailed(message)) continue;
    turns++;
    model ??= `${message.provider}/${message.model}`;
    const parts = Array.isArray(message.content) ? message.content : [];
    checkpoint ??= readCheckpoint(parts.flatMap(({ type, text }) => (type === "text" ? text : [])).join("\n"));
    endsExchange ??= !parts.some(({ type }) => type === "toolCall");
  }
  return { type: "work", spend, turns, checkpoint, model, endsExchange: endsExchange ?? false };
}

function readEntry(entry: StoredEntry, goal: Goal | undefined): BranchEvent | undefined {
  switch (entry.type) {
    case "custom":
      if (entry.customType === ENTRY_TYPE) return decode(entry.data, GATES, goal);
      return importGoal(entry.customType ?? "", entry.data, Date.parse(entry.timestamp));
    case "custom_message": {
      const told = entry.customType === ENTRY_TYPE ? (entry.details as NoteDetails | undefined) : undefined;
      return Array.isArray(told?.topics) ? { type: "told", topics: told.topics, revision: told.revision } : undefined;
    }
    case "compaction":
      return { type: "compaction", spend: addUsage({ tokens: 0, cost: 0 }, entry.usage) };
    default:
      return undefined;
  }
}

/** While a goal runs, its work only adds up. Each stretch of it is folded in one step, so a long session opens quickly. */
export function foldEntries(entries: StoredEntry[], from: BranchState): BranchState {
  let branch = from;
  let stretch: StoredEntry[] = [];
  function foldStretch(): void {
    const last = stretch.at(-1);
    if (last) branch = apply(branch, sumUpWork(stretch), Date.parse(last.timestamp));
    stretch = [];
  }
  for (const entry of entries) {
    if (isWork(entry) && branch.goal?.billing) {
      stretch.push(entry);
      if (!isRunning(branch.goal)) foldStretch();
    }
    if (isWork(entry)) continue;
    foldStretch();
    const meaning = readEntry(entry, branch.goal);
    if (meaning) branch = apply(branch, meaning, Date.parse(entry.timestamp));
  }
  foldStretch();
  return branch;
}
