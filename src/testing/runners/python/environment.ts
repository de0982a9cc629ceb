// How a Python project runs its tests: with which interpreter, and with pytest or unittest.
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { foldersAbove, isAtOrBelow, joinPaths } from "../../../util/paths.ts";
import { shellQuote } from "../../../util/text.ts";
import { type PackageManager, PYTHON_MANAGERS } from "../../package-managers.ts";
import { makeRelative, type Project } from "../../project.ts";
import type { LoaderVariable } from "../runner.ts";
import { isInManifests, python } from "./language.ts";

const INTERPRETERS = [".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe"];
/** A folder with one of these is a project of its own. A requirements.txt or a conftest.py may lie among tests. */
const PROJECT_FILES = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];
const PYTEST_CONFIG = /^\[(tool[.:])?pytest\b/m;

/** Puts the injected files on Python's path. */
export const PYTHON_PATH: LoaderVariable = {
  name: "PYTHONPATH",
  separator: delimiter,
  makeValue: (folder) => folder,
  readBy: ["pytest", "py.test", "python", "python3"],
  whenLost: {
    output: /Error importing plugin "goalpost_pytest"/,
    advice:
      "A script overwrites PYTHONPATH, so pytest cannot load the plugin that reports its tests. Have the script add to it, as in PYTHONPATH=.:$PYTHONPATH, or name pytest itself with --tests-command.",
  },
};

/** The nearest virtual environment or lockfile. With neither, the Python on the PATH is used. */
interface PythonEnvironment {
  interpreter?: string | undefined;
  manager?: PackageManager | undefined;
  lockfile?: string | undefined;
}

function findEnvironment(folder: string, project: Project): PythonEnvironment {
  for (const place of [folder, ...foldersAbove(folder)]) {
    const candidates = INTERPRETERS.map((path) => joinPaths(place, path));
    const interpreter = candidates.find((path) => existsSync(join(project.repoRoot, path)));
    const manager = PYTHON_MANAGERS.find(({ lockfiles }) => lockfiles.some((name) => project.hasFile(place, name)));
    const lockfile = manager?.lockfiles.map((name) => project.read(joinPaths(place, name))).join("");
    if (interpreter || manager) return { interpreter, manager, lockfile };
  }
  return {};
}

const hasPytestProgram = (folder: string): boolean =>
  ["pytest", "pytest.exe"].some((name) => existsSync(join(folder, name)));

function isPytestInstalled({ interpreter, manager }: PythonEnvironment, project: Project): boolean {
  if (interpreter) return hasPytestProgram(dirname(join(project.repoRoot, interpreter)));
  return !manager && (process.env.PATH ?? "").split(delimiter).some(hasPytestProgram);
}

/** uv installs no extra, and no group but `dev`. This is the option for the one that has pytest, if it needs one. */
function findUvOption(pyproject: string): string | undefined {
  const options: string[] = [];
  for (const table of pyproject.split(/^(?=\[[\w.-]+\])/m)) {
    const lists = table.matchAll(/^([\w-]+)\s*=\s*\[((?:"[^"]*"|'[^']*'|#.*|[^\]"'#])*)\]/gm);
    for (const [, name, requirements = ""] of lists) {
      if (!/["']pytest\b/.test(requirements)) continue;
      if (table.startsWith("[project.optional-dependencies]")) options.push(`--extra ${name}`);
      if (!table.startsWith("[dependency-groups]")) continue;
      if (name === "dev") return undefined;
      options.unshift(`--group ${name}`);
    }
  }
  return options[0];
}

/** The command that starts Python in this folder. */
export function findInterpreter(folder: string, project: Project): string {
  const environment = findEnvironment(folder, project);
  const { interpreter, manager } = environment;
  const uvOption = manager?.name === "uv" ? findUvOption(project.read(joinPaths(folder, "pyproject.toml"))) : undefined;
  if (manager && uvOption && !isPytestInstalled(environment, project)) return `${manager.exec} ${uvOption} python`;
  if (interpreter) return shellQuote(makeRelative(folder, interpreter));
  if (manager) return `${manager.exec} python`;
  return process.platform === "win32" ? "python" : "python3";
}

export interface PythonTests {
  /** The files that pytest finds by their names. */
  named: string[];
  /** The files that use unittest, under any name that it finds. Django's need its own runner, and are left out. */
  unittest: string[];
}

/** The tests of a project further down belong to that project, unless this folder configures pytest for them all. */
export function listPythonTests(folder: string, project: Project): PythonTests {
  const coversAll = isInManifests(PYTEST_CONFIG, folder, project);
  const isNestedProject = (place: string): boolean =>
    !isAtOrBelow(place, folder) && PROJECT_FILES.some((name) => project.hasFile(place, name));
  const files = project
    .listDescendants(folder)
    .filter((path) => python.testFiles.test(path) || /(^|\/)test\w*\.py$/.test(path))
    .filter((path) => coversAll || !foldersAbove(path).some(isNestedProject));
  function isUnittestFile(path: string): boolean {
    const text = project.read(path);
    return /^(import|from) unittest\b/m.test(text) && !/\bdjango\b/.test(text);
  }
  return {
    // A script such as test_connection.py holds no test, and would be run by being imported.
    named: files.filter((path) => python.testFiles.test(path) && !python.reader?.isMisnamedSource?.(path, project)),
    unittest: files.filter(isUnittestFile),
  };
}

/** Whether pytest is absent and not needed. Where it is there, it runs unittest's tests too. */
export function usesUnittest(folder: string, project: Project): boolean {
  const { named, unittest } = listPythonTests(folder, project);
  const needsPytest = (path: string): boolean =>
    /^((import|from) pytest\b|(async )?def test|class Test\w*(\((object)?\))?:)/m.test(project.read(path));
  if (unittest.length === 0 || named.some(needsPytest)) return false;
  const environment = findEnvironment(folder, project);
  if (isPytestInstalled(environment, project)) return false;
  // A project that names pytest may get it from a set-up that has not run yet.
  return !isInManifests(/\bpytest\b/, folder, project) && !environment.lockfile?.includes('"pytest"');
}
