// pytest, whose tests injected/pytest-plugin.py logs as they run.
import { shellQuote } from "../../../util/text.ts";
import { parseJsonLog } from "../../formats/json.ts";
import { makeRelative, type Project } from "../../project.ts";
import { runsProgram } from "../../steps.ts";
import { findInterpreter, listPythonTests, PYTHON_PATH, usesUnittest } from "../python/environment.ts";
import { isInManifests, python, stripPyprojectMetadata } from "../python/language.ts";
import type { Instrumentation, Runner } from "../runner.ts";
import { readConfigValues } from "../source-text.ts";

/** tox hides the environment from its commands. Each of its config formats has its own name for the defaults. */
const TOX_OVERRIDE = ["testenv", "env_run_base", "tool.tox.env_run_base"]
  .flatMap((section) => ["GOALPOST_*", "PYTEST_PLUGINS", "PYTHON*"].map((name) => `${section}.pass_env+=${name}`))
  .join(";");

const INSTRUMENTATION: Instrumentation = {
  variables: [{ name: "PYTEST_PLUGINS", separator: ",", makeValue: () => "goalpost_pytest", readBy: [] }, PYTHON_PATH],
  environment: { PYTHONDONTWRITEBYTECODE: "1", TOX_OVERRIDE },
};

function detect(folder: string, project: Project): string | undefined {
  if (usesUnittest(folder, project)) return undefined;
  const { named, unittest } = listPythonTests(folder, project);
  const findsItsTests = named.length > 0 || isInManifests(/python_files|testpaths/, folder, project);
  // unittest finds more file names than pytest does, and pytest runs those files when they are named.
  const unittestFiles = findsItsTests ? [] : unittest;
  if (!findsItsTests && unittestFiles.length === 0) {
    const hasTestsElsewhere = project.listDescendants(folder).some((path) => python.testFiles.test(path));
    if (hasTestsElsewhere || !isInManifests(/\bpytest\b/, folder, project)) return undefined;
  }
  const args = unittestFiles.map((path) => shellQuote(makeRelative(folder, path)));
  return [findInterpreter(folder, project), "-m pytest", ...args].join(" ");
}

/** The modules that `pytest_plugins` or the option `-p` names. */
function listLoadedModules(text: string): string[] {
  const modules = [...readConfigValues("pytest_plugins", text), ...(text.match(/(?<=\B-p["',\s]*)\w[\w.]*/g) ?? [])];
  return modules.map((module) => `${module.replaceAll(".", "/")}.py`);
}

function restorePyprojectTestConfig(original: string, edited: string): string {
  return stripPyprojectMetadata(original) === stripPyprojectMetadata(edited) ? edited : original;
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
    manifest: { name: /^pyproject\.toml$/, restoreTestConfig: restorePyprojectTestConfig },
    autoloaded: /(^|\/)(conftest|sitecustomize|usercustomize)\.py$/,
    listLoadedModules,
  },
};
