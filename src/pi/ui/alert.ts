// The bell and a desktop notification, as the escape sequences that ask a terminal for them.
import type { Goal } from "../../goal/state.ts";
import { oneLine } from "../../util/text.ts";

const BELL = "\x07";

/** tmux keeps a sequence to itself unless it is wrapped for the terminal outside. */
const wrapForTmux = (sequence: string): string => `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}\x1b\\`;

function buildNotification(title: string, body: string, env: NodeJS.ProcessEnv): string {
  if (env.KITTY_WINDOW_ID) return `\x1b]99;;${title}: ${body}\x1b\\`;
  if (env.ITERM_SESSION_ID || env.LC_TERMINAL === "iTerm2") return `\x1b]9;${title}: ${body}\x07`;
  return `\x1b]777;notify;${title};${body.replaceAll(";", ",")}\x07`;
}

export function buildAlert({ status, reason, objective }: Goal, env: NodeJS.ProcessEnv): string {
  const title = status === "budgetLimited" ? "Goal stopped at its limit" : `Goal ${status}`;
  const sequence = buildNotification(title, oneLine(reason ?? objective), env);
  return BELL + (env.TMUX ? wrapForTmux(sequence) : sequence);
}
