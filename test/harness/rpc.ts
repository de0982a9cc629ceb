// A client for pi's RPC mode.
import type { ChildProcess } from "node:child_process";
import { Client } from "./client.ts";
import { eventually, realSleep } from "./eventually.ts";

export class RpcClient extends Client {
  readonly child: ChildProcess;
  #serial = 0;

  constructor(child: ChildProcess) {
    super();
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
      this.#write({ type: "extension_ui_response", id: line.id, ...this.takeAnswer() });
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

  protected async submit(message: string, options: object): Promise<void> {
    const response = await this.call("prompt", { message, ...options });
    if (!response.success) throw new Error(response.error);
  }

  async idle(): Promise<void> {
    await eventually(async () => {
      const before = this.lines.length;
      await realSleep(120);
      const { data } = await this.call("get_state");
      return this.lines.length === before + 1 && !data.isStreaming && !data.isCompacting;
    });
  }
}
