// One run of the test command, through the session's shell. The command runs as it is. Its environment loads the
// probes, which make each known runner that starts leave a report in a temporary folder.
import { readdirSync, readFileSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { quote } from "shell-quote";
import { oneLine, plain } from "../text/format.ts";
import type { Project } from "./project.ts";
import { readJunitFiles, readOrEmpty, readPrinted, readProbes, watchReports } from "./reports.ts";
import type { Run } from "./results.ts";

export interface Suite {
  command: string;
  report?: string | undefined;
  /** Set when the test side has changed. A new test may write its first snapshot only in the `edited` form. */
  form?: "original" | "edited" | undefined;
  /** A script overwrites PYTHONPATH, so stand-ins for Python and pytest must add to it again. */
  restoresPythonPath?: boolean;
}

export interface ShellAccess {
  cwd: string;
  signal: AbortSignal | undefined;
  shell(command: string): Promise<{ exitCode: number | null; output: string }>;
}

const PYTHON_PROGRAMS = ["pytest", "py.test", "python", "python3"];
const LOST_PLUGIN = /Error importing plugin "goalpost_pytest"/;

const PROBES_FOLDER = fileURLToPath(new URL("probes", import.meta.url));
/** Read once, like code, so that no later change to these files alters a verdict. */
const PROBES = readdirSync(PROBES_FOLDER, { withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map(({ name }) => ({ name, text: readFileSync(join(PROBES_FOLDER, name)) }));

/** Stack frames would crowd out the error that they belong to. */
const endOf = (printed: string): string =>
  plain(printed.slice(-50_000))
    .replace(/^\s+at .*(node_modules|node:).*\n/gm, "")
    .slice(-1900)
    .trim();

async function installProbes(folder: string, project: Project, { form, restoresPythonPath }: Suite): Promise<void> {
  for (const { name, text } of PROBES) await writeFile(join(folder, name), text, { mode: 0o755 });
  const standIns = restoresPythonPath ? PYTHON_PROGRAMS : [];
  for (const name of standIns) await copyFile(join(folder, "python-path"), join(folder, name));
  await mkdir(join(folder, "reports"));
  const values = {
    GOALPOST_REPORTS: join(folder, "reports"),
    GOALPOST_PROJECT: project.top + sep,
    GOALPOST_NODE_OPTIONS: `--require ${JSON.stringify(join(folder, "preload.cjs"))}`,
    GOALPOST_PYTHONPATH: folder,
    GOALPOST_FORM: form ?? "same",
    PYTHONDONTWRITEBYTECODE: "1",
  };
  const lines = [
    ...Object.entries(values).map(([name, value]) => `export ${name}=${quote([value])}`),
    // Git Bash has its own form of a path, which is the only one that its PATH takes.
    `export GOALPOST_SHIMS="$(cd ${quote([folder])} && pwd)"`,
    // A stand-in must not make a program seem to be installed.
    `for tool in go cargo ${standIns.join(" ")}; do command -v $tool >/dev/null || rm "$GOALPOST_SHIMS/$tool"; done`,
    'export PATH="$GOALPOST_SHIMS:$PATH" NODE_OPTIONS="$GOALPOST_NODE_OPTIONS $NODE_OPTIONS"',
    `export PYTHONPATH="$GOALPOST_PYTHONPATH\${PYTHONPATH:+${delimiter}$PYTHONPATH}"`,
    `export PYTEST_PLUGINS="goalpost_pytest\${PYTEST_PLUGINS:+,$PYTEST_PLUGINS}"`,
  ];
  await writeFile(join(folder, "environment"), `${lines.join("\n")}\n`);
}

/** A command that sets one of the variables that load the probes is made to add to it. */
const keepingProbes = (command: string): string =>
  command
    .replace(/(?<=^|[\s;&(])NODE_OPTIONS=/g, '$&"$$GOALPOST_NODE_OPTIONS "')
    .replace(/(?<=^|[\s;&(])PYTHONPATH=/g, `$&"$$GOALPOST_PYTHONPATH${delimiter}"`);

/** The output and the exit code go to files, because the shell tool cuts the one and may not give the other. */
function shellLine({ command, report }: Suite, folder: string): string {
  const [environment, output, exit] = ["environment", "output", "exit"].map((name) => quote([join(folder, name)]));
  const line = report ? `eval ${quote([command])}` : `. ${environment} && eval ${quote([keepingProbes(command)])}`;
  return `(${line}) >${output} 2>&1 </dev/null; echo $? >${exit}`;
}

/** It throws if the command did not run to its end on this machine. */
export async function execute(suite: Suite, project: Project, runIn: ShellAccess): Promise<Run> {
  runIn.signal?.throwIfAborted();
  const folder = await realpath(await mkdtemp(join(tmpdir(), "goalpost-tests-")));
  try {
    await installProbes(folder, project, suite);
    const reportFiles = suite.report ? await watchReports(suite.report, runIn.cwd) : undefined;
    const shell = await runIn.shell(shellLine(suite, folder));
    runIn.signal?.throwIfAborted();
    const exit = await readOrEmpty(join(folder, "exit"));
    if (!exit) {
      const cause =
        shell.exitCode === null
          ? "was blocked or timed out"
          : "left no files here, so the shell runs on another machine or in a sandbox with its own temporary folder";
      throw new Error(`The test command ${cause}: ${oneLine(shell.output.slice(-300), 300)}`);
    }
    const exitCode = Number(exit);
    const printed = await readOrEmpty(join(folder, "output"));
    if (exitCode !== 0 && LOST_PLUGIN.test(printed)) {
      if (!suite.restoresPythonPath) return await execute({ ...suite, restoresPythonPath: true }, project, runIn);
      throw new Error(
        "A script overwrites PYTHONPATH, so pytest cannot load the plugin that reports its tests. Have the script add to it, as in PYTHONPATH=.:$PYTHONPATH, or name pytest itself with /goal --tests-command CMD.",
      );
    }
    const output = endOf(printed);
    const results = reportFiles
      ? await readJunitFiles(await reportFiles.written(), project)
      : ((await readProbes(join(folder, "reports"), project, output)) ?? readPrinted(printed, project));
    return { results: results ?? [], exitCode, output, hasReport: results !== undefined };
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
