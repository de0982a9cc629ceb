// Finding the test files and test config whose names do not give them away, from the command, config files and a run.
import { lstatSync, realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { joinPaths, parentFolder } from "../../util/paths.ts";
import { listImportedFiles, resolveModuleName } from "../imports.ts";
import { isInDependencyFolder, type Project } from "../project.ts";
import { listEntries, type TestResults } from "../results.ts";
import { parsePackageJson } from "../runners/javascript/package-json.ts";
import { findLanguage, findRunners, RUNNERS } from "../runners/list.ts";
import type { Runner } from "../runners/runner.ts";
import { expandCommand, findScriptFile, LOADING_OPTION, MAKEFILES, runsProgram, type ShellStep } from "../steps.ts";
import { FileClassifier, type FileSurvey } from "./classifier.ts";
import { findHelpers, looksLikeHelper, looksLikeProduct } from "./helpers.ts";

/** A relative path in quotes whose file is named like config. */
const SHARED_CONFIG = /(?<=["'])\.\.?\/[^"']*(config|shared|preset)[^"'/]*(?=["'])/g;
const TSCONFIG = /(^|\/)tsconfig[\w.-]*\.json$/;
const BUILD_FOLDER = /(^|\/)(dist|build|out|lib|target|\.[^/]+)\//;

function resolveModules(names: string[], folder: string, project: Project): string[] {
  // A bare word, such as `node` or `json`, names something built in, even if the project has a module of that name.
  const paths = names.filter((name) => /[./]\w/.test(name));
  return paths.flatMap((name) => resolveModuleName(name, folder, project) ?? []);
}

/** The target of the path, if it is a link that leads somewhere. */
function followLink(path: string, project: Project): string[] {
  try {
    const file = join(project.repoRoot, path);
    return lstatSync(file).isSymbolicLink() ? [project.toProjectPath(realpathSync(file))] : [];
  } catch {
    return [];
  }
}

/** The files that a step gives to its runner as tests, as in `mocha checks/*.js`. */
function listTestArguments({ words, folder }: ShellStep, project: Project): string[] {
  const start = words.findIndex((word) =>
    RUNNERS.some(({ files }) => files?.testArgumentsAfter?.test(posix.basename(word))),
  );
  if (start < 0) return [];
  const args = words.slice(start + 1);
  const isOptionValue = (index: number): boolean => /^-[^=]*$/.test(args[index - 1] ?? "");
  const operands = args.filter((word, index) => /^[\w.*]/.test(word) && !isOptionValue(index));
  const globs = operands.map((word) => joinPaths(folder, word)).filter(Boolean);
  if (globs.length === 0) return [];
  const isMatch = picomatch(globs);
  return [...project.files].filter((path) => isMatch(path));
}

function findTestFiles(project: Project, steps: ShellStep[], results: TestResults): string[] {
  // A runner may also run a source file that has a test's name, and report the file itself as a pass.
  const reported = listEntries(results).filter(
    ({ isInline, name, status }) => !isInline && (name || status !== "passed"),
  );
  const named = steps.flatMap((step) => listTestArguments(step, project));
  const files = new Set([...reported.map(({ file }) => file), ...named]);
  return [...files].flatMap((path) => [path, ...followLink(path, project)]).filter((path) => project.files.has(path));
}

/** The script that a step runs, the Makefile that it reads, and the files that its options load. */
function listStepConfig(step: ShellStep, project: Project): string[] {
  const words = step.words.flatMap((word) => word.split(/[= ]/));
  let names = words.filter((_, index) => LOADING_OPTION.test(words[index - 1] ?? ""));
  // In a program that is not a runner, such as a compiler, the same option may name source code.
  if (findRunners([step], project).length === 0) names = names.filter((name) => /config|\.\w+rc\b/.test(name));
  if (runsProgram(step, /^make$/)) names.push(...MAKEFILES.map((name) => `./${name}`));
  const config = resolveModules(names, step.folder, project);
  const script = findScriptFile(step, project);
  return script && !looksLikeProduct(script) ? [script, ...config] : config;
}

function isRunnerConfig({ files }: Runner, path: string): boolean {
  const name = posix.basename(path);
  return Boolean(files?.config?.test(name) || files?.autoloaded?.test(name));
}

const isPackageJson = (path: string): boolean => posix.basename(path) === "package.json";

/**
 * The files that a config file makes a runner load. A file that is known to be config may have any name, as in
 * `jest -c config/jest.js`, so it is read as the config of each runner that its path mentions.
 */
function listLoadedFiles(path: string, project: Project, isKnownConfig = false): string[] {
  const text = project.read(path);
  const names = RUNNERS.flatMap((runner) => {
    const listModules = (config: string): string[] => runner.files?.listLoadedModules?.(config) ?? [];
    // Only the runner's own field counts, since the rest of a package.json uses the same keys for the package's code.
    if (isPackageJson(path)) return listModules(JSON.stringify(parsePackageJson(text)?.[runner.id]) ?? "");
    if (!isRunnerConfig(runner, path) && !(isKnownConfig && path.includes(runner.id))) return [];
    // Config may import the project's code too, so only imports that are named like config are followed.
    const shared = (text.match(SHARED_CONFIG) ?? []).filter((name) => !/\bsrc\/|tsconfig/.test(name));
    return [...listModules(text), ...shared];
  });
  return resolveModules(names, parentFolder(path), project);
}

function findTestConfig(project: Project, steps: ShellStep[], results: TestResults, testFiles: string[]): string[] {
  const config = new Set(steps.flatMap((step) => listStepConfig(step, project)));
  for (const path of project.files) {
    if (!isPackageJson(path) && !RUNNERS.some((runner) => isRunnerConfig(runner, path))) continue;
    for (const loaded of [...listLoadedFiles(path, project), ...followLink(path, project)]) config.add(loaded);
  }
  // After a failed build no test is known by name, so the compiler must not be told to leave some out.
  if (results.suiteErrors.some(({ file }) => !project.files.has(file))) {
    for (const path of [...project.files].filter((each) => TSCONFIG.test(each))) config.add(path);
  }
  // A loop over a Set also visits what is added to it.
  for (const path of config) {
    for (const loaded of listLoadedFiles(path, project, true)) config.add(loaded);
  }

  // A runner may be told to load the code under test. That stays source if a test imports it too.
  const products = new Set(
    [...config].filter(
      (path) => looksLikeProduct(path) && !/setup|config/i.test(path) && !looksLikeHelper(path, project),
    ),
  );
  if (products.size === 0) return [...config];
  const imported = new Set(testFiles.flatMap((path) => listImportedFiles(path, project)));
  return [...config].filter((path) => !(products.has(path) && imported.has(path)));
}

/** Every plain word that is not the value of an option may be the name of a program. */
function listTools(steps: ShellStep[]): string[] {
  const tools = steps.flatMap(({ words }) =>
    words.filter((word, index) => /^[a-z][\w-]*$/.test(word) && !words[index - 1]?.startsWith("-")),
  );
  return [...new Set(tools)];
}

/** Modules such as `app/test_utils.py`, which have no test beside them and nothing like a test in them. */
function findMisnamedSources(project: Project, testFiles: string[]): string[] {
  const testFolders = new Set(testFiles.map(parentFolder));
  return [...project.files].filter(
    (path) => !testFolders.has(parentFolder(path)) && findLanguage(path)?.reader?.isMisnamedSource?.(path, project),
  );
}

/** `results` come from a run of `command` on these files. */
export function surveyFiles(project: Project, command: string, results: TestResults): FileSurvey {
  const steps = expandCommand(command, project);
  const tests = findTestFiles(project, steps, results);
  const survey: FileSurvey = {
    tests,
    setup: findTestConfig(project, steps, results, tests),
    tools: listTools(steps),
    sources: findMisnamedSources(project, tests),
  };
  const helpers = findHelpers(project, new FileClassifier(project, survey));
  const configHelpers = [...helpers.keys()].filter((path) => helpers.get(path) === "config");
  const testHelpers = [...helpers.keys()].filter((path) => helpers.get(path) === "test");
  return { ...survey, setup: [...survey.setup, ...configHelpers], helpers: testHelpers };
}

/** The files that held a test and that git ignores. Build output, and anything written since `began`, is left out. */
export function findIgnoredTestFiles(results: TestResults, project: Project, began: number): string[] {
  // A file with the same stem as one of the project's is that file, or a compiled copy of it.
  const stems = new Set([...project.files].map((path) => posix.parse(path).name));
  const outsideSource = listEntries(results).filter(({ isInline }) => !isInline);
  return [...new Set(outsideSource.map(({ file }) => file))].filter((path) => {
    if (stems.has(posix.parse(path).name) || path.startsWith("../")) return false;
    if (isInDependencyFolder(path) || BUILD_FOLDER.test(path) || !project.read(path)) return false;
    return statSync(join(project.repoRoot, path)).mtimeMs < began;
  });
}
