// Without a UI, whoever sent the prompt takes its return for the end of the work. Hold it until the goal stops.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { StepContext } from "../../goal/loop-state.ts";
import { isAtRest } from "../../goal/loop-state.ts";

const HOLD_COMMAND = "goal-hold";

export class KeepAlive {
  #pi: ExtensionAPI;
  #rest: PromiseWithResolvers<void> | undefined;
  #holds = 0;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  refresh(context: StepContext): void {
    if (isAtRest(context)) this.release();
    else this.#rest ??= Promise.withResolvers();
  }

  release(): void {
    this.#rest?.resolve();
    this.#rest = undefined;
  }

  /** Resolves once the goal is at rest, with whether there was anything to wait for. */
  async hold(): Promise<boolean> {
    const isBusy = this.#rest !== undefined;
    this.#holds++;
    while (this.#rest) {
      await this.#rest.promise;
      // Rest begins inside agent_settled, where pi would put off the next prompt.
      await new Promise(setImmediate);
    }
    this.#holds--;
    return isBusy;
  }

  /**
   * A run that no command of ours started has ended in a wait. Holding inside agent_settled would keep other extensions'
   * messages out, and they must be able to end the wait. pi runs a command sent from there afterwards, and awaits it.
   */
  runEnded(): void {
    if (!this.#rest || this.#holds > 0) return;
    const handler = async (): Promise<void> => void (await this.hold());
    this.#pi.registerCommand(HOLD_COMMAND, { description: "Keep pi alive until its goal stops", handler });
    this.#pi.sendUserMessage(`/${HOLD_COMMAND}`, { expandPromptTemplates: true });
  }
}
