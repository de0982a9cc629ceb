// Sorting paths into test files, test config and source.
//
// It goes only by the files of one tree, a survey of them and the user's globs. So files that are added later cannot
// change what a path counts as.
import { join, posix } from "node:path";
import { compileGlob } from "../../util/globs.ts";
import { foldersAbove, isAtOrBelow, isException, joinPaths, parentFolder } from "../../util/paths.ts";
import { isLockfile, JAVASCRIPT_MANAGERS } from "../package-managers.ts";
import { isInDependencyFolder, makeRelative, type Project } from "../project.ts";
import { TASK_RUNNERS } from "../runners/javascript/package-json.ts";
import { hasTestFileName, isAutoloaded, isPackageRoot, LANGUAGES, RUNNERS } from "../runners/list.ts";

/** What survey.ts has found out about a tree, beyond the names of its files. It is stored, so its keys are fixed. */
export interface FileSurvey {
  /** The files that are known to hold tests, whatever their names. */
  tests: string[];
  /** Test config: the scripts and modules that the command or a config file names. */
  setup: string[];
  /** The words of the command. A file such as `.WORDrc` is taken for that program's config. */
  tools: string[];
  /** What only the tests import or read. */
  helpers?: string[];
  /** Source code that has the name of a test file. */
  sources?: string[];
}

/** `test` is the tests, with their helpers and fixtures. `config` decides how they are run. */
export type FileRole = "test" | "config";

const COMMON_CONFIG = new Set([
  "package.json",
  ...TASK_RUNNERS.map(({ configFile }) => configFile),
  ".env.test",
  ".env.test.local",
  ...JAVASCRIPT_MANAGERS.flatMap(({ configFiles = [] }) => configFiles),
]);
/** Programs that run with the tests although the command does not name them. */
const IMPLIED_TOOLS = [...JAVASCRIPT_MANAGERS.map(({ name }) => name), "babel", "swc", "c8", "nyc"];
/** Captures the tool's name in `.NAMErc` or `.NAMEignore`, or else in `NAME.config.js`. */
const TOOL_CONFIG = /^(?:\.([\w-]+?)(?:rc(?:\.\w+)?|ignore)|([\w-]+)\.config\.\w+)$/;

/** Names that only tests use, wherever they are. */
const ALWAYS_TESTS = /(^|\/)(__(tests?|snapshots|fixtures)__|testdata)\/|\.snap(shot)?$/;
/** Source code may have this name too, so it counts only if it is at a project's root or holds a test. */
const TEST_FOLDER = /^tests?$/;
/** In the layout of Maven and Gradle, these lie beside src/main. */
const TEST_SOURCE_SET = /^(tests?|testFixtures|\w+Test)$/;
/** These count only if they are at a project's root and also hold a test. */
const AMBIGUOUS_TEST_FOLDER = /^(testing|specs?|e2e|t)$/;
/** These count at a project's root or beside a test, if the tree has them. */
const SUPPORT_FOLDER = /^(fixtures?|test[-_]?(utils?|helpers?|support|data|fixtures))$/;
/** A file of the tree with such a name is used by the tests. A later one can matter only to new tests. */
const SUPPORT_FILE = /^(setup[-_.]?tests?|tests?[-_.]?(utils?|helpers?|setup))\.|\.(fixtures?|golden|expected)(\.|$)/i;

/** These are for the languages that have no runner here, and are read through TAP or JUnit XML. */
const OTHER_TEST_FILES = /\.(t|bats)$|[._](test|spec)\.(rb|sh|lua|exs|dart)$|[a-z]Tests?\.(cs|php|swift)$/;
const OTHER_DEPENDENCY_FILES = /(^|\/)Gemfile$/;

const isNamedLikeTest = (path: string): boolean => hasTestFileName(path) || OTHER_TEST_FILES.test(path);

/** Whether the file says what is installed, or how it is built. */
export function isDependencyFile(path: string): boolean {
  if (isLockfile(path) || OTHER_DEPENDENCY_FILES.test(path)) return true;
  return LANGUAGES.some(({ dependencyFiles }) => dependencyFiles.test(path));
}

/** A manifest such as package.json names dependencies too, among other things. */
export const affectsInstall = (path: string): boolean =>
  isDependencyFile(path) || LANGUAGES.some(({ manifests }) => manifests.includes(posix.basename(path)));

/** The user types globs from the working directory, and our paths start at the repository's root. */
function matchGlobs(globs: string[], { repoRoot, cwd }: Project): (path: string) => boolean {
  const compiled = globs.map((glob) => compileGlob(join(repoRoot, cwd), glob));
  return (path) => compiled.some((glob) => glob.covers(cwd ? makeRelative(cwd, path) : path));
}

export class FileClassifier {
  /** Whether the user has taken the path out of the tests, with a glob that starts with "!". */
  readonly isExcluded: (path: string) => boolean;
  readonly hasExclusions: boolean;
  readonly #isIncluded: (path: string) => boolean;
  readonly #project: Project;
  readonly #tests: Set<string>;
  readonly #helpers: Set<string>;
  readonly #sources: Set<string>;
  readonly #config: Set<string>;
  readonly #tools: Set<string>;
  readonly #folders: Set<string>;
  readonly #foldersAboveTests: Set<string>;
  readonly #foldersOfTests: Set<string>;

  /** `globs` add test files, or exclude files if they start with "!". */
  constructor(project: Project, survey: FileSurvey, globs: string[] = []) {
    this.#project = project;
    this.#helpers = new Set(survey.helpers);
    this.#sources = new Set(survey.sources);
    const named = [...project.files].filter((path) => isNamedLikeTest(path) && !this.#sources.has(path));
    this.#tests = new Set([...survey.tests, ...named]);
    this.#config = new Set(survey.setup);
    this.#tools = new Set([...IMPLIED_TOOLS, ...survey.tools]);
    this.#folders = new Set([...project.files].flatMap(foldersAbove));
    this.#foldersAboveTests = new Set([...this.#tests].flatMap(foldersAbove));
    this.#foldersOfTests = new Set([...this.#tests].map(parentFolder));

    const inclusions = globs.filter((glob) => !isException(glob));
    const exclusions = globs.filter(isException).map((glob) => glob.slice(1));
    this.#isIncluded = matchGlobs(inclusions, project);
    this.isExcluded = matchGlobs(exclusions, project);
    this.hasExclusions = exclusions.length > 0;
  }

  /** Returns undefined for source, and for an excluded file. The path need not be in the tree. */
  classify(path: string): FileRole | undefined {
    return this.isExcluded(path) ? undefined : this.classifyEvenIfExcluded(path);
  }

  classifyEvenIfExcluded(path: string): FileRole | undefined {
    if (isInDependencyFolder(path)) return undefined;
    if (this.#isConfig(path)) return "config";
    if (this.#isIncluded(path) || this.#helpers.has(path)) return "test";
    if (LANGUAGES.some(({ buildFiles }) => buildFiles?.test(path))) return undefined;
    return this.#isTestByName(path) || this.isAmongTests(path) ? "test" : undefined;
  }

  /** Whether the path belongs to the tests because of where it is, and not only because of its name. */
  isAmongTests(path: string): boolean {
    if (ALWAYS_TESTS.test(path) || this.#isIncluded(path)) return true;
    // The path may now be a link where the tree has a folder.
    if (this.#folders.has(path) && this.#isTestFolder(path)) return true;
    return foldersAbove(path).some((folder) => this.#isTestFolder(folder));
  }

  hasTestsBelow(folder: string): boolean {
    return this.#foldersAboveTests.has(folder);
  }

  #isTestByName(path: string): boolean {
    if (this.#tests.has(path)) return true;
    if (this.#sources.has(path)) return false;
    if (isNamedLikeTest(path)) return true;
    const name = posix.basename(path);
    const isLikelyTest = LANGUAGES.some(({ likelyTestFiles }) => likelyTestFiles?.test(name));
    if (!this.#project.files.has(path)) return isLikelyTest;
    return SUPPORT_FILE.test(name) || (isLikelyTest && this.#isProjectRoot(parentFolder(path)));
  }

  #isConfig(path: string): boolean {
    // With "/" added, a link that takes the place of an autoloaded folder matches too.
    if (this.#config.has(path) || isAutoloaded(path) || isAutoloaded(`${path}/`)) return true;
    return foldersAbove(path).some((folder) => {
      const appliesToTests = this.hasTestsBelow(folder) || isAtOrBelow(folder, this.#project.cwd);
      return appliesToTests && this.#isConfigName(folder ? path.slice(folder.length + 1) : path);
    });
  }

  /** `name` is a path from the folder that the config would apply to. */
  #isConfigName(name: string): boolean {
    if (COMMON_CONFIG.has(name) || RUNNERS.some(({ files }) => files?.config?.test(name))) return true;
    const [, dotfileTool, configTool] = TOOL_CONFIG.exec(name) ?? [];
    return this.#tools.has(dotfileTool ?? configTool ?? "");
  }

  #isProjectRoot(folder: string): boolean {
    return isAtOrBelow(folder, this.#project.cwd) || isPackageRoot(folder, this.#project);
  }

  #isTestFolder(folder: string): boolean {
    return this.#looksLikeTestFolder(folder) && !this.#isPackage(folder);
  }

  #looksLikeTestFolder(folder: string): boolean {
    const name = posix.basename(folder);
    const parent = parentFolder(folder);
    const isSourceSet = parent.endsWith("src") && this.#folders.has(`${parent}/main`);
    if (isSourceSet && TEST_SOURCE_SET.test(name)) return true;
    if (TEST_FOLDER.test(name)) return this.#isProjectRoot(parent) || this.hasTestsBelow(folder);
    if (AMBIGUOUS_TEST_FOLDER.test(name)) return this.#isProjectRoot(parent) && this.hasTestsBelow(folder);
    if (!SUPPORT_FOLDER.test(name) || !this.#folders.has(folder) || this.hasTestsBelow(folder)) return false;
    return this.#isProjectRoot(parent) || this.#foldersOfTests.has(parent);
  }

  /** A folder named like tests may hold the project that is being worked on, or be a package with its own source. */
  #isPackage(folder: string): boolean {
    const project = this.#project;
    if (isAtOrBelow(folder, project.cwd) && isPackageRoot(project.cwd, project)) return true;
    return isPackageRoot(folder, project) && this.#folders.has(joinPaths(folder, "src"));
  }
}
