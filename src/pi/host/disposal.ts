// `session.dispose()` in the SDK sends extensions no event. From then on, `pi` and `ctx` throw when they are used.
import { registerSessionResourceCleanup } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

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
