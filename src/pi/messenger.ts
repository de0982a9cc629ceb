// Turns what the model is owed into one hidden message.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Topic } from "../goal/fold.ts";
import { inWrapUp, type Nudge, type Scene } from "../goal/run.ts";
import { dueTopics } from "../goal/step.ts";
import { note } from "../prompts/notes.ts";
import type { NoteDetails } from "./facts.ts";
import { ENTRY_TYPE } from "./host.ts";

export interface Note {
  customType: string;
  content: string;
  display: false;
  details?: NoteDetails;
}

export class Messenger {
  #pi: ExtensionAPI;
  #nudges: Nudge[] = [];
  /** Told in a message that opens a run. pi stores those only after the run's first turn has started. */
  #inTransit: Topic[] = [];

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  hold(nudges: Nudge[]): void {
    this.#nudges.push(...nudges);
  }

  take(scene: Scene): Note | undefined {
    if (scene.run.phase === "aborting") return undefined;
    const topics = dueTopics(scene).filter((topic) => !this.#inTransit.includes(topic));
    return topics.length || this.#nudges.length ? this.#compose(scene, topics) : undefined;
  }

  takeForRunStart(scene: Scene): Note | undefined {
    const taken = this.take(scene);
    this.#inTransit.push(...(taken?.details?.topics ?? []));
    return taken;
  }

  /** A message to start a run with, when there may be nothing new to say. */
  takeOrRepeat(scene: Scene): Note {
    const isActive = scene.ledger.goal?.status === "active";
    if (isActive) this.hold([{ type: "continue" }]);
    return this.takeForRunStart(scene) ?? (this.#compose(scene, ["stopped"]) as Note);
  }

  /** Whatever was on its way has arrived, or never will. */
  clearTransit(): void {
    this.#inTransit = [];
  }

  #compose({ ledger: { goal, revision }, run, now }: Scene, topics: Topic[]): Note | undefined {
    const hasTools = this.#pi.getActiveTools().includes("update_goal");
    const isWrapUp = goal !== undefined && inWrapUp(goal, run);
    const content = note(topics, this.#nudges.splice(0), { goal, hasTools, isWrapUp, now });
    if (!content) return undefined;
    return {
      customType: ENTRY_TYPE,
      content,
      display: false,
      details: topics.length ? { topics, revision } : undefined,
    };
  }
}
