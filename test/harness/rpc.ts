// A client for pi's RPC mode.
import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./eventually.ts";

export class RpcClient {
  readonly child: ChildProcess;
  readonly lines = [];
  /** What the user does in the next dialogs. After these, they say yes. */
  readonly answers: object[] = [];
  #serial = 0;

  constructor(child: ChildProcess) {
    this.child = child;
    let partial = "";
    child.stdin.on("error", () => {});
    // Not readline, which also breaks lines at U+2028.
    child.stdout.on("data", (chunk) => {
      const whole = (partial + chunk).split("\n");
      partial = whole.pop();
      for (const line of whole) this.#receive(JSON.parse(line));
    });
  }

  #receive(line): void {
    this.lines.push(line);
    if (line.method === "confirm" || line.method === "editor")
      this.#write({ type: "extension_ui_response", id: line.id, ...(this.answers.shift() ?? { confirmed: true }) });
  }

  #write(line: object): void {
    this.child.stdin.write(`${JSON.stringify(line)}\n`);
  }

  async call(type: string, fields: object = {}) {
    const id = `request-${++this.#serial}`;
    this.#write({ id, type, ...fields });
    return eventually(
      () => this.lines.findLast((line) => line.id === id),
      () => `no response to ${type}`,
    );
  }

  /** Submit text as the user. Returns the notifications that it caused. */
  async type(message: string, fields: object = {}): Promise<string> {
    const before = this.shown("notify").length;
    const response = await this.call("prompt", { message, ...fields });
    if (!response.success) throw new Error(response.error);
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

  /** Wait until pi has been idle for a moment. */
  async idle(): Promise<void> {
    await eventually(async () => {
      const before = this.lines.length;
      await sleep(120);
      const { data } = await this.call("get_state");
      return this.lines.length === before + 1 && !data.isStreaming && !data.isCompacting;
    });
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
