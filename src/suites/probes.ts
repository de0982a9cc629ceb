// The test command runs as it is. Its environment loads the files of probes/, which make each known runner that starts
// leave a report in a temporary folder.
import { readdirSync, readFileSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { quote } from "shell-quote";
import type { Project } from "./project.ts";
import { RUNNERS } from "./runners/list.ts";
import type { ProbeVariable } from "./runners/runner.ts";

const SOURCE = fileURLToPath(new URL("probes", import.meta.url));
/** Read once, like code, so that no later change to these files alters a verdict. */
const PROBES = readdirSync(SOURCE, { withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map(({ name }) => ({ name, text: readFileSync(join(SOURCE, name)) }));

const VARIABLES = [...new Set(RUNNERS.flatMap(({ variables = [] }) => variables))];
const STAND_INS = RUNNERS.flatMap(({ standsInFor }) => standsInFor ?? []);

const adding = ({ name, separator }: ProbeVariable): string =>
  `export ${name}="$GOALPOST_${name}\${${name}:+${separator}$${name}}"`;

/** It leaves `environment` in the folder, for a shell to read before the command, and the runners fill `reports`. */
export async function installProbes(
  folder: string,
  project: Project,
  form = "same",
  restoredFor: string[] = [],
): Promise<void> {
  for (const { name, text } of PROBES) await writeFile(join(folder, name), text, { mode: 0o755 });
  for (const name of restoredFor) await copyFile(join(folder, "python-path"), join(folder, name));
  await mkdir(join(folder, "reports"));
  const values = {
    GOALPOST_REPORTS: join(folder, "reports"),
    GOALPOST_PROJECT: project.top + sep,
    GOALPOST_FORM: form,
    PYTHONDONTWRITEBYTECODE: "1",
    ...Object.fromEntries(VARIABLES.map(({ name, value }) => [`GOALPOST_${name}`, value(folder)])),
  };
  const lines = [
    ...Object.entries(values).map(([name, value]) => `export ${name}=${quote([value])}`),
    // Git Bash has its own form of a path, which is the only one that its PATH takes.
    `export GOALPOST_SHIMS="$(cd ${quote([folder])} && pwd)"`,
    // A stand-in must not make a program seem to be installed.
    `for tool in ${[...STAND_INS, ...restoredFor].join(" ")}; do command -v $tool >/dev/null || rm "$GOALPOST_SHIMS/$tool"; done`,
    'export PATH="$GOALPOST_SHIMS:$PATH"',
    ...VARIABLES.map(adding),
  ];
  await writeFile(join(folder, "environment"), `${lines.join("\n")}\n`);
}

/** A command that sets one of the variables that load the probes is made to add to it. */
export const keepingProbes = (command: string): string =>
  command.replace(/(?<=^|[\s;&(])(\w+)=/g, (assignment, assigned) => {
    const variable = VARIABLES.find(({ name }) => name === assigned);
    return variable ? `${assignment}"$GOALPOST_${assigned}${variable.separator}"` : assignment;
  });

export const lostVariableIn = (printed: string): ProbeVariable["lost"] =>
  VARIABLES.find(({ lost }) => lost?.sign.test(printed))?.lost;
