import { existsSync } from "node:fs";
import { delimiter, join, posix } from "node:path";
import { foldersAbove, inFolder, isAtOrBelow } from "../../util/paths.ts";
import { shellQuote } from "../../util/text.ts";
import { resolveName } from "../imports.ts";
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import { runsProgram } from "../steps.ts";
import { type Runner, readLog, valuesOf } from "./runner.ts";

const TEST_FILES = /(^|\/)test_[^/]*\.py$|_test\.py$/;
const MANIFESTS = [
  "pyproject.toml",
  "pytest.ini",
  "pytest.toml",
  "setup.cfg",
  "setup.py",
  "tox.ini",
  "requirements.txt",
  "conftest.py",
];
const INTERPRETERS = [".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe"];
const LAUNCHERS = {
  "uv.lock": "uv run --frozen",
  "poetry.lock": "poetry run",
  "pdm.lock": "pdm run",
  "Pipfile.lock": "pipenv run",
};

function pythonFor(folder: string, project: Project): string {
  for (const place of [folder, ...foldersAbove(folder)]) {
    const own = INTERPRETERS.map((path) => inFolder(place, path)).find((path) =>
      existsSync(join(project.repoRoot, path)),
    );
    if (own) return shellQuote(posix.relative(`/${folder}`, `/${own}`));
    const launcher = Object.entries(LAUNCHERS).find(([lockfile]) => project.files.has(inFolder(place, lockfile)));
    if (launcher) return `${launcher[1]} python`;
  }
  return process.platform === "win32" ? "python" : "python3";
}

/** Each example is a piece, so that others may be added beside it. */
function doctestOf({ name }: TestResult, text: string, path: string): string[] {
  const item = /\w+/.exec(name.split(".").at(-1) ?? "")?.[0] ?? "";
  const definitions = [...text.matchAll(new RegExp(String.raw`\b(?:def|class) ${item}\b`, "g"))];
  const docstringAt = (start: number): string => /("""|''')([\s\S]*?)\1/.exec(text.slice(start))?.[2] ?? "";
  const starts = definitions.length ? definitions.map(({ index }) => index) : [0];
  const docs = path.endsWith(".py") ? starts.map(docstringAt) : [text];
  return docs.flatMap((doc) => doc.match(/>>>.*(\n[ \t]*(?!>>>)\S.*)*/g) ?? []);
}

/** In JUnit XML a doctest has its module for a class, and a name that is no test's. */
function doctestFilesOf({ name }: TestResult, project: Project): string[] {
  const module = /^([\w.]+) > (?![Tt]est)[\w.]+$/.exec(name)?.[1];
  const path = module && resolveName(project, project.cwd, `${module.replaceAll(".", "/")}.py`);
  return path && project.read(path).includes(">>>") ? [path] : [];
}

export const pytest: Runner = {
  id: "pytest",
  name: "pytest",
  manifests: MANIFESTS,
  isRunBy: (step) => runsProgram(step, /^py\.?test$/),
  commandIn(folder, project) {
    const own = [...project.files].filter((path) => isAtOrBelow(folder, path));
    const hasTestFiles = own.some((path) => TEST_FILES.test(path));
    const isUsed = MANIFESTS.some((name) => /\bpytest\b/.test(project.read(inFolder(folder, name)))) || hasTestFiles;
    // unittest finds more names than pytest, which runs those files when they are named. Django's need its own runner.
    const isUnittest = (path: string): boolean =>
      /(^|\/)test\w*\.py$/.test(path) &&
      /^(import|from) unittest\b/m.test(project.read(path)) &&
      !/\bdjango\b/.test(project.read(path));
    const isConfigured = MANIFESTS.some((name) => /python_files|testpaths/.test(project.read(inFolder(folder, name))));
    const named =
      hasTestFiles || isConfigured
        ? []
        : own.filter(isUnittest).map((path) => posix.relative(`/${folder}`, `/${path}`));
    return isUsed || named.length
      ? `${pythonFor(folder, project)} -m pytest ${named.map(shellQuote).join(" ")}`.trim()
      : undefined;
  },
  variables: [
    { name: "PYTEST_PLUGINS", separator: ",", readers: [], value: () => "goalpost_pytest" },
    {
      name: "PYTHONPATH",
      separator: delimiter,
      value: (probes) => probes,
      readers: ["pytest", "py.test", "python", "python3"],
      lost: {
        sign: /Error importing plugin "goalpost_pytest"/,
        advice:
          "A script overwrites PYTHONPATH, so pytest cannot load the plugin that reports its tests. Have the script add to it, as in PYTHONPATH=.:$PYTHONPATH, or name pytest itself with --tests-command.",
      },
    },
  ],
  environment: { PYTHONDONTWRITEBYTECODE: "1" },
  testFiles: TEST_FILES,
  isMisnamed: (path, project) =>
    TEST_FILES.test(path) && !/\b(def test|class Test|assert|pytest|unittest)/.test(project.read(path)),
  isUsedBy: (path, text) =>
    path.endsWith(".py") &&
    /^(import|from) (pytest|unittest)\b/m.test(text) &&
    !/^\s*def test|\bTestCase\):[\s\S]*__main__/m.test(text),
  isExtendedIn: (folder, project) => MANIFESTS.some((name) => /pytest11/.test(project.read(inFolder(folder, name)))),
  inline: {
    files: /\.(py|txt|rst|md)$/,
    locator: (project) => (test) => doctestFilesOf(test, project),
    piecesOf: doctestOf,
  },
  // Python looks in the project first, so a module there can stand in for the runner.
  settings:
    /^(\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg|\.coveragerc|(_?pytest|pluggy|unittest|goalpost_pytest)(\.py|\/.*)|[^/]*\.dist-info\/.*)$/,
  plugins: /(^|\/)(conftest|sitecustomize|usercustomize)\.py$/,
  setupNamedIn: (text) =>
    [...valuesOf("pytest_plugins", text), ...(text.match(/(?<=\B-p["',\s]*)\w[\w.]*/g) ?? [])].map(
      (module) => `${module.replaceAll(".", "/")}.py`,
    ),
  unexpectedPass: /^(\[XPASS\(strict\)\]|(Failed: )?Unexpected success)/,
  loadFailure: /\ncollection failure$/,
  read: readLog,
};
