// Where pi's releases differ, and the few places where we reach past its extension API. The tests run each on real pi.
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

/** The error to give if this pi is older than `needed`. */
export function needsNewerPi(what: string, needed: string): string | undefined {
  const rank = (version: string): number =>
    version.split(".", 3).reduce((sum, part) => sum * 1000 + Number.parseInt(part, 10), 0);
  return rank(VERSION) < rank(needed) ? `${what} needs pi ${needed} or later, and this is pi ${VERSION}.` : undefined;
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

const MAIN_SESSION_STARTED = Symbol.for("pi-goalpost.main-session-started");

/**
 * Whether this is the session of a `pi -p` or `pi --mode json` process. Sessions opened through the SDK also say that
 * their mode is print. But only pi's command line takes over stdout, and its session is the first to start.
 */
export function ownsProcess(reason: SessionStartEvent["reason"]): boolean {
  const isGuest = reason === "startup" && Reflect.has(globalThis, MAIN_SESSION_STARTED);
  Reflect.set(globalThis, MAIN_SESSION_STARTED, true);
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
