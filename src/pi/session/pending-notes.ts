// Turns what the model has yet to be told into one hidden message.
import { existsSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { NoteDetails } from "../../engine/session-entries.ts";
import type { Topic } from "../../goal/fold.ts";
import { freshAfter, inWrapUp, type Reminder, type StepContext } from "../../goal/loop-state.ts";
import { ENTRY_TYPE } from "../../goal/names.ts";
import { listDueTopics } from "../../goal/step.ts";
import { writeNote } from "../../prompts/notes.ts";
import { findNamedSkills, readSkill } from "./skills.ts";

export interface Note {
  customType: string;
  content: string;
  display: false;
  details?: NoteDetails;
}

export class PendingNotes {
  #pi: ExtensionAPI;
  #reminders: Reminder[] = [];
  /** The topics of a message that opens a run. pi stores such a message only after the run's first turn has started. */
  #inTransit: Topic[] = [];

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  hold(reminders: Reminder[]): void {
    this.#reminders.push(...reminders);
  }

  /** `prompt` is the user message that the note will follow, if there is one. */
  take(context: StepContext, prompt?: string): Note | undefined {
    if (context.loop.phase === "aborting") return undefined;
    const topics = listDueTopics(context).filter((topic) => !this.#inTransit.includes(topic));
    return topics.length || this.#reminders.length ? this.#compose(context, topics, prompt) : undefined;
  }

  takeForRunStart(context: StepContext, prompt?: string): Note | undefined {
    const taken = this.take(context, prompt);
    this.#inTransit.push(...(taken?.details?.topics ?? []));
    return taken;
  }

  /** A message to start a run with, when there may be nothing new to say. */
  takeOrRepeat(context: StepContext): Note {
    const isActive = context.branch.goal?.status === "active";
    if (isActive) this.hold([{ type: "continue" }]);
    return this.takeForRunStart(context) ?? (this.#compose(context, ["stopped"]) as Note);
  }

  /** Whatever was on its way has arrived, or never will. */
  clearTransit(): void {
    this.#inTransit = [];
  }

  #compose(
    { branch: { goal, revision }, loop, policy, now }: StepContext,
    topics: Topic[],
    prompt?: string,
  ): Note | undefined {
    const hasTools = this.#pi.getActiveTools().includes("update_goal");
    const isWrapUp = goal !== undefined && inWrapUp(goal, loop);
    const named = goal && topics.includes("brief") ? findNamedSkills(this.#pi, goal.objective) : [];
    const skills = named.flatMap(([name, location]) =>
      location && existsSync(location) ? [readSkill(name, location)] : [],
    );
    const startsAfresh = freshAfter(goal, policy) > 0;
    const content = writeNote(topics, this.#reminders.splice(0), {
      goal,
      hasTools,
      isWrapUp,
      startsAfresh,
      skills,
      prompt,
      now,
    });
    if (!content) return undefined;
    return {
      customType: ENTRY_TYPE,
      content,
      display: false,
      details: topics.length ? { topics, revision } : undefined,
    };
  }
}
