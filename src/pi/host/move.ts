// Moving a session to another folder. pi has no call for that, so the conversation is copied into a session of that
// folder, and pi switches to it. That loads our modules afresh, and nothing of the old session can be used afterwards.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import {
  type ExtensionAPI,
  type ExtensionCommandContext,
  type ExtensionContext,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { ENTRY_TYPE } from "../../goal/names.ts";
import { BAD_USAGE } from "../../report/exit-code.ts";
import { exitWith, isPiCommandLine, moving, type SessionMove } from "./process.ts";

const MOVE_COMMAND = "goal-move";

/** Only a command may switch sessions, and a goal may also come from a flag or from piped input. */
export function obtainCommandContext(pi: ExtensionAPI): Promise<ExtensionCommandContext> {
  const { promise, resolve } = Promise.withResolvers<ExtensionCommandContext>();
  pi.registerCommand(MOVE_COMMAND, {
    description: "Used by --worktree, to move the session",
    handler: async (_args, ctx) => resolve(ctx),
  });
  pi.sendUserMessage(`/${MOVE_COMMAND}`, { expandPromptTemplates: true });
  return promise;
}

/** Write the conversation, and then these entries of ours, as a session of `cwd`. Returns its file. */
export function copySession({ sessionManager }: ExtensionContext, cwd: string, entries: object[]): string {
  const parentSession = sessionManager.getSessionFile();
  // pi switches only to a file, so a session that is not to be saved has one until the process ends.
  const unsaved = parentSession ? undefined : join(tmpdir(), `goalpost-session-${crypto.randomUUID()}`);
  if (unsaved) {
    mkdirSync(unsaved, { mode: 0o700 });
    process.once("exit", () => rmSync(unsaved, { recursive: true, force: true }));
  }
  const chosen = (sessionManager as SessionManager).usesDefaultSessionDir()
    ? undefined
    : sessionManager.getSessionDir();
  const fresh = SessionManager.create(cwd, unsaved ?? chosen, { parentSession });
  const file = fresh.getSessionFile() as string;
  const lines = [fresh.getHeader(), ...sessionManager.getBranch()].map((entry) => `${JSON.stringify(entry)}\n`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, lines.join(""), { flag: "wx" });
  for (const data of entries) SessionManager.open(file).appendCustomEntry(ENTRY_TYPE, data);
  return file;
}

/** The old session can no longer say it. */
function failThere(text: string, there: ExtensionContext | undefined): void {
  if (there?.hasUI) there.ui.notify(text, "error");
  else {
    console.error(`goal: ${text}`);
    if (isPiCommandLine()) exitWith(() => BAD_USAGE);
  }
}

/**
 * Switch to the session, and give `handover` to this extension there. False if the session stays, because another
 * extension forbade the switch or the app that embeds pi has no way to make one.
 */
export async function moveSession(
  ctx: ExtensionCommandContext,
  move: SessionMove,
  handover: unknown,
): Promise<boolean> {
  let hasMoved = false;
  moving.current = move;
  try {
    await ctx.switchSession(move.sessionFile, {
      async withSession(there) {
        hasMoved = true;
        moving.current = undefined;
        if (move.startInWorktree) await move.startInWorktree(handover);
        else
          failThere(
            "pi-goalpost did not load in the worktree, so the goal did not start. Install it for all projects.",
            there,
          );
      },
    });
    return hasMoved;
  } catch (error) {
    failThere(`The session could not move to the worktree: ${(error as Error).message}`, undefined);
    throw error;
  } finally {
    if (moving.current === move) moving.current = undefined;
  }
}
