// Who wrote a user message, and when? pi says so when the text is submitted, but not when it reaches the model.

import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, InputEvent } from "@earendil-works/pi-coding-agent";
import type { Engine } from "../../engine/engine.ts";
import type { Warnings } from "../../engine/options.ts";
import type { Sender } from "../../goal/loop-state.ts";

export type Origin = Sender | "goalpost";

/** The text and images of a user message. */
export interface Prompt {
  text: string;
  images?: ImageContent[] | undefined;
}

/** Send a user message. Unlike a hidden one, it makes pi check the model's key, and /resume can find it. */
export function sendPrompt(
  { pi, engine, warnings, origins }: { pi: ExtensionAPI; engine: Engine; warnings: Warnings; origins: MessageOrigins },
  { text, images = [] }: Prompt,
  origin: Origin,
): void {
  origins.expect(text, origin);
  void warnings.ifFails(() => engine.dispatch({ pi: { type: "runRequested" } }));
  pi.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: "followUp" });
}

export class MessageOrigins {
  #sent = new Map<string, Origin>();
  /** The user's text is changed by skills and templates on its way, so it is queued as pi queues it, and not matched. */
  #steering: Sender[] = [];
  #followUps: Sender[] = [];

  /** We are about to send this text, on our own behalf or the user's. */
  expect(text: string, origin: Origin): void {
    this.#sent.set(text, origin);
  }

  submitted({ text, source, streamingBehavior }: InputEvent): void {
    if (source !== "extension") (streamingBehavior === "followUp" ? this.#followUps : this.#steering).push("chat");
    else if (!this.#sent.has(text)) this.#sent.set(text, "extension");
  }

  /** The goal has started or stopped, and what the user typed before that does not speak to it. */
  outdate(): void {
    for (const [text, origin] of this.#sent)
      if (origin === "chat" || origin === "drafting") this.#sent.set(text, "oldFollowUp");
    this.#steering.fill("oldSteering");
    this.#followUps.fill("oldFollowUp");
  }

  /** Whether a message of the user's is on its way to the model. */
  get isUserWaiting(): boolean {
    const sent = [...this.#sent.values()].filter((origin) => origin !== "goalpost" && origin !== "extension");
    return sent.length + this.#steering.length + this.#followUps.length > 0;
  }

  delivered(text: string): Origin {
    const known = this.#sent.get(text);
    this.#sent.delete(text);
    return known ?? this.#steering.shift() ?? this.#followUps.shift() ?? "extension";
  }

  /** The run is over, so whatever the user queued and was not delivered has been dropped. */
  forgetTyped(): void {
    this.#steering = [];
    this.#followUps = [];
  }
}
