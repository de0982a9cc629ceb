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
  /** As typed. A relative path starts at the checkout's root. */
  worktreeDir?: string | undefined;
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
  read(options: OptionValues, name: string): Partial<Preferences>;
}

const readAmount = (kind: LimitKind, options: OptionValues, name: string): number =>
  parseAmount(kind, options.one(name), options.label(name));

/** A goal may have its own, over the session's. 0 is never. */
export function readFreshAfter(options: OptionValues): number | undefined {
  if (!options.has("fresh-after")) return undefined;
  return isNone(options.one("fresh-after")) ? 0 : readAmount("tokens", options, "fresh-after");
}

export const PREFERENCES: Record<string, Preference> = {
  confirm: {
    help: "Ask before the agent creates or resumes a goal",
    places: ["flag", "setting"],
    read: (options, name) => ({ confirm: options.isOn(name) }),
  },
  "progress-interval": {
    value: "N",
    help: "Restate the goal every N turns (default 20, 0 for never)",
    places: ["flag", "setting"],
    read: (options, name) => ({ progressInterval: readAmount("turns", options, name) }),
  },
  "fresh-after": {
    value: "N",
    help: "Clear the context between tasks once it passes N tokens, such as 60k",
    places: ["command", "flag", "setting", "file"],
    read: (options) => ({ freshAfter: readFreshAfter(options) }),
  },
  report: {
    value: "PATH",
    help: "Write the goal's receipt: JSON, or Markdown for .md",
    repeats: true,
    places: ["flag"],
    read: (options, name) => ({ reports: options.many(name) }),
  },
  "on-stop": {
    value: "CMD",
    help: "Run this when a goal completes or stops, with the receipt on its stdin",
    places: ["flag", "setting"],
    read: (options, name) => ({ onStop: options.oneUnlessNone(name) }),
  },
  "fallback-model": {
    value: "ID",
    help: "Go on with this model at a usage limit or after a long outage",
    places: ["flag", "setting"],
    read: (options, name) => ({ fallbackModel: options.oneUnlessNone(name) }),
  },
  "command-timeout": {
    value: "TIME",
    help: "For the agent's shell commands that name no timeout (default 1h, 0 for never)",
    places: ["flag", "setting"],
    read: (options, name) => ({ commandTimeoutMs: isNone(options.one(name)) ? 0 : readAmount("time", options, name) }),
  },
  notify: {
    help: "Ring and send a desktop notification when a goal ends (default true)",
    places: ["setting"],
    read: (options, name) => ({ notifies: options.isOn(name) }),
  },
  snapshots: {
    help: "Record the project's files while a goal runs (default true)",
    places: ["setting"],
    read: (options, name) => ({ keepsSnapshots: options.isOn(name) }),
  },
  "worktree-dir": {
    value: "PATH",
    help: "The folder in which --worktree makes its worktrees (default: beside the checkout)",
    places: ["setting"],
    read: (options, name) => ({ worktreeDir: options.oneUnlessNone(name) }),
  },
  "max-wait": {
    value: "TIME",
    help: "How long to wait out a provider outage (default 6h, 0 for never)",
    places: ["flag", "setting"],
    read: (options, name) => ({ maxWaitMs: readAmount("time", options, name) }),
  },
};

export function readPreferences(options: OptionValues): Partial<Preferences> {
  const preferences: Partial<Preferences> = {};
  for (const [name, { read }] of Object.entries(PREFERENCES))
    if (options.has(name)) Object.assign(preferences, read(options, name));
  return preferences;
}
