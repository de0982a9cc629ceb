// Keeping pi alive while a goal runs. Without a UI, whoever sent the prompt takes its return for the end of the work.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { isAtRest, type StepContext } from "../../goal/loop-state.ts";

const HOLD_COMMAND = "goal-hold";

export class KeepAlive {
  #pi: ExtensionAPI;
  /** It resolves when the goal comes to rest, and is undefined while the goal is at rest. */
  #rest: PromiseWithResolvers<void> | undefined;
  /** How many calls of `hold` are waiting. */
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
      // The goal comes to rest inside agent_settled, where pi would defer the next prompt. Let that handler return.
      await new Promise(setImmediate);
    }
    this.#holds--;
    return isBusy;
  }

  /**
   * Hold pi when a run that none of our commands started has ended while the goal waits. Holding inside agent_settled
   * would block other extensions' messages, which must be able to end the wait. So we send a command that holds: pi
   * runs it after agent_settled, and awaits it.
   */
  runEnded(): void {
    if (!this.#rest || this.#holds > 0) return;
    const handler = async (): Promise<void> => void (await this.hold());
    this.#pi.registerCommand(HOLD_COMMAND, { description: "Keep pi alive until its goal stops", handler });
    this.#pi.sendUserMessage(`/${HOLD_COMMAND}`, { expandPromptTemplates: true });
  }
}
