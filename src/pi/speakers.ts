// Who wrote a user message? pi says so when the text is submitted, but not when it reaches the model.
import type { InputEvent } from "@earendil-works/pi-coding-agent";

export type Speaker = "chat" | "drafting" | "extension" | "goalpost";

export class Speakers {
  #sent = new Map<string, Speaker>();
  /** The user's text is changed by skills and templates on its way, so it is counted and not matched. */
  #typed = 0;

  /** We are about to send this text, on our own behalf or the user's. */
  expect(text: string, speaker: Speaker): void {
    this.#sent.set(text, speaker);
  }

  submitted({ text, source }: InputEvent): void {
    if (source !== "extension") this.#typed++;
    else if (!this.#sent.has(text)) this.#sent.set(text, "extension");
  }

  delivered(text: string): Speaker {
    const known = this.#sent.get(text);
    this.#sent.delete(text);
    if (known || this.#typed === 0) return known ?? "extension";
    this.#typed--;
    return "chat";
  }

  /** The run is over, so whatever the user queued and was not delivered has been dropped. */
  forgetTyped(): void {
    this.#typed = 0;
  }
}
