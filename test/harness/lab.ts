// A scratch project, a pi home that knows only the scripted model, and real pi run between them.
// `run`, `goal` and `session` open a session in this process, which is ten times cheaper than starting one. Use the
// methods that start a process only for exit codes, stdout, the command line, signals, RPC and the terminal.
import assert from "node:assert/strict";
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import { eventually } from "./eventually.ts";
import { type ModelRequest, type Scripts, serveModel } from "./model.ts";
import { RpcClient } from "./rpc.ts";
import type { LiveSession } from "./session.ts";
import { Terminal } from "./terminal.ts";

export const REPO = resolve(import.meta.dirname, "../..");
/** Dollars for a million tokens. */
export const PRICES = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 };

export interface LabOptions extends Scripts {
  files?: Record<string, string>;
  settings?: object;
  /** Overrides for the models in models.json. */
  model?: object;
  /** A release from test/old-hosts, in place of the current one. Only for a process. */
  host?: "0.99.1" | "0.87.0";
  /** What `-e` loads in a process. The default is this package. */
  extensions?: string[];
  /** Load companion.ts first, with these of its habits. */
  companion?: string[];
  /** Another extension, for sessions in this process. */
  neighbour?: ExtensionFactory;
  env?: Record<string, string>;
  /** How many requests may start a new prefix other than after a compaction, as a move to another branch does. */
  newPrefixes?: number;
  keepsRequests?: boolean;
}

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** What a headless session in this process came to. */
export interface Run {
  /** The goal's status in the receipt, or null if there is no goal. */
  status: string | null;
  /** The model's last words in the session. */
  reply: string | undefined;
  /** The cards that the terminal would show, as plain text. */
  cards: string;
  /** Answers to commands such as `/goal status`, hints, and the cards that need attention. */
  notices: string;
  /** Warnings, and the reason why a command was refused. */
  warnings: string;
}

export function cliOf(host?: string): string {
  const name = host ? `test/old-hosts/node_modules/pi-${host}` : "node_modules/@earendil-works/pi-coding-agent";
  const manifest = join(REPO, name, "package.json");
  assert.ok(existsSync(manifest), `${name} is not installed. Run: node scripts/setup.js . test/old-hosts`);
  return join(REPO, name, JSON.parse(readFileSync(manifest, "utf8")).bin.pi);
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export class Lab {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "goalpost-")));
  readonly project = join(this.root, "project");
  readonly home = join(this.root, "home");
  readonly env: Record<string, string | undefined>;
  readonly cli: string;
  #options: LabOptions;
  #model: Awaited<ReturnType<typeof serveModel>>;
  #children: ChildProcess[] = [];
  #terminal: Terminal | undefined;
  #session: LiveSession | undefined;

  static async open(options: LabOptions = {}): Promise<Lab> {
    // Before the model listens: a server that nothing stops would keep the test's process alive.
    const cli = cliOf(options.host);
    return new Lab(options, cli, await serveModel(options, { keeps: options.keepsRequests }));
  }

  /** A lab whose project is a repository, with its files committed. */
  static async openRepository(options: LabOptions = {}): Promise<Lab> {
    const lab = await Lab.open(options);
    lab.commitAll();
    return lab;
  }

  constructor(options: LabOptions, cli: string, model: Awaited<ReturnType<typeof serveModel>>) {
    this.#options = options;
    this.#model = model;
    this.cli = cli;
    const { PATH, SystemRoot } = process.env;
    const isolated = { HOME: this.home, PI_CODING_AGENT_DIR: this.home, PI_OFFLINE: "1", GIT_CONFIG_NOSYSTEM: "1" };
    this.env = { PATH, SystemRoot, LANG: "C.UTF-8", ...isolated, HABITS: options.companion?.join(), ...options.env };
    const models = ["scripted", "second"].map((id) => ({ id, contextWindow: 1e8, cost: PRICES, ...options.model }));
    const local = { api: "openai-completions", baseUrl: model.baseUrl, apiKey: "unused", models };
    const defaults = { defaultProvider: "local", defaultModel: "scripted", cacheWarming: "off" };
    mkdirSync(this.project);
    writeFiles(this.project, options.files ?? {});
    writeFiles(this.home, {
      "models.json": JSON.stringify({ providers: { local } }),
      "settings.json": JSON.stringify({ ...defaults, retry: { enabled: false }, ...options.settings }),
    });
  }

  get requests(): ModelRequest[] {
    return this.#model.received.worker;
  }

  get reviews(): ModelRequest[] {
    return this.#model.received.reviewer;
  }

  get summaries(): ModelRequest[] {
    return this.#model.received.summariser;
  }

  request(nth: number): Promise<ModelRequest> {
    return eventually(
      () => this.requests[nth - 1],
      () => `request ${nth}, after ${this.requests.length}`,
    );
  }

  /** Open a session in this process, with a user at it. `flags` are pi's. The lab's earlier session is shut down. */
  session(...flags: string[]): Promise<LiveSession> {
    return this.#openSession(flags, true);
  }

  /**
   * As `pi -p prompt ...args` with a receipt, but in this process. It returns when the goal has stopped.
   * A goal takes a process's flags only once, so a test that resumes one with new flags needs `print` for that.
   */
  async run(prompt: string, ...args: string[]): Promise<Run> {
    const session = await this.#openSession([prompt, ...args], false);
    await session.sendPrompts();
    const reply = session.agent.getLastAssistantText();
    await session.close();
    const { cards, warnings } = session;
    return { status: this.receipt.status, reply, cards, warnings, notices: session.notices() };
  }

  /** Run a /goal line in the latest session, opened anew. */
  goal(line: string): Promise<Run> {
    return this.run(`/goal ${line}`, "--continue");
  }

  async #openSession(args: string[], hasUser: boolean): Promise<LiveSession> {
    assert.ok(!this.#options.host && !this.#options.extensions, "The options host and extensions need a process.");
    await this.#session?.close();
    // Importing pi and the extension is slow, so only tests that need them do it.
    const { LiveSession } = await import("./session.ts");
    this.#session = await LiveSession.open({
      args: ["--goal-report", join(this.root, "receipt.json"), ...args],
      cwd: this.project,
      env: this.env,
      sessionDir: join(this.root, "sessions"),
      hasUser,
      hasCompanion: this.#options.companion !== undefined,
      neighbour: this.#options.neighbour,
    });
    return this.#session;
  }

  #arguments(args: string[]): string[] {
    const { extensions = [REPO], companion } = this.#options;
    const loaded = companion ? [join(import.meta.dirname, "companion.ts"), ...extensions] : extensions;
    return [this.cli, "--session-dir", join(this.root, "sessions"), ...loaded.flatMap((path) => ["-e", path]), ...args];
  }

  start(args: string[]): ChildProcess & { outcome: Promise<Outcome> } {
    const child = spawn(process.execPath, this.#arguments(args), { cwd: this.project, env: this.env });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const)
      child[name].setEncoding("utf8").on("data", (chunk) => {
        output[name] += chunk;
      });
    this.#children.push(child);
    return Object.assign(child, { outcome: once(child, "close").then(([code]) => ({ code, ...output })) });
  }

  /** Run pi to its end. */
  pi(args: string[], stdin = ""): Promise<Outcome> {
    const child = this.start(args);
    child.stdin.end(stdin);
    return child.outcome;
  }

  /** `pi -p prompt`, with a receipt. */
  print(prompt: string, ...flags: string[]): Promise<Outcome> {
    return this.pi(["--goal-report", join(this.root, "receipt.json"), "-p", prompt, ...flags]);
  }

  /** Run a shell line in the project. In it, `pi` is pi as the other methods start it. */
  async shell(line: string): Promise<void> {
    const pi = `pi() { ${[process.execPath, ...this.#arguments([])].map((word) => `'${word}'`).join(" ")} "$@" </dev/null; }`;
    await promisify(execFile)("bash", ["-c", `${pi}; ${line}`], { cwd: this.project, env: this.env });
  }

  rpc(...args: string[]): RpcClient {
    return new RpcClient(this.start(["--mode", "rpc", ...args]));
  }

  async terminal(args: string[] = [], { columns = 100, rows = 50 } = {}): Promise<Terminal> {
    await this.#terminal?.close();
    const command = [process.execPath, ...this.#arguments(args)];
    const folder = mkdtempSync(join(this.root, "t"));
    this.#terminal = new Terminal(folder, command, { cwd: this.project, env: this.env, columns, rows });
    return this.#terminal;
  }

  /** Write a second extension, whose function has this body, and return the arguments that load it. */
  neighbour(body: string, imports = ""): string[] {
    writeFiles(this.home, { "neighbour.ts": `${imports}\nexport default function (pi) {\n${body}\n}` });
    return ["-e", join(this.home, "neighbour.ts")];
  }

  get receipt() {
    return JSON.parse(readFileSync(join(this.root, "receipt.json"), "utf8"));
  }

  get sessionFile(): string | undefined {
    return globSync(join(this.root, "sessions", "*.jsonl"))
      .sort()
      .at(-1);
  }

  get entries() {
    const lines = this.sessionFile ? readFileSync(this.sessionFile, "utf8").split("\n") : [];
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  write(files: Record<string, string>): void {
    writeFiles(this.project, files);
  }

  read(name: string): string | undefined {
    return existsSync(join(this.project, name)) ? readFileSync(join(this.project, name), "utf8") : undefined;
  }

  git(...args: string[]): string {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    return execFileSync("git", [...identity, ...args], {
      cwd: this.project,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  }

  /** Give the repository an author, which a goal needs in order to commit. */
  setGitUser(name = "Dev"): void {
    this.git("config", "user.name", name);
    this.git("config", "user.email", `${name.toLowerCase()}@example.com`);
  }

  commitAll(): string {
    this.git("init", "-q");
    this.git("add", "-A");
    this.git("commit", "-qm", "Start", "--allow-empty");
    return this.git("rev-parse", "HEAD");
  }

  /** Every test that makes requests ends with the same assertion: none of them broke the prompt cache. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#session?.close();
    await this.#terminal?.close();
    await Promise.all(this.#children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    this.#model.stop();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
    const breaks = this.requests.flatMap((request, index) => {
      const before = this.requests[index - 1];
      // Each model has a cache of its own.
      return before?.model !== request.model || request.followsSummary || request.extends(before) ? [] : [index + 1];
    });
    assert.ok(breaks.length <= (this.#options.newPrefixes ?? 0), `requests ${breaks} do not extend the one before`);
  }
}

export function assertExit({ code, stderr }: Outcome, expected: number): void {
  assert.equal(code, expected, `pi exited ${code}, not ${expected}:\n${stderr}`);
}

export function assertStatus({ status, cards, warnings }: Run, expected: string | null): void {
  assert.equal(status, expected, `The goal is ${status}, not ${expected}:\n${cards}\n${warnings}`);
}
