// The options that hold for the whole process, and not for one goal.
import { DEFAULT_POLICY, type Policy } from "../goal/loop-state.ts";
import type { LimitKind } from "../goal/state.ts";
import { isNone, parseAmount } from "./amounts.ts";
import type { Option, OptionValues } from "./spec.ts";

export interface Preferences {
  confirm: boolean;
  progressInterval: number;
  freshAfter: number;
  maxWaitMs: number;
  keepsSnapshots: boolean;
  /** The receipts' paths, as typed. */
  reports: string[];
  onStop?: string | undefined;
  fallbackModel?: string | undefined;
  /** 0 is never. */
  commandTimeoutMs: number;
  notifies: boolean;
}

export const DEFAULT_PREFERENCES: Policy & Preferences = {
  ...DEFAULT_POLICY,
  keepsSnapshots: true,
  reports: [],
  commandTimeoutMs: 3_600_000,
  notifies: true,
};

/** Each option says what it sets, so none can be accepted and then go unread. */
interface Preference extends Option {
  read(given: OptionValues, name: string): Partial<Preferences>;
}

const amount = (kind: LimitKind, given: OptionValues, name: string): number =>
  parseAmount(kind, given.one(name), given.label(name));

const unlessNone = (value: string | undefined): string | undefined =>
  value && !isNone(value) ? value.trim() : undefined;

/** A goal may have its own, over the session's. 0 is never. */
export function freshAfterIn(given: OptionValues): number | undefined {
  if (!given.has("fresh-after")) return undefined;
  return isNone(given.one("fresh-after")) ? 0 : amount("tokens", given, "fresh-after");
}

export const PREFERENCES: Record<string, Preference> = {
  confirm: {
    help: "Ask before the agent creates or resumes a goal",
    places: ["flag", "setting"],
    read: (given, name) => ({ confirm: given.isOn(name) }),
  },
  "progress-interval": {
    value: "N",
    help: "Restate the goal every N turns (default 20, 0 for never)",
    places: ["flag", "setting"],
    read: (given, name) => ({ progressInterval: amount("turns", given, name) }),
  },
  "fresh-after": {
    value: "N",
    help: "Start an item in a fresh context once the old one is past this many tokens, such as 60k",
    places: ["command", "flag", "setting", "file"],
    read: (given) => ({ freshAfter: freshAfterIn(given) }),
  },
  report: {
    value: "PATH",
    help: "Write the goal's receipt: JSON, or Markdown for .md",
    repeats: true,
    places: ["flag"],
    read: (given, name) => ({ reports: given.many(name) }),
  },
  "on-stop": {
    value: "CMD",
    help: "Run this when a goal completes or stops, with the receipt on its stdin",
    places: ["flag", "setting"],
    read: (given, name) => ({ onStop: unlessNone(given.one(name)) }),
  },
  "fallback-model": {
    value: "ID",
    help: "Go on with this model at a usage limit or after a long outage",
    places: ["flag", "setting"],
    read: (given, name) => ({ fallbackModel: unlessNone(given.one(name)) }),
  },
  "command-timeout": {
    value: "TIME",
    help: "For the agent's shell commands that name no timeout (default 1h, 0 for never)",
    places: ["flag", "setting"],
    read: (given, name) => ({ commandTimeoutMs: isNone(given.one(name)) ? 0 : amount("time", given, name) }),
  },
  notify: {
    help: "Ring and send a desktop notification when a goal ends (default true)",
    places: ["setting"],
    read: (given, name) => ({ notifies: given.isOn(name) }),
  },
  snapshots: {
    help: "Record the project's files while a goal runs (default true)",
    places: ["setting"],
    read: (given, name) => ({ keepsSnapshots: given.isOn(name) }),
  },
  "max-wait": {
    value: "TIME",
    help: "How long to sit out a provider outage (default 6h, 0 for never)",
    places: ["flag", "setting"],
    read: (given, name) => ({ maxWaitMs: amount("time", given, name) }),
  },
};

export function preferencesIn(given: OptionValues): Partial<Preferences> {
  const named = Object.entries(PREFERENCES).filter(([name]) => given.has(name));
  return Object.assign({}, ...named.map(([name, { read }]) => read(given, name)));
}
