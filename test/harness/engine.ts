// The engine on a real repository and a real shell, with no pi.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Engine } from "../../src/engine/engine.ts";
import { MemoryJournal } from "../../src/engine/journal.ts";
import { Warnings } from "../../src/engine/options.ts";
import { configureGates } from "../../src/gates/configure.ts";
import { DEFAULT_POLICY } from "../../src/goal/loop-state.ts";
import { OptionValues } from "../../src/options/spec.ts";
import { openPlan } from "../../src/plan/checklist.ts";
import { tempProject } from "../gates/temp-project.ts";

export function repository(files: Record<string, string>) {
  const project = tempProject(files);
  const home = realpathSync(mkdtempSync(join(tmpdir(), "goalpost-home-")));
  project.git("init", "-q", "-b", "main");
  project.git("add", "-A");
  project.git("commit", "-qm", "Start");
  return {
    ...project,
    home,
    [Symbol.dispose]() {
      project[Symbol.dispose]();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** Start a goal with these options, given by their names without dashes. `more` adds to its terms. */
export async function startGoal(
  project: ReturnType<typeof repository>,
  options: Record<string, string>,
  more = {},
  policy = DEFAULT_POLICY,
) {
  const { cwd, home } = project;
  const given = new OptionValues(Object.fromEntries(Object.entries(options).map(([name, value]) => [name, [value]])));
  const { plan, checklist = [] } = openPlan(given, cwd, () => {}) ?? {};
  const { gates } = await configureGates(given, {}, project.setup({ requireSnapshots() {} }));
  const terms = { objective: "Ship", checklist, gates, plan, limits: {}, ...more };
  const journal = new MemoryJournal(policy);
  const warnings = new Warnings(journal, (warning) => project.warnings.push(warning));
  const engine = new Engine({ journal, warnings, dataDir: home, cwd, keepsSnapshots: true, ownFiles: async () => [] });
  async function shell(command: string) {
    // node:test would take a run that it finds itself inside of for its own.
    const child = spawn("bash", ["-c", `exec 2>&1; ${command}`], {
      cwd,
      env: { ...process.env, NODE_TEST_CONTEXT: undefined },
    });
    const [output, [exitCode]] = await Promise.all([text(child.stdout), once(child, "exit")]);
    return { exitCode, output };
  }
  const tools = { shell, review: async () => ({ model: "scripted", verdict: { approved: true } }) };
  /** Wait for the step's effects too, and throw if the goal does not allow it. */
  async function send(input) {
    const { refusal, denial } = await engine.dispatch(input);
    await engine.idle();
    if (refusal || denial) throw new Error(refusal ?? denial);
    return journal.goal;
  }
  async function runGates(request) {
    const results = await engine.runGates(request, tools);
    await engine.idle();
    return { ...results, goal: journal.goal };
  }
  await send({ user: { type: "start", spec: terms, replace: false, head: project.git("rev-parse", "HEAD").trim() } });
  return {
    journal,
    engine,
    tools,
    /** The agent changes these files. */
    work(files: Record<string, string>) {
      project.write(files);
      engine.afterToolCall({ kind: "work", isNested: false });
    },
    send,
    user: (command) => send({ user: command }),
    agent: (action) => send({ agent: action }),
    runGates: () => runGates({ purpose: "check" }),
    commitItems: async (ids: string[]) => (await runGates({ purpose: "item", ids })).notCommitted,
    claim: () => runGates({ purpose: "claim", evidence: "I ran it.", place: "last" }),
  };
}
