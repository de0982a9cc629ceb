// The test side: which paths belong to the tests. All of it follows from the files of the start and the user's globs.
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { foldersAbove, inFolder, isAtOrBelow, parentFolder, userPath } from "../util/paths.ts";
import { inDependencyFolder, type Project } from "./project.ts";
import { MANIFESTS, RUNNERS } from "./runners/list.ts";

export interface SideFacts {
  /** The files that are known to hold tests, whatever their names. */
  tests: string[];
  /** The scripts, settings and helpers that the command or a setting names. */
  setup: string[];
  /** The words of the command. A file such as `.<word>rc` is taken for that program's settings. */
  tools: string[];
  /** What only the tests import or read. */
  helpers?: string[];
  /** Source code that has a test's name. */
  sources?: string[];
}

/** `setup` decides how tests are run. `test` is the tests, and what they read. */
export type Role = "setup" | "test";

const PACKAGE_MANAGER_SETTINGS =
  /^(package\.json|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|bunfig\.toml|\.env\.test(\.local)?)$/;
/** Programs that run with the tests although the command does not name them. */
const IMPLIED_TOOLS = ["npm", "yarn", "babel", "swc", "c8", "nyc"];
const TOOL_SETTINGS = /^(?:\.([\w-]+?)(?:rc(?:\.\w+)?|ignore)|([\w-]+)\.config\.\w+)$/;

/** Names that only tests use, wherever they are. */
const ALWAYS_TESTS = /(^|\/)(__(tests?|snapshots|fixtures)__|testdata)\/|\.snap(shot)?$/;
/** Source code may have these names too, so they count only beside a manifest or when they hold a test. */
const TEST_FOLDER = /^tests?$/;
/** These count only when both are so. */
const ROOT_TEST_FOLDER = /^(testing|specs?|e2e|t)$/;
/** These count beside a manifest or a test, if they were there at the start. */
const SUPPORT_FOLDER = /^(fixtures?|test[-_]?(utils?|helpers?|support|data|fixtures))$/;
/** An old file with such a name is used by the tests. A new one can matter only to new tests. */
const SUPPORT_FILE = /^(setup[-_.]?tests?|tests?[-_.]?(utils?|helpers?|setup))\.|\.(fixtures?|golden|expected)(\.|$)/i;

/** Tests of runners that are read through TAP or JUnit XML. */
const OTHER_TESTS = /\.(t|bats)$|[._](test|spec)\.(rb|sh|lua|exs|dart)$|[a-z]Tests?\.(java|kt|cs|php|swift)$/;

const hasTestName = (path: string): boolean =>
  OTHER_TESTS.test(path) || RUNNERS.some(({ testFiles }) => testFiles.test(path));

function matcherOf(globs: string[], project: Project): (path: string) => boolean {
  const patterns = globs.map((glob) => project.pathOf(userPath(join(project.repoRoot, project.cwd), glob)));
  const isMatch = picomatch(
    patterns.filter(Boolean).flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  // A name like app/[id] is a path before it is a glob.
  return (path) => patterns.some((pattern) => isAtOrBelow(pattern, path)) || isMatch(path);
}

export class TestSide {
  readonly isFreed: (path: string) => boolean;
  readonly #isClaimed: (path: string) => boolean;
  readonly #start: Project;
  readonly #tests: Set<string>;
  readonly #helpers: Set<string>;
  readonly #sources: Set<string>;
  readonly #setup: Set<string>;
  readonly #tools: Set<string>;
  /** The folders that had a test somewhere below them. */
  readonly #aboveTests: Set<string>;
  readonly #besideTests: Set<string>;
  readonly #folders: Set<string>;

  constructor(start: Project, facts: SideFacts, globs: string[]) {
    this.#start = start;
    this.#helpers = new Set(facts.helpers);
    this.#sources = new Set(facts.sources);
    const named = [...start.files].filter((path) => hasTestName(path) && !this.#sources.has(path));
    this.#tests = new Set([...facts.tests, ...named]);
    this.#setup = new Set(facts.setup);
    this.#tools = new Set([...IMPLIED_TOOLS, ...facts.tools]);
    this.#aboveTests = new Set([...this.#tests].flatMap(foldersAbove));
    this.#besideTests = new Set([...this.#tests].map(parentFolder));
    this.#folders = new Set([...start.files].flatMap(foldersAbove));
    this.#isClaimed = matcherOf(
      globs.filter((glob) => !glob.startsWith("!")),
      start,
    );
    this.isFreed = matcherOf(
      globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)),
      start,
    );
  }

  /** Undefined for source code, and for what the user has freed. The path need not have existed at the start. */
  roleOf(path: string): Role | undefined {
    if (inDependencyFolder(path) || this.isFreed(path)) return undefined;
    if (this.#isSetup(path)) return "setup";
    if (this.#isClaimed(path) || this.#helpers.has(path)) return "test";
    if (RUNNERS.some(({ buildFiles }) => buildFiles?.test(path))) return undefined;
    return this.#isTestByName(path) || this.isAmongTests(path) ? "test" : undefined;
  }

  /** Whether the path is on the test side for where it is, and not only for its name. */
  isAmongTests(path: string): boolean {
    // The path itself may be a link that stands where a folder stood.
    const folders = [...(this.#folders.has(path) ? [path] : []), ...foldersAbove(path)];
    return ALWAYS_TESTS.test(path) || this.#isClaimed(path) || folders.some((folder) => this.#isTestFolder(folder));
  }

  hadTestsIn(folder: string): boolean {
    return this.#aboveTests.has(folder);
  }

  #isTestByName(path: string): boolean {
    const name = posix.basename(path);
    if (this.#tests.has(path)) return true;
    if (this.#sources.has(path)) return false;
    if (hasTestName(path)) return true;
    const isLikely = RUNNERS.some(({ likelyTestFiles }) => likelyTestFiles?.test(name));
    if (!this.#start.files.has(path)) return isLikely;
    return SUPPORT_FILE.test(name) || (isLikely && this.#isRoot(parentFolder(path)));
  }

  #isSetup(path: string): boolean {
    if (this.#setup.has(path) || RUNNERS.some(({ plugins }) => plugins?.test(path) || plugins?.test(`${path}/`)))
      return true;
    const isReadFrom = (folder: string): boolean => {
      const name = folder ? path.slice(folder.length + 1) : path;
      const [, dotted, plain] = TOOL_SETTINGS.exec(name) ?? [];
      const isRunners = RUNNERS.some(({ settings }) => settings?.test(name));
      return isRunners || PACKAGE_MANAGER_SETTINGS.test(name) || this.#tools.has(dotted ?? plain ?? "");
    };
    return foldersAbove(path).some(
      (folder) => (this.hadTestsIn(folder) || isAtOrBelow(folder, this.#start.cwd)) && isReadFrom(folder),
    );
  }

  #hasManifest(folder: string): boolean {
    return MANIFESTS.some((name) => this.#start.files.has(inFolder(folder, name)));
  }

  #isRoot(folder: string): boolean {
    return isAtOrBelow(folder, this.#start.cwd) || this.#hasManifest(folder);
  }

  #isTestFolder(folder: string): boolean {
    const [name, parent] = [posix.basename(folder), parentFolder(folder)];
    const isSupport = SUPPORT_FOLDER.test(name);
    if ((!isSupport && !TEST_FOLDER.test(name) && !ROOT_TEST_FOLDER.test(name)) || this.#isPackage(folder))
      return false;
    if (isSupport)
      return (
        this.#folders.has(folder) && !this.hadTestsIn(folder) && (this.#isRoot(parent) || this.#besideTests.has(parent))
      );
    if (!TEST_FOLDER.test(name)) return this.#isRoot(parent) && this.hadTestsIn(folder);
    // src/test is where Maven and Gradle keep tests.
    return (
      this.#isRoot(parent) || this.hadTestsIn(folder) || (parent.endsWith("src") && this.#folders.has(`${parent}/main`))
    );
  }

  #isPackage(folder: string): boolean {
    const { cwd } = this.#start;
    const holdsProject = isAtOrBelow(folder, cwd) && this.#hasManifest(cwd);
    return holdsProject || (this.#hasManifest(folder) && this.#folders.has(inFolder(folder, "src")));
  }
}
