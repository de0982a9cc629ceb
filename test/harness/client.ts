// What a test can see of a live session and do to it, whether the session is in this process or behind pi's RPC mode.
import { eventually } from "./eventually.ts";

export abstract class Client {
  /** The session's events and its calls to the UI, in order, as pi's RPC mode writes them. */
  readonly lines = [];
  /** What the user does in the next dialogs. After these, they say yes. */
  readonly answers: { confirmed?: boolean; value?: string }[] = [];

  /** Submit text as the user, and return once pi has taken it. */
  protected abstract submit(message: string, options: object): Promise<void>;

  /** Wait until pi has been idle for a moment. */
  abstract idle(): Promise<void>;

  protected takeAnswer(): { confirmed?: boolean; value?: string } {
    return this.answers.shift() ?? { confirmed: true };
  }

  /** Submit text as the user. Returns the notifications that it caused. */
  async type(message: string, options: { streamingBehavior?: "steer" | "followUp" } = {}): Promise<string> {
    const before = this.shown("notify").length;
    await this.submit(message, options);
    return this.notices(before);
  }

  shown(method: string) {
    return this.lines.filter((line) => line.method === method);
  }

  notices(from = 0): string {
    return this.shown("notify")
      .slice(from)
      .map(({ message }) => message)
      .join("\n");
  }

  get footer(): string | undefined {
    return this.shown("setStatus").at(-1)?.statusText;
  }

  /** Wait until the goal has this status and, unless that is `active`, pi is idle. */
  async reach(status: string): Promise<void> {
    await eventually(
      () => this.footer?.startsWith(`goal: ${status}`),
      () => `wanted ${status}, and the footer says ${this.footer}\n${this.notices()}`,
    );
    if (status !== "active") await this.idle();
  }
}
