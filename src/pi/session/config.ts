// What holds for every goal of this session: pi's settings under `goal`, and the --goal-… flags.

import { join } from "node:path";
import {
  CONFIG_DIR_NAME,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
} from "@earendil-works/pi-coding-agent";
import { mergeGates, OPTIONS } from "../../gates/configure.ts";
import { lacksBaseline } from "../../gates/state.ts";
import type { Policy } from "../../goal/loop-state.ts";
import type { GateConfigs } from "../../goal/state.ts";
import { DEFAULT_PREFERENCES, type Preferences } from "../../options/preferences.ts";
import { resolvePreferences } from "../../options/resolve.ts";
import { readSettings } from "../../options/settings.ts";
import { OptionValues } from "../../options/spec.ts";
import { readLimits } from "../../options/table.ts";

export interface SessionOptions extends Policy, Preferences {
  /** The gates on pi's command line. */
  flagGates: GateConfigs;
  /** A bad flag or setting. No goal starts, because it might lack a gate or limit that the user meant. */
  problem?: string;
}

const THIS_PROCESS = Math.round(performance.timeOrigin * 1000);

function listSettingsFiles(ctx: ExtensionContext): string[] {
  const folders = ctx.isProjectTrusted() ? [getAgentDir(), join(ctx.cwd, CONFIG_DIR_NAME)] : [getAgentDir()];
  return folders.map((folder) => join(folder, "settings.json"));
}

export class SessionConfig {
  /** The absolute paths of --goal-report. */
  receiptPaths: string[] = [];
  #sources = { flags: new OptionValues(), settings: new OptionValues() };
  #current: SessionOptions;

  /** A bad setting is reported when a goal needs it. */
  constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
    this.#current = {
      ...DEFAULT_PREFERENCES,
      flags: { ...DEFAULT_PREFERENCES.flags, process: THIS_PROCESS },
      isHeadless: !ctx.hasUI,
      lacksBaseline,
      flagGates: {},
    };
    try {
      const { goal } = pi.getSettings() as { goal?: unknown };
      const settings = readSettings(goal, listSettingsFiles(ctx), OPTIONS);
      this.#current = { ...this.#current, ...resolvePreferences({ settings }), defaults: readLimits(settings) };
      this.#sources = { ...this.#sources, settings };
    } catch (error) {
      this.reject(error as Error);
    }
  }

  get current(): Readonly<SessionOptions> {
    return this.#current;
  }

  /** The flags and the settings as text, for `resolveOptions`. */
  get sources(): Readonly<{ flags: OptionValues; settings: OptionValues }> {
    return this.#sources;
  }

  /** It throws for a bad flag, and changes nothing then. */
  takeFlags(flags: OptionValues, flagGates: GateConfigs): void {
    const sources = { ...this.#sources, flags };
    const amounts = readLimits(flags);
    const addTo = (gates: GateConfigs): GateConfigs => mergeGates(gates, flagGates);
    this.#current = {
      ...this.#current,
      ...resolvePreferences(sources),
      flagGates,
      flags: { process: THIS_PROCESS, amounts, addTo },
    };
    this.#sources = sources;
  }

  reject({ message }: Error): void {
    this.#current = { ...this.#current, problem: message };
  }
}
