// The engine on a real repository and a real shell, with no pi.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Engine } from "../../src/engine/engine.ts";
import { MemoryJournal } from "../../src/engine/journal.ts";
import { Warnings } from "../../src/engine/setup.ts";
import { NO_GATES, prepareGates } from "../../src/gates/terms.ts";
import { OptionValues } from "../../src/options/spec.ts";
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
export async function startGoal(project: ReturnType<typeof repository>, options: Record<string, string>, more = {}) {
  const { cwd, home } = project;
  const given = new OptionValues(Object.fromEntries(Object.entries(options).map(([name, value]) => [name, [value]])));
  const { gates, checklist } = await prepareGates(given, {}, project.setup({ requireSnapshots() {} }));
  const terms = { objective: "Ship", checklist, gates: { ...NO_GATES, ...gates }, limits: {}, ...more };
  const journal = new MemoryJournal(terms, project.git("rev-parse", "HEAD").trim());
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
  await engine.record();
  return {
    journal,
    engine,
    tools,
    /** The agent changes these files. */
    work(files: Record<string, string>) {
      project.write(files);
      engine.noteToolCall({ kind: "work" });
    },
    runGates: () => engine.runGates(tools),
    claim: () => engine.claim({ evidence: "I ran it.", place: "last" }, tools),
  };
}
