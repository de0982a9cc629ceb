// Making each known runner leave a report, while the test command runs as the project wrote it.
//
// The files of every `injected` folder under src/testing are copied, side by side, into one temporary folder. The
// command's environment then loads them: a reporter by a variable such as NODE_OPTIONS, or a shim by the PATH.
// Each time a runner starts, it makes a folder `reports/ID.RANDOM` with the files `cwd` and `report`.

import { readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { globSync } from "tinyglobby";
import { listGitTraceVariables } from "../snapshots/index-lock.ts";
import { shellQuote } from "../util/text.ts";
import { TAP_ENVIRONMENT } from "./formats/tap.ts";
import type { Project } from "./project.ts";
import { REPORTERS } from "./runners/list.ts";
import type { LoaderVariable } from "./runners/runner.ts";
import type { ShellStep } from "./steps.ts";

const SOURCE_FOLDER = fileURLToPath(new URL(".", import.meta.url));
/** These are read once, like code, so that no later change to them alters a verdict. */
const INJECTED_FILES = globSync(["injected/*", "runners/*/injected/*"], { cwd: SOURCE_FOLDER }).map((path) => ({
  name: basename(path),
  contents: readFileSync(join(SOURCE_FOLDER, path)),
}));

const INSTRUMENTATIONS = REPORTERS.map(({ instrumentation }) => instrumentation);
const VARIABLES = [...new Set(INSTRUMENTATIONS.flatMap(({ variables = [] }) => variables))];
const SHIMS = [...new Set(INSTRUMENTATIONS.flatMap(({ shims = [] }) => shims))];

/** A program that has a shim, started by a path such as `/usr/local/go/bin/go`, which would bypass the PATH. */
const PROGRAM_BY_PATH = new RegExp(
  String.raw`(?<=(?:^|[;&|(])\s*(?:\w+=\S*\s+)*)(?:(?:ba)?sh\s+)?([\w~$./-]+)/(${SHIMS.join("|")})(?=\s)`,
  "g",
);
const ASSIGNMENT = /(?<=^|[\s;&(])(\w+)=/g;

export interface InstrumentOptions {
  steps: ShellStep[];
  /** The reporters read this as GOALPOST_TEST_VERSION. */
  testVersion: string | undefined;
  /** The user has named a JUnit report. No reporter is loaded then, so that is the way out when one does harm. */
  hasOwnReport: boolean;
  /** The variable that an earlier attempt showed to be overwritten. */
  lostVariable: LoaderVariable | undefined;
}

/** A line of shell that puts our value at the front of the variable, unless it is there already. */
function formatPrepend({ name, separator }: LoaderVariable): string {
  const ours = `$GOALPOST_${name}`;
  return `case \${${name}-} in *"${ours}"*) ;; *) export ${name}="${ours}\${${name}:+${separator}$${name}}" ;; esac\n`;
}

function formatReporterLines(folder: string, project: Project, testVersion = "same"): string[] {
  const values: Record<string, string> = {
    GOALPOST_REPORTS: join(folder, "reports"),
    GOALPOST_PROJECT: project.repoRoot + sep,
    GOALPOST_TEST_VERSION: testVersion,
    ...TAP_ENVIRONMENT,
  };
  for (const variable of VARIABLES) values[`GOALPOST_${variable.name}`] = variable.makeValue(folder);
  for (const { environment } of INSTRUMENTATIONS) Object.assign(values, environment);
  const exports = Object.entries(values).map(([name, value]) => `export ${name}=${shellQuote(value)}`);
  return [...exports, '. "$GOALPOST_SHIMS/variables"'];
}

function formatShimLines({ steps, hasOwnReport, lostVariable }: InstrumentOptions): string[] {
  const words = steps.flatMap((step) => step.words);
  function isOverwritten(variable: LoaderVariable): boolean {
    // Where the loss shows in the output, we wait to see it. Otherwise we go by the text of the scripts.
    if (variable.whenLost) return variable === lostVariable;
    return !hasOwnReport && words.some((word) => word.startsWith(`${variable.name}=`));
  }
  // A shim must not make a missing program seem to be installed.
  const formatCopy = (program: string, script: string): string =>
    `command -v ${program} >/dev/null && cp "$GOALPOST_SHIMS/${script}" "$GOALPOST_SHIMS/${program}"`;

  const shimmed = SHIMS.filter((program) => !hasOwnReport || words.includes(program));
  const readers = VARIABLES.filter(isOverwritten).flatMap(({ readBy }) => readBy);
  return [
    ...shimmed.map((program) => formatCopy(program, `${program}.sh`)),
    ...readers.map((program) => formatCopy(program, "restore-variables.sh")),
  ];
}

/** Fills the folder. A shell must read its file `environment` before the command. */
export async function installInstrumentation(
  folder: string,
  project: Project,
  options: InstrumentOptions,
): Promise<void> {
  await mkdir(join(folder, "reports"), { recursive: true });
  for (const { name, contents } of INJECTED_FILES) await writeFile(join(folder, name), contents, { mode: 0o755 });
  await writeFile(join(folder, "variables"), VARIABLES.map(formatPrepend).join(""));
  const lines = [
    // Git Bash has its own form of a path, which is the only one that its PATH takes.
    `export GOALPOST_SHIMS="$(cd ${shellQuote(folder)} >/dev/null && pwd)"`,
    ...formatShimLines(options),
    ...Object.entries(listGitTraceVariables()).map(([name, value]) => `export ${name}=${shellQuote(value)}`),
    'export PATH="$GOALPOST_SHIMS:$PATH"',
    ...(options.hasOwnReport ? [] : formatReporterLines(folder, project, options.testVersion)),
    "case $GOALPOST_SHELL_FLAGS in *e*) set -e ;; esac",
  ];
  await writeFile(join(folder, "environment"), `${lines.join("\n")}\n`);
}

/** Rewrites the command so that it neither bypasses a shim nor overwrites a variable that loads a reporter. */
export function instrumentCommand(command: string): string {
  const throughShims = command.replace(PROGRAM_BY_PATH, 'GOALPOST_PROGRAM=$1/$2 sh "$$GOALPOST_SHIMS/$2.sh"');
  return throughShims.replace(ASSIGNMENT, (assignment, assigned) => {
    const variable = VARIABLES.find(({ name }) => name === assigned);
    return variable ? `${assignment}"$GOALPOST_${assigned}${variable.separator}"` : assignment;
  });
}

/** The variable that a script has overwritten, if the output shows that. */
export function findLostVariable(printed: string): LoaderVariable | undefined {
  return VARIABLES.find(({ whenLost }) => whenLost?.output.test(printed));
}
