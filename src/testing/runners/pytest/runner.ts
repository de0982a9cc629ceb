// pytest, whose tests injected/pytest-plugin.py logs as they run.
import { delimiter } from "node:path";
import { shellQuote } from "../../../util/text.ts";
import { parseJsonLog } from "../../formats/json-log.ts";
import { makeRelative, type Project } from "../../project.ts";
import { runsProgram } from "../../steps.ts";
import { findInterpreter, isInManifests, python } from "../python/language.ts";
import type { Instrumentation, Runner } from "../runner.ts";
import { readConfigValues } from "../source-text.ts";

const INSTRUMENTATION: Instrumentation = {
  variables: [
    { name: "PYTEST_PLUGINS", separator: ",", makeValue: () => "goalpost_pytest", readBy: [] },
    {
      name: "PYTHONPATH",
      separator: delimiter,
      makeValue: (folder) => folder,
      readBy: ["pytest", "py.test", "python", "python3"],
      whenLost: {
        output: /Error importing plugin "goalpost_pytest"/,
        advice:
          "A script overwrites PYTHONPATH, so pytest cannot load the plugin that reports its tests. Have the script add to it, as in PYTHONPATH=.:$PYTHONPATH, or name pytest itself with --tests-command.",
      },
    },
  ],
  environment: { PYTHONDONTWRITEBYTECODE: "1" },
};

/** Django's tests are left out, because they need its own runner. */
function isUnittestFile(path: string, project: Project): boolean {
  if (!/(^|\/)test\w*\.py$/.test(path)) return false;
  const text = project.read(path);
  return /^(import|from) unittest\b/m.test(text) && !/\bdjango\b/.test(text);
}

function detect(folder: string, project: Project): string | undefined {
  const files = project.listDescendants(folder);
  const hasTestFiles = files.some((path) => python.testFiles.test(path));
  const findsItsTests = hasTestFiles || isInManifests(/python_files|testpaths/, folder, project);
  // unittest finds more file names than pytest does, and pytest runs those files when they are named.
  const unittestFiles = findsItsTests ? [] : files.filter((path) => isUnittestFile(path, project));
  if (!hasTestFiles && !unittestFiles.length && !isInManifests(/\bpytest\b/, folder, project)) return undefined;
  const args = unittestFiles.map((path) => shellQuote(makeRelative(folder, path)));
  return [findInterpreter(folder, project), "-m pytest", ...args].join(" ");
}

/** The modules that `pytest_plugins` or the option `-p` names. */
function listLoadedModules(text: string): string[] {
  const modules = [...readConfigValues("pytest_plugins", text), ...(text.match(/(?<=\B-p["',\s]*)\w[\w.]*/g) ?? [])];
  return modules.map((module) => `${module.replaceAll(".", "/")}.py`);
}

export const pytest: Runner = {
  id: "pytest",
  name: "pytest",
  language: python,
  detect,
  isRunBy: (step) => runsProgram(step, /^py\.?test$/),
  report: {
    instrumentation: INSTRUMENTATION,
    parse: parseJsonLog,
    messages: {
      unexpectedPass: /^(\[XPASS\(strict\)\]|(Failed: )?Unexpected success)/,
      junitLoadFailure: /\ncollection failure$/,
    },
  },
  files: {
    // Python looks in the project first, so a module or a .dist-info folder there could replace or extend the runner.
    config:
      /^(\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg|\.coveragerc|(_?pytest|pluggy|unittest|goalpost_pytest)(\.py|\/.*)|[^/]*\.dist-info\/.*)$/,
    autoloaded: /(^|\/)(conftest|sitecustomize|usercustomize)\.py$/,
    listLoadedModules,
  },
};
