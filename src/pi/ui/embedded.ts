// The frontend of a session that a program opened through pi's SDK. The process's output and exit code are not ours.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { plain } from "../../util/text.ts";
import type { Frontend } from "./frontend.ts";
import { KeepAlive } from "./keep-alive.ts";
import { createScreenFrontend } from "./screen.ts";

export function createEmbeddedFrontend(pi: ExtensionAPI, ctx: ExtensionContext): Frontend {
  const keepAlive = new KeepAlive(pi);
  const warn = (text: string): void => console.error(`pi-goalpost: ${plain(text)}`);
  return {
    ...createScreenFrontend(ctx),
    refresh: (context) => keepAlive.refresh(context),
    warn,
    refuse: async (cause) => warn(cause),
    finishCommand: async () => void (await keepAlive.hold()),
    runEnded: () => keepAlive.runEnded(),
    abandon: () => keepAlive.release(),
    close: async () => keepAlive.release(),
  };
}
