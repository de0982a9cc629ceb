// Where pi's releases differ, and where we reach into pi past its extension API. The tests run each on real pi.
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  type ModelRuntime,
  type SessionManager,
  type SessionStartEvent,
  SettingsManager,
  VERSION,
} from "@earendil-works/pi-coding-agent";

type Settings = ReturnType<ExtensionAPI["getSettings"]> & { goal?: unknown };
type UsageRecord = Parameters<ExtensionAPI["appendUsage"]>[0];

/** The `customType` of our events, and of our hidden messages to the model. */
export const ENTRY_TYPE = "goalpost";

const rank = (version: string): number =>
  version.split(".", 3).reduce((sum, part) => sum * 1000 + Number.parseInt(part, 10), 0);

/** The error to give if this pi is older than `needed`. */
export const needsNewerPi = (what: string, needed: string): string | undefined =>
  rank(VERSION) < rank(needed) ? `${what} needs pi ${needed} or later, and this is pi ${VERSION}.` : undefined;

/** A run that a hidden message starts goes without other extensions' system prompts: so in 0.87.0, and not in 1.10.0. */
export const HIDDEN_WAKE_BREAKS_CACHE = rank(VERSION) < rank("1.10.0");

/** A value that outlives /reload, which loads our modules afresh. The first to ask for it makes it. */
export function processWide<Value>(name: string, make: () => Value): Value {
  const key = Symbol.for(`pi-goalpost.${name}`);
  if (!Reflect.has(globalThis, key)) Reflect.set(globalThis, key, make());
  return Reflect.get(globalThis, key);
}

export function settingsOf(pi: ExtensionAPI, ctx: ExtensionContext): Settings {
  if (pi.getSettings) return pi.getSettings();
  const manager = SettingsManager.create(ctx.cwd, getAgentDir(), { projectTrusted: ctx.isProjectTrusted() });
  const [user, project]: [Settings, Settings] = [manager.getGlobalSettings(), manager.getProjectSettings()];
  const goal = user.goal && project.goal ? { ...user.goal, ...project.goal } : (project.goal ?? user.goal);
  return { ...user, ...project, goal };
}

/** Extensions get the session's real manager, typed as read-only. */
const writable = (ctx: ExtensionContext): SessionManager => ctx.sessionManager as SessionManager;

export function appendUsage(pi: ExtensionAPI, ctx: ExtensionContext, record: UsageRecord): void {
  if (pi.appendUsage) pi.appendUsage(record);
  else writable(ctx).appendUsage(record.kind, record.provider, record.model, record.usage);
}

/**
 * Put a hidden message into the request that is about to be sent. After a compaction in mid-run, the only public way
 * is to steer, and that is a request late whenever the user has steered too.
 */
export function appendNow(ctx: ExtensionContext, customType: string, content: string, details: unknown): void {
  writable(ctx).appendCustomMessageEntry(customType, content, false, details);
}

/** A fresh runtime would lack `--api-key` and the providers that extensions register. */
export const modelRuntimeOf = (ctx: ExtensionContext): ModelRuntime =>
  (ctx.modelRegistry as unknown as { runtime: ModelRuntime }).runtime;

/**
 * Whether this is the session of a `pi -p` or `pi --mode json` process. Sessions opened through the SDK also say that
 * their mode is print. But only pi's command line takes over stdout, and its session is the first to start.
 */
export function ownsProcess(reason: SessionStartEvent["reason"]): boolean {
  const main = processWide("main", () => ({ hasStarted: false }));
  const isGuest = reason === "startup" && main.hasStarted;
  main.hasStarted = true;
  return !isGuest && Object.hasOwn(process.stdout, "write");
}

/** In a headless run pi points `process.stdout.write` at stderr. The stream's own method still writes to stdout. */
export const writeStdout = (text: string): Promise<void> =>
  new Promise((done) => Object.getPrototypeOf(process.stdout).write.call(process.stdout, text, () => done()));

/**
 * Shut a headless pi down in order, now. `ctx.shutdown()` does nothing in print mode, but pi's SIGTERM handler ends its
 * child processes, tells every extension, and exits.
 */
export async function shutDown(): Promise<void> {
  if (process.emit("SIGTERM", "SIGTERM")) await new Promise(() => {});
}
