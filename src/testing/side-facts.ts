// What the command, the settings and the opening run say about which files belong to the tests.
import { lstatSync, realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { inFolder, parentFolder } from "../util/paths.ts";
import { helpersOf, isProduct, looksLikeHelper } from "./helpers.ts";
import { importsOf, resolveName } from "./imports.ts";
import { parseManifest } from "./package-json.ts";
import { inDependencyFolder, type Project } from "./project.ts";
import type { Run, TestResult } from "./results.ts";
import { RUNNERS } from "./runners/list.ts";
import { type SideFacts, TestSide } from "./side.ts";
import { LOADING_OPTION, MAKEFILES, runsProgram, type ShellStep, scriptFileOf } from "./steps.ts";

export type { SideFacts };

/** A bare word, such as `node` or `json`, names something built in, even if the project has a module of that name. */
const looksLikePath = (word: string): boolean => /[./]\w/.test(word);

const resolveIn = (project: Project, folder: string, names: string[]): string[] =>
  names.filter(looksLikePath).flatMap((name) => resolveName(project, folder, name) ?? []);

function setupOfStep(step: ShellStep, project: Project): string[] {
  const words = step.words.flatMap((word) => word.split(/[= ]/));
  const loaded = words.filter((_, index) => LOADING_OPTION.test(words[index - 1] ?? ""));
  const isRunner = RUNNERS.some((runner) => runner.isRunBy(step, project));
  const makefiles = runsProgram(step, /^make$/) ? MAKEFILES.map((name) => `./${name}`) : [];
  // In another program, such as a compiler, the same option may name source code.
  const named = loaded.filter((word) => isRunner || /config|\.\w+rc\b/.test(word));
  const script = scriptFileOf(step, project);
  return [
    ...(script && !isProduct(script) ? [script] : []),
    ...resolveIn(project, step.folder, [...named, ...makefiles]),
  ];
}

function testsOfStep({ words, folder }: ShellStep, project: Project): string[] {
  const start = words.findIndex((word) => RUNNERS.some(({ testsFollow }) => testsFollow?.test(posix.basename(word))));
  const isOperand = (word: string, index: number): boolean =>
    start >= 0 &&
    index > start &&
    /^[\w.*]/.test(word) &&
    (index === start + 1 || !/^-[^=]*$/.test(words[index - 1] ?? ""));
  const globs = words
    .filter(isOperand)
    .map((word) => inFolder(folder, word))
    .filter(Boolean);
  const isMatch = picomatch(globs);
  return globs.length ? [...project.files].filter((path) => isMatch(path)) : [];
}

function setupOfSettings(path: string, project: Project, isNamed: boolean): string[] {
  const text = project.read(path);
  const name = posix.basename(path);
  const named = RUNNERS.flatMap((runner) => {
    // The rest of a package.json has the same keys, for the package's own code.
    if (name === "package.json")
      return runner.setupNamedIn?.(JSON.stringify(parseManifest(text)?.[runner.id]) ?? "") ?? [];
    const isItsOwn = runner.settings?.test(name) || runner.plugins?.test(name) || (isNamed && path.includes(runner.id));
    if (!isItsOwn) return [];
    // Settings may import the project's code too, so only what is named like settings is followed.
    const shared = text.match(/(?<=["'])\.\.?\/[^"']*(config|shared|preset)[^"'/]*(?=["'])/g) ?? [];
    return [...(runner.setupNamedIn?.(text) ?? []), ...shared.filter((path) => !/\bsrc\/|tsconfig/.test(path))];
  });
  return resolveIn(project, parentFolder(path), named);
}

function linkTarget(path: string, project: Project): string[] {
  try {
    const file = join(project.repoRoot, path);
    return lstatSync(file).isSymbolicLink() ? [project.pathOf(realpathSync(file))] : [];
  } catch {
    return [];
  }
}

/** A module such as `app/test_utils.py`, far from any test, in which nothing looks like one. */
function sourcesNamedLikeTests(project: Project, tests: string[]): string[] {
  const besideTests = new Set(tests.map(parentFolder));
  return [...project.files].filter(
    (path) => !besideTests.has(parentFolder(path)) && RUNNERS.some((runner) => runner.isMisnamed?.(path, project)),
  );
}

export function sideFactsOf(project: Project, steps: ShellStep[], results: TestResult[]): SideFacts {
  // A runner may also run source files with a name like a test's, and report each as a pass.
  const holders = results.filter(({ isInline, name, status }) => !isInline && (name || status !== "passed"));
  const found = new Set([...holders.map(({ file }) => file), ...steps.flatMap((step) => testsOfStep(step, project))]);
  const tests = [...found]
    .flatMap((path) => [path, ...linkTarget(path, project)])
    .filter((path) => project.files.has(path));

  const isSettings = (name: string): boolean =>
    name === "package.json" || RUNNERS.some(({ settings, plugins }) => settings?.test(name) || plugins?.test(name));
  const settings = [...project.files].filter((path) => isSettings(posix.basename(path)));
  const setup = new Set([
    ...steps.flatMap((step) => setupOfStep(step, project)),
    ...settings.flatMap((path) => [...setupOfSettings(path, project, false), ...linkTarget(path, project)]),
  ]);
  // After a failed build no test is known by name, so the compiler must not be told to leave some out.
  const isUnknown = results.some(({ file, status }) => status === "broken" && !project.files.has(file));
  if (isUnknown) for (const path of project.files) if (/(^|\/)tsconfig[\w.-]*\.json$/.test(path)) setup.add(path);
  // The loop also reaches what it adds.
  for (const path of setup) for (const named of setupOfSettings(path, project, true)) setup.add(named);

  const tools = steps.flatMap(({ words }) =>
    words.filter((word, index) => /^[a-z][\w-]*$/.test(word) && !words[index - 1]?.startsWith("-")),
  );
  // The runner may be told to load the code under test.
  const products = [...setup].filter(
    (path) => isProduct(path) && !/setup|config/i.test(path) && !looksLikeHelper(path, project),
  );
  const imported = new Set(products.length ? tests.flatMap((path) => importsOf(path, project)) : []);
  for (const path of products) if (imported.has(path)) setup.delete(path);

  const facts = {
    tests,
    setup: [...setup],
    tools: [...new Set(tools)],
    sources: sourcesNamedLikeTests(project, tests),
  };
  const side = new TestSide(project, facts, []);
  const helpers = helpersOf(project, (path) => side.roleOf(path));
  const having = (role: string): string[] => [...helpers.keys()].filter((path) => helpers.get(path) === role);
  return { ...facts, setup: [...setup, ...having("setup")], helpers: having("test") };
}

/** The files that held a test and that git ignores. What the run wrote, and a built copy of another file, is left out. */
export function ignoredTestFiles({ results }: Run, project: Project, began: number): string[] {
  const stemOf = (path: string): string => posix.parse(path).name;
  const stems = new Set([...project.files].map(stemOf));
  const holders = new Set(results.filter(({ isInline }) => !isInline).map(({ file }) => file));
  return [...holders].filter((path) => {
    if (stems.has(stemOf(path)) || path.startsWith("../") || inDependencyFolder(path) || !project.read(path))
      return false;
    const isBuilt = /(^|\/)(dist|build|out|lib|target|\.[^/]+)\//.test(path);
    return !isBuilt && statSync(join(project.repoRoot, path)).mtimeMs < began;
  });
}
