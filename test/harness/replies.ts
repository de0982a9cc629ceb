// The scripted model's vocabulary.
import type { Reply } from "./model.ts";

export const use = (tool: string, args: object = {}): Reply => ({ calls: [[tool, args]] });

/** Several calls in one response. */
export const together = (...replies: Reply[]): Reply => ({ calls: replies.flatMap(({ calls }) => calls ?? []) });

export const shell = (command: string): Reply => use("bash", { command });

/** Something that counts as progress, once for each `step`. */
export const work = (step: number | string, content = "done\n"): Reply =>
  use("write", { path: `work-${step}`, content });

export const claim = use("update_goal", { status: "complete", evidence: "I ran it and read the result." });

export const runGates = use("check_goal", { run: true });

export const block = (reason: string): Reply => use("update_goal", { status: "blocked", reason });

export const wait = (seconds: number): Reply => use("update_goal", { status: "waiting", reason: "a build", seconds });

export const verdict = (approved: boolean, findings = ""): Reply => use("verdict", { approved, findings });

/** A response that never comes. */
export const hang: Reply = { after: new Promise(() => {}) };

/** A response that is sent when the test calls `release`. */
export function held(reply: Reply): Reply & { release(): void } {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { ...reply, after: promise, release: resolve };
}
