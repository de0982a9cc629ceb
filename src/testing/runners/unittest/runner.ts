// Python's unittest, whose tests injected/unittest-hook.py logs as they run.
import { parentFolder } from "../../../util/paths.ts";
import { shellQuote } from "../../../util/text.ts";
import { parseJsonLog } from "../../formats/json.ts";
import { makeRelative, type Project } from "../../project.ts";
import { joinCommands } from "../../steps.ts";
import { findInterpreter, listPythonTests, PYTHON_PATH, usesUnittest } from "../python/environment.ts";
import { python } from "../python/language.ts";
import type { Runner } from "../runner.ts";

/** The arguments that find a test file. Discovery enters packages only, so it must start where they do. */
function formatDiscovery(testFile: string, folder: string, project: Project): string {
  let start = parentFolder(testFile);
  while (start !== folder && project.hasFile(start, "__init__.py")) start = parentFolder(start);
  const startOption = start === folder ? "" : ` -s ${shellQuote(makeRelative(folder, start))}`;
  const patternOption = /(^|\/)test[^/]*$/.test(testFile) ? "" : " -p '*_test.py'";
  return startOption || patternOption ? ` discover${startOption}${patternOption}` : "";
}

function detect(folder: string, project: Project): string | undefined {
  if (!usesUnittest(folder, project)) return undefined;
  const { named, unittest } = listPythonTests(folder, project);
  const discoveries = new Set([...named, ...unittest].map((path) => formatDiscovery(path, folder, project)));
  const interpreter = findInterpreter(folder, project);
  return joinCommands([...discoveries].sort().map((discovery) => `${interpreter} -m unittest${discovery}`));
}

export const unittest: Runner = {
  id: "unittest",
  name: "unittest",
  language: python,
  detect,
  isRunBy: ({ words }) => words.some((word, index) => word === "unittest" && words[index - 1] === "-m"),
  report: {
    instrumentation: { variables: [PYTHON_PATH] },
    parse: parseJsonLog,
    messages: { unexpectedPass: /^Unexpected success/ },
  },
};
