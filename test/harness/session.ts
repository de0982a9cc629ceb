// A real pi session in this process, opened through pi's SDK with this extension loaded.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { mock } from "node:test";
import { stripVTControlCharacters } from "node:util";
import {
  type AgentSession,
  type AgentSessionRuntime,
  type Args,
  createAgentSessionFromServices,
  createAgentSessionRuntime,
  createAgentSessionServices,
  type ExtensionFactory,
  getAgentDir,
  hasTrustRequiringProjectResources,
  initTheme,
  parseArgs,
  SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import goalpost from "../../index.ts";
import { Client } from "./client.ts";
import companion from "./companion.ts";
import { eventually, realSleep } from "./eventually.ts";

const SKILLS = join(import.meta.dirname, "../../skills");
/** Wide enough that no line of a card is wrapped. */
const CARD_COLUMNS = 2000;

export interface SessionOptions {
  /** As on pi's command line: prompts, --goal flags, --continue, --session, --fork, --tools, --skill and --approve. */
  args: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  sessionDir: string;
  /** With a user there are dialogs, and a prompt returns at once. Without one, it returns when the goal has stopped. */
  hasUser: boolean;
  hasCompanion: boolean;
  neighbour: ExtensionFactory | undefined;
}

let isProcessBorrowed = false;

function replaceEnvironment(env: Record<string, string | undefined>): void {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** Give this process the environment and arguments of a new one. Returns the function that puts them back. */
function borrowProcess({ args, env }: SessionOptions, onError: (text: string) => void): () => void {
  assert.ok(
    !isProcessBorrowed,
    "A process has one environment, so tests with a session in it cannot run concurrently.",
  );
  isProcessBorrowed = true;
  const original = { env: { ...process.env }, argv: process.argv };
  replaceEnvironment(env);
  process.argv = [process.execPath, "pi", ...args];
  const consoleError = mock.method(console, "error", onError);
  // The extension keeps a few values for the life of its process.
  for (const key of Object.getOwnPropertySymbols(globalThis))
    if (key.description?.startsWith("pi-goalpost.")) delete globalThis[key];
  return () => {
    consoleError.mock.restore();
    process.argv = original.argv;
    replaceEnvironment(original.env);
    isProcessBorrowed = false;
  };
}

function openSessionFile(args: Args, { cwd, sessionDir }: SessionOptions): SessionManager {
  if (args.fork) return SessionManager.forkFrom(args.fork, cwd, sessionDir);
  if (args.session) return SessionManager.open(args.session, sessionDir);
  if (args.continue) return SessionManager.continueRecent(cwd, sessionDir);
  return SessionManager.create(cwd, sessionDir);
}

function createRuntime(args: Args, options: SessionOptions): Promise<AgentSessionRuntime> {
  const extensionFactories: ExtensionFactory[] = [goalpost];
  if (options.hasCompanion) extensionFactories.unshift(companion);
  if (options.neighbour) extensionFactories.push(options.neighbour);

  async function createSession({ cwd, agentDir, sessionManager, sessionStartEvent }) {
    const projectTrusted = args.projectTrustOverride ?? !hasTrustRequiringProjectResources(cwd);
    const services = await createAgentSessionServices({
      cwd,
      agentDir,
      settingsManager: SettingsManager.create(cwd, agentDir, { projectTrusted }),
      extensionFlagValues: args.unknownFlags,
      resourceLoaderOptions: { extensionFactories, additionalSkillPaths: [SKILLS, ...(args.skills ?? [])] },
    });
    assert.deepEqual([...services.diagnostics, ...services.resourceLoader.getExtensions().errors], []);
    const { tools } = args;
    const created = await createAgentSessionFromServices({ services, sessionManager, sessionStartEvent, tools });
    return { ...created, services, diagnostics: [] };
  }

  const sessionManager = openSessionFile(args, options);
  // As in pi, a session that is named opens in its own folder.
  const cwd = args.session && existsSync(sessionManager.getCwd()) ? sessionManager.getCwd() : options.cwd;
  return createAgentSessionRuntime(createSession, { cwd, agentDir: getAgentDir(), sessionManager });
}

export class LiveSession extends Client {
  runtime: AgentSessionRuntime;
  #args: Args;
  #hasUser: boolean;
  #cards: string[] = [];
  #logged: string[] = [];
  #returnProcess: () => void;
  #closing: Promise<void> | undefined;

  static async open(options: SessionOptions): Promise<LiveSession> {
    const session = new LiveSession(options);
    try {
      initTheme("dark");
      session.runtime = await createRuntime(session.#args, options);
      session.runtime.setRebindSession(() => session.#bind());
      await session.#bind();
    } catch (error) {
      session.#returnProcess();
      throw error;
    }
    return session;
  }

  constructor(options: SessionOptions) {
    super();
    this.#args = parseArgs(options.args);
    this.#hasUser = options.hasUser;
    this.#returnProcess = borrowProcess(options, (text) => this.#logged.push(text));
  }

  /** pi's own session, for `abort`, `compact`, `reload`, `navigateTree` and the like. */
  get agent(): AgentSession {
    return this.runtime.session;
  }

  /** The cards that the terminal would show, as plain text: a title, then a `Label: value` on each line. */
  get cards(): string {
    return this.#cards.join("\n");
  }

  /** Without a user, the extension logs its warnings and refusals. With one, they are among the notices. */
  get warnings(): string {
    return this.#logged.join("\n");
  }

  async #bind(): Promise<void> {
    const { agent, runtime } = this;
    const runner = agent.extensionRunner;
    agent.subscribe((event) => {
      this.lines.push(event);
      if (event.type === "entry_appended" && event.entry.type === "custom") this.#drawCard(event.entry);
    });
    // A session with no user is given a UI all the same, so that a test can read the answers to commands.
    if (!this.#hasUser) runner.hasUI = () => false;
    await agent.bindExtensions({
      mode: this.#hasUser ? "rpc" : "print",
      uiContext: { ...runner.getUIContext(), ...this.#recordUi() },
      commandContextActions: {
        waitForIdle: () => agent.waitForIdle(),
        newSession: (options) => runtime.newSession(options),
        fork: (entryId, options) => runtime.fork(entryId, options),
        navigateTree: (entryId, options) => agent.navigateTree(entryId, options),
        switchSession: (file, options) => runtime.switchSession(file, options),
        reload: () => agent.reload(),
      },
      onError: (error) => this.lines.push({ type: "extension_error", ...error }),
    });
  }

  #recordUi() {
    const record = (method: string, fields: object): void => void this.lines.push({ method, ...fields });
    return {
      notify: (message, notifyType) => record("notify", { message, notifyType }),
      setStatus: (_key, statusText) => record("setStatus", { statusText }),
      setWidget: (_key, widgetLines) => record("setWidget", { widgetLines }),
      setEditorText: (text) => record("set_editor_text", { text }),
      confirm: async (title, message) => {
        record("confirm", { title, message });
        return this.takeAnswer().confirmed;
      },
      editor: async (title, prefill) => {
        record("editor", { title, prefill });
        return this.takeAnswer().value;
      },
    };
  }

  #drawCard(entry): void {
    const runner = this.agent.extensionRunner;
    const view = runner.getEntryRenderer(entry.customType)?.(entry, { expanded: true }, runner.getUIContext().theme);
    for (const line of view?.render(CARD_COLUMNS) ?? []) {
      const text = stripVTControlCharacters(line).replace(/^ *▌ /, "").trimEnd();
      this.#cards.push(text.replace(/^(\S.*?) {2,}/, "$1: "));
    }
  }

  /** Send the prompts among the arguments, one after the other, as print mode does. */
  async sendPrompts(): Promise<void> {
    for (const prompt of this.#args.messages.filter(Boolean)) await this.agent.prompt(prompt);
  }

  protected submit(message: string, options: object): Promise<void> {
    return new Promise((resolve, reject) => {
      this.agent.prompt(message, { ...options, preflightResult: () => resolve() }).catch(reject);
    });
  }

  async idle(): Promise<void> {
    await eventually(async () => {
      const before = this.lines.length;
      await realSleep(30);
      return this.lines.length === before && this.agent.isIdle;
    });
  }

  /** Shut down as pi does when it quits. It fails if an extension threw during the session. */
  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async #shutDown(): Promise<void> {
    try {
      await this.runtime.dispose();
    } finally {
      this.#returnProcess();
    }
    const errors = this.lines.filter(({ type }) => type === "extension_error");
    assert.deepEqual(errors, []);
  }
}
