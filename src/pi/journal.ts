// The session branch as a journal: entries in, facts out, and only the new ones each time.
import { type AssistantMessage, contentText, type Usage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { decode, FORMAT_VERSION, type GoalEvent } from "../goal/events.ts";
import { apply, type Fact, type Spend, type Topic } from "../goal/fold.ts";
import { importGoal } from "../goal/imported.ts";
import { checkpointOf } from "../goal/marker.ts";
import { EMPTY_LEDGER, type Ledger } from "../goal/state.ts";
import { type Marker, markerOf } from "../ui/markers.ts";
import { ENTRY_TYPE } from "./host.ts";

export interface NoteDetails {
  topics: Topic[];
  revision: number;
}

const spendOf = (usage: Usage | undefined): Spend => ({
  tokens: (usage?.input ?? 0) + (usage?.cacheWrite ?? 0) + (usage?.output ?? 0),
  cost: usage?.cost?.total ?? 0,
});

export const hasFailed = ({ stopReason }: AssistantMessage): boolean =>
  stopReason === "error" || stopReason === "aborted";

function replyFact(message: AssistantMessage): Fact {
  const outcome = hasFailed(message)
    ? "failed"
    : message.content.some((part) => part.type === "toolCall")
      ? "calls"
      : "text";
  return {
    type: "reply",
    spend: spendOf(message.usage),
    outcome,
    checkpoint: checkpointOf(contentText(message.content)),
  };
}

function factOf(entry: SessionEntry, ledger: Ledger): Fact | undefined {
  switch (entry.type) {
    case "custom":
      if (entry.customType === ENTRY_TYPE) return decode(entry.data);
      return importGoal(entry.customType, entry.data, Date.parse(entry.timestamp));
    case "custom_message": {
      const told = entry.customType === ENTRY_TYPE ? (entry.details as NoteDetails | undefined) : undefined;
      return Array.isArray(told?.topics) ? { type: "told", topics: told.topics, revision: told.revision } : undefined;
    }
    case "message":
      if (!ledger.goal?.billing) return undefined;
      if (entry.message.role === "assistant") return replyFact(entry.message);
      if (entry.message.role === "toolResult") return { type: "spend", spend: spendOf(entry.message.usage) };
      return entry.message.role === "user" ? { type: "message" } : undefined;
    case "usage":
      return { type: "spend", spend: spendOf(entry.usage) };
    case "compaction":
      return { type: "compaction", spend: spendOf(entry.usage) };
    default:
      return undefined;
  }
}

export function foldEntries(entries: SessionEntry[], from: Ledger = EMPTY_LEDGER): Ledger {
  return entries.reduce((ledger, entry) => {
    const fact = factOf(entry, ledger);
    return fact ? apply(ledger, fact, Date.parse(entry.timestamp)) : ledger;
  }, from);
}

export interface Journal {
  /** The fold of the branch as it is now. */
  read(): Ledger;
  append(event: GoalEvent): Marker | undefined;
}

export function openJournal(pi: ExtensionAPI, session: ExtensionContext["sessionManager"]): Journal {
  let ledger = EMPTY_LEDGER;
  let foldedTo: string | null = null;

  function read(): Ledger {
    const leaf = session.getLeafId();
    const fresh: SessionEntry[] = [];
    let id = leaf;
    while (id !== null && id !== foldedTo) {
      const entry = session.getEntry(id);
      if (entry) fresh.push(entry);
      id = entry?.parentId ?? null;
    }
    // Reaching the root without meeting the last fold means that the leaf moved to another branch.
    ledger = foldEntries(fresh.reverse(), id === null ? EMPTY_LEDGER : ledger);
    foldedTo = leaf;
    return ledger;
  }

  function append(event: GoalEvent): Marker | undefined {
    const now = Date.now();
    const after = apply(read(), event, now);
    const marker = markerOf(event, after, now);
    // `status` and `marker` are for whoever reads the stream or the transcript. The fold needs neither.
    pi.appendEntry(ENTRY_TYPE, { v: FORMAT_VERSION, status: after.goal?.status ?? null, ...event, marker });
    return marker;
  }

  return { read, append };
}
