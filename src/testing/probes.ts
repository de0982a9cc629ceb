// The test command runs as it is. Its environment loads the files of probes/, which make each known runner that starts
// leave a report in a temporary folder.
import { readdirSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { shellQuote } from "../util/text.ts";
import { TAP_ENVIRONMENT } from "./formats/tap.ts";
import type { Project } from "./project.ts";
import { RUNNERS } from "./runners/list.ts";
import type { ProbeVariable } from "./runners/runner.ts";
import type { ShellStep } from "./steps.ts";

const SOURCE = fileURLToPath(new URL("probes", import.meta.url));
/** Read once, like code, so that no later change to these files alters a verdict. */
const PROBES = readdirSync(SOURCE, { withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map(({ name }) => ({ name, text: readFileSync(join(SOURCE, name)) }));

const VARIABLES = [...new Set(RUNNERS.flatMap(({ variables = [] }) => variables))];
const STAND_INS = [...new Set(RUNNERS.flatMap(({ standsInFor }) => standsInFor ?? []))];

/** One of those programs, where a command begins, by a path that would go past its stand-in. */
const BY_PATH = new RegExp(
  String.raw`(?<=(?:^|[;&|(])\s*(?:\w+=\S*\s+)*)([\w~$./-]+)/(${STAND_INS.join("|")})(?=\s)`,
  "g",
);

interface ProbeOptions {
  steps: ShellStep[];
  form: string | undefined;
  /** The command leaves JUnit XML. No probe is loaded then, as that is the way out when one does harm. */
  hasOwnReport: boolean;
  lost: ProbeVariable | undefined;
}

const adding = ({ name, separator }: ProbeVariable): string =>
  `case \${${name}-} in *"$GOALPOST_${name}"*) ;; *) export ${name}="$GOALPOST_${name}\${${name}:+${separator}$${name}}" ;; esac\n`;

function exportsFor(folder: string, project: Project, form = "same"): string[] {
  const values = [
    ["GOALPOST_REPORTS", join(folder, "reports")],
    ["GOALPOST_PROJECT", project.repoRoot + sep],
    ["GOALPOST_FORM", form],
    ...VARIABLES.map(({ name, value }) => [`GOALPOST_${name}`, value(folder)]),
    ...Object.entries(Object.assign({}, TAP_ENVIRONMENT, ...RUNNERS.map(({ environment }) => environment))),
  ];
  return [
    ...values.map(([name, value]) => `export ${name}=${shellQuote(String(value))}`),
    '. "$GOALPOST_SHIMS/variables"',
  ];
}

/** It leaves `environment` in the folder, for a shell to read before the command, and the runners fill `reports`. */
export async function installProbes(
  folder: string,
  project: Project,
  { steps, form, hasOwnReport, lost }: ProbeOptions,
): Promise<void> {
  const words = steps.flatMap((step) => step.words);
  // Where a loss shows in the output, that is waited for. Otherwise the scripts must tell.
  const isOverwritten = (variable: ProbeVariable): boolean =>
    variable.lost ? variable === lost : !hasOwnReport && words.some((word) => word.startsWith(`${variable.name}=`));
  const readers = VARIABLES.filter(isOverwritten).flatMap((variable) => variable.readers);
  const standIns = [
    ...STAND_INS.filter((name) => !hasOwnReport || words.includes(name)).map((name) => [name, `${name}.sh`]),
    ...readers.map((name) => [name, "restore-variables.sh"]),
  ];

  await mkdir(join(folder, "reports"), { recursive: true });
  for (const { name, text } of PROBES) await writeFile(join(folder, name), text, { mode: 0o755 });
  await writeFile(join(folder, "variables"), VARIABLES.map(adding).join(""));
  const lines = [
    // Git Bash has its own form of a path, which is the only one that its PATH takes.
    `export GOALPOST_SHIMS="$(cd ${shellQuote(folder)} >/dev/null && pwd)"`,
    // A stand-in must not make a program seem to be installed.
    ...standIns.map(
      ([name, probe]) => `command -v ${name} >/dev/null && cp "$GOALPOST_SHIMS/${probe}" "$GOALPOST_SHIMS/${name}"`,
    ),
    'export PATH="$GOALPOST_SHIMS:$PATH"',
    ...(hasOwnReport ? [] : exportsFor(folder, project, form)),
    "case $GOALPOST_SHELL_FLAGS in *e*) set -e ;; esac",
  ];
  await writeFile(join(folder, "environment"), `${lines.join("\n")}\n`);
}

/** The command, made to add to a variable that loads a probe where it would set it, and to go through the stand-ins. */
export const keepingProbes = (command: string): string =>
  command
    .replace(BY_PATH, 'GOALPOST_PROGRAM=$1/$2 sh "$$GOALPOST_SHIMS/$2.sh"')
    .replace(/(?<=^|[\s;&(])(\w+)=/g, (assignment, assigned) => {
      const variable = VARIABLES.find(({ name }) => name === assigned);
      return variable ? `${assignment}"$GOALPOST_${assigned}${variable.separator}"` : assignment;
    });

export const lostVariableIn = (printed: string): ProbeVariable | undefined =>
  VARIABLES.find(({ lost }) => lost?.sign.test(printed));
