// pi's terminal UI, in a tmux server of its own.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "./eventually.ts";

export const hasTmux = spawnSync("tmux", ["-V"]).status === 0;

const CONFIG =
  "set -g extended-keys on\nset -g status off\nset -g remain-on-exit on\nset -gq extended-keys-format csi-u\n";

export class Terminal {
  #tmux: (...args: string[]) => string;

  constructor(folder: string, command: string[], { cwd, env, columns, rows }) {
    const config = join(folder, "tmux.conf");
    writeFileSync(config, CONFIG);
    const server = ["-u", "-f", config, "-S", join(folder, "tmux.socket")];
    this.#tmux = (...args) => execFileSync("tmux", [...server, ...args], { env, encoding: "utf8" });
    this.#tmux("new-session", "-d", "-c", cwd, "-x", String(columns), "-y", String(rows), ...command);
  }

  /** With `colours`, the text keeps its escape sequences. */
  read({ colours = false } = {}): string {
    return this.#tmux("capture-pane", colours ? "-peN" : "-p");
  }

  async waitFor(pattern: RegExp): Promise<string> {
    await eventually(
      () => pattern.test(this.read()),
      () => `${pattern} is not on the screen:\n${this.read()}`,
    );
    return this.read();
  }

  /** pi takes no input before it has listed its resources. */
  async waitUntilReady(): Promise<void> {
    await this.waitFor(/\[Extensions\]/);
  }

  get hasRung(): boolean {
    return this.#tmux("display-message", "-p", "#{window_bell_flag}").startsWith("1");
  }

  write(text: string): void {
    this.#tmux("send-keys", "-l", "--", text);
  }

  press(key: string): void {
    this.#tmux("send-keys", key);
  }

  enter(text = ""): void {
    this.write(`${text}\x1b[13u`);
  }

  resize(columns: number, rows: number): void {
    this.#tmux("resize-window", "-x", String(columns), "-y", String(rows));
  }

  /** Hang up, as closing the window does, and wait for pi to go. */
  async close(): Promise<void> {
    const pid = Number(this.#tmux("display-message", "-p", "#{pane_pid}"));
    const hasExited = (): boolean => this.#tmux("display-message", "-p", "#{pane_dead}").startsWith("1");
    if (!hasExited()) process.kill(pid, "SIGHUP");
    await eventually(hasExited).finally(() => this.#tmux("kill-server"));
  }
}
