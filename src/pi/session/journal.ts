// The session branch as a journal: events are appended to it, and only its new entries are folded each time.
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { FORMAT_VERSION, type GoalEvent } from "../../goal/events.ts";
import { apply } from "../../goal/fold.ts";
import { type BranchState, EMPTY_BRANCH } from "../../goal/state.ts";
import { type Card, cardOf } from "../../ui/cards.ts";
import { ENTRY_TYPE } from "../host/entries.ts";
import { foldEntries } from "./read-entries.ts";

export interface Journal {
  /** The fold of the branch as it is now. */
  read(): BranchState;
  append(event: GoalEvent): Card | undefined;
}

export function openJournal(pi: ExtensionAPI, session: ExtensionContext["sessionManager"]): Journal {
  let branch = EMPTY_BRANCH;
  let foldedTo: string | null = null;

  function read(): BranchState {
    const leaf = session.getLeafId();
    if (leaf === foldedTo) return branch;
    const fresh: SessionEntry[] = [];
    let id = leaf;
    while (id !== null && id !== foldedTo) {
      const entry = session.getEntry(id);
      if (entry) fresh.push(entry);
      id = entry?.parentId ?? null;
    }
    // Reaching the root without meeting the last fold means that the leaf moved to another branch.
    branch = foldEntries(fresh.reverse(), id === null ? EMPTY_BRANCH : branch);
    foldedTo = leaf;
    return branch;
  }

  function append(event: GoalEvent): Card | undefined {
    const now = Date.now();
    const after = apply(read(), event, now);
    const card = cardOf(event, after, now);
    // `status` and `card` are for whoever reads the stream or the transcript. The fold needs neither.
    pi.appendEntry(ENTRY_TYPE, { v: FORMAT_VERSION, status: after.goal?.status ?? null, ...event, card });
    return card;
  }

  return { read, append };
}
