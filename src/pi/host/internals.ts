// Where we reach into pi's session past its extension API. test/pi/host.test.ts fails if pi changes any of this.

import { registerSessionResourceCleanup } from "@earendil-works/pi-ai";
import {
  AgentSession,
  type ExtensionAPI,
  type ExtensionContext,
  type ModelRuntime,
  type SessionManager,
} from "@earendil-works/pi-coding-agent";

type UsageRecord = Parameters<ExtensionAPI["appendUsage"]>[0];

/** Extensions get the session's real manager, typed as read-only. */
const writable = (ctx: ExtensionContext): SessionManager => ctx.sessionManager as SessionManager;

/** Releases before `appendUsage` have the same method on the session manager. */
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
export const getModelRuntime = (ctx: ExtensionContext): ModelRuntime =>
  (ctx.modelRegistry as unknown as { runtime: ModelRuntime }).runtime;

/** `session.dispose()` in the SDK sends extensions no event. From then on, `pi` and `ctx` throw when they are used. */
function isDisposed(ctx: ExtensionContext): boolean {
  try {
    ctx.isIdle();
    return false;
  } catch {
    return true;
  }
}

/** Disposing of a session has pi-ai close its connections, and that can be heard. Returns how to stop listening. */
export const onDisposal = (ctx: ExtensionContext, listener: () => void): (() => void) =>
  registerSessionResourceCleanup(() => {
    if (isDisposed(ctx)) listener();
  });

/**
 * `ctx.hasPendingMessages()` counts only the user's, and another extension's notice must end a wait too. That call reads
 * a getter of the session, which is borrowed for its length to reach the agent's own queue.
 */
export function hasQueuedMessages(ctx: ExtensionContext): boolean {
  const { prototype } = AgentSession;
  const original = Object.getOwnPropertyDescriptor(prototype, "pendingMessageCount");
  if (!original?.get) return ctx.hasPendingMessages();
  Object.defineProperty(prototype, "pendingMessageCount", {
    get(this: AgentSession): number {
      return Number(this.agent.hasQueuedMessages());
    },
  });
  try {
    return ctx.hasPendingMessages();
  } finally {
    Object.defineProperty(prototype, "pendingMessageCount", original);
  }
}
