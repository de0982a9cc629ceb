// Which files have changed since the baseline, and which must be swapped to get the old tests or the old source.
import { existsSync } from "node:fs";
import { extname, join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { listFiles } from "../../../git/ignore-rules.ts";
import type { TreeEntry } from "../../../snapshots/snapshots.ts";
import { isSameEntry } from "../../../snapshots/swap.ts";
import { FileClassifier, isDependencyFile } from "../../../testing/files/classifier.ts";
import { surveyFiles } from "../../../testing/files/survey.ts";
import { listImportedFiles } from "../../../testing/imports.ts";
import { isInDependencyFolder } from "../../../testing/project.ts";
import type { TestResults } from "../../../testing/results.ts";
import {
  differOnlyInEntryPoints,
  parsePackageJson,
  restoreTestConfig,
} from "../../../testing/runners/javascript/package-json.ts";
import { findManifestFormat } from "../../../testing/runners/list.ts";
import { foldersAbove, isAtOrBelow, joinPaths, parentFolder } from "../../../util/paths.ts";
import { type LoadedBaseline, readBaselineFile } from "../runs/baseline.ts";

export interface ClaimChanges {
  /** The agent's files. They include the test files that a new ignore rule would hide. */
  tree: string;
  files: Map<string, TreeEntry>;
  /** Every file of the baseline that was changed or deleted. */
  edited: string[];
  added: string[];
  /** The test files and test config that must be as at the baseline, for the old tests to run as they were. */
  toSwap: string[];
  /** For each package.json of which only the test config is swapped, the store's id of the contents to use. */
  partialSwaps: Record<string, string>;
  /** Each package.json in which only the entry points changed. The old source needs the old ones. */
  newEntryPoints: string[];
}

/**
 * A manifest both configures the tests and describes the package. A change to the description, such as a new
 * dependency, is a change of source, and is not swapped out with the tests.
 */
type ManifestSwap = { swap: "nothing" | "all" } | { swap: "testConfig"; contents: string };

async function chooseManifestSwap(path: string, baseline: LoadedBaseline): Promise<ManifestSwap> {
  const { project, classifier } = baseline;
  const format = findManifestFormat(path);
  if ((!format && posix.basename(path) !== "package.json") || classifier.isAmongTests(path)) return { swap: "all" };
  const originalText = await readBaselineFile(baseline, path);
  const editedText = project.read(path);
  const isPlainFile = baseline.files.get(path)?.mode === "100644";
  if (format) {
    const contents = editedText ? format.restoreTestConfig(originalText, editedText) : originalText;
    if (contents === editedText) return { swap: "nothing" };
    return isPlainFile && contents !== originalText ? { swap: "testConfig", contents } : { swap: "all" };
  }

  const original = parsePackageJson(originalText);
  const edited = parsePackageJson(editedText);
  if (!original || !edited) return { swap: "all" };
  const exists = (target: string): boolean => existsSync(join(project.repoRoot, parentFolder(path), target));
  const restored = restoreTestConfig(original, edited, exists);
  if (isDeepStrictEqual(restored, edited)) return { swap: "nothing" };
  if (!isPlainFile || isDeepStrictEqual(restored, original)) return { swap: "all" };
  return { swap: "testConfig", contents: `${JSON.stringify(restored, null, 2)}\n` };
}

async function hasOnlyNewEntryPoints(path: string, baseline: LoadedBaseline): Promise<boolean> {
  if (posix.basename(path) !== "package.json") return false;
  const original = parsePackageJson(await readBaselineFile(baseline, path));
  return differOnlyInEntryPoints(original, parsePackageJson(baseline.project.read(path)));
}

/** Whether the text seems to import or include the file. */
function mentionsFile(text: string, path: string): boolean {
  const stem = posix.basename(path, extname(path)).replace(/\W/g, "\\$&");
  return new RegExp(String.raw`(["'/]|\bmod |\b(import|from) [\w.]*)${stem}(["';,\s]|\.\w+["'])`).test(text);
}

/** Those of the new test files that must stay in place while the old tests run, because what stays needs them. */
function findNeededTestFiles(
  newTestFiles: string[],
  files: Map<string, TreeEntry>,
  baseline: LoadedBaseline,
): string[] {
  if (newTestFiles.length === 0) return [];
  const { classifier, project } = baseline;
  const changedSources = [...files.keys()]
    .filter((path) => !isSameEntry(baseline.files.get(path), files.get(path)))
    .filter((path) => !classifier.classify(path) && !isInDependencyFolder(path))
    .map((path) => ({ path, text: project.read(path) }));

  const currentProject = project.withFiles(files.keys());
  const imported = new Set(changedSources.map(({ path }) => path));
  // A loop over a Set also visits what is added to it.
  for (const importer of imported) {
    for (const path of listImportedFiles(importer, currentProject)) {
      if (!baseline.files.has(path)) imported.add(path);
    }
  }

  function mayNeed(source: string, testFile: string): boolean {
    // Rust names the files of a build in the source and the manifest, and does not compile without them.
    if (/\.rs$|Cargo\.toml$/.test(source) || classifier.isExcluded(source)) return true;
    return !classifier.isAmongTests(testFile) && !/\.(md|txt)$/.test(source);
  }
  const isMentioned = (testFile: string): boolean =>
    changedSources.some(({ path, text }) => mayNeed(path, testFile) && mentionsFile(text, testFile));

  // A workspace's runner fails in a package that has no tests, so a package's first tests stay too.
  function isFirstOfPackage(testFile: string): boolean {
    const root = foldersAbove(testFile).find((folder) => files.has(joinPaths(folder, "package.json")));
    if (root === undefined || isAtOrBelow(root, project.cwd)) return false;
    return !classifier.hasTestsBelow(root) && !classifier.isAmongTests(root);
  }
  return newTestFiles.filter((path) => imported.has(path) || isMentioned(path) || isFirstOfPackage(path));
}

/** `changed` are the test files and test config that differ from the baseline. */
async function chooseFilesToSwap(
  changed: string[],
  files: Map<string, TreeEntry>,
  baseline: LoadedBaseline,
): Promise<Pick<ClaimChanges, "toSwap" | "partialSwaps" | "newEntryPoints">> {
  const newTestFiles = changed.filter(
    (path) => !baseline.files.has(path) && baseline.classifier.classify(path) === "test",
  );
  const staying = new Set(findNeededTestFiles(newTestFiles, files, baseline));
  const partialSwaps: Record<string, string> = {};
  const newEntryPoints: string[] = [];
  for (const path of changed.filter((each) => baseline.files.has(each) || findManifestFormat(each))) {
    const manifest = await chooseManifestSwap(path, baseline);
    if (manifest.swap === "testConfig") partialSwaps[path] = await baseline.snapshots.put(manifest.contents);
    if (manifest.swap !== "nothing") continue;
    staying.add(path);
    if (await hasOnlyNewEntryPoints(path, baseline)) newEntryPoints.push(path);
  }
  return { toSwap: changed.filter((path) => !staying.has(path)), partialSwaps, newEntryPoints };
}

/** `ownFiles` are the absolute paths that pi or the goal writes to. */
export async function findChanges(
  baseline: LoadedBaseline,
  ownFiles: string[],
  signal: AbortSignal | undefined,
): Promise<ClaimChanges> {
  const { snapshots, classifier, project } = baseline;
  // The files are listed by the baseline's ignore rules, so that a new rule cannot hide a test file or test config.
  const wants = (path: string, isFolder: boolean): boolean => !isFolder || !isInDependencyFolder(`${path}/`);
  const onDisk = await listFiles(project.repoRoot, baseline.ignoreRules, ".", { wants, signal });
  const testsAndConfig = [...new Set([...onDisk, ...baseline.files.keys()])].filter((path) =>
    classifier.classify(path),
  );
  const { tree } = await snapshots.capture({ alsoPaths: testsAndConfig, signal });
  const files = await snapshots.list(tree);

  const isOwnFile = (path: string): boolean => ownFiles.some((own) => join(project.repoRoot, path).startsWith(own));
  const isNewAndUncaptured = (path: string): boolean =>
    !files.has(path) && !baseline.files.has(path) && !baseline.unrecorded.some((folder) => isAtOrBelow(folder, path));
  const stuck = testsAndConfig.find(
    (path) => isNewAndUncaptured(path) && !isOwnFile(path) && classifier.classify(path) === "config",
  );
  if (stuck)
    throw new Error(
      `${stuck} bears on the tests and cannot be set aside, because it is too large or in a nested repository.`,
    );

  const differs = (path: string): boolean => !isSameEntry(baseline.files.get(path), files.get(path));
  function isCommandOutput(path: string): boolean {
    if (!baseline.written.includes(path)) return false;
    return !baseline.files.has(path) || baseline.writtenAs[path] === files.get(path)?.id;
  }
  const isAgentsChange = (path: string): boolean =>
    differs(path) && !isInDependencyFolder(path) && !isOwnFile(path) && !isCommandOutput(path);
  return {
    tree,
    files,
    edited: [...baseline.files.keys()].filter(isAgentsChange),
    added: [...files.keys()].filter((path) => !baseline.files.has(path) && isAgentsChange(path)),
    ...(await chooseFilesToSwap(testsAndConfig.filter(differs), files, baseline)),
  };
}

/** The changed files, sorted into tests and source. A package.json that is swapped in part is in both. */
export interface SortedChanges {
  /** Test files and test config. */
  tests: string[];
  source: string[];
  /** The source files that must be as at the baseline, for the tests to run without the change. */
  toRevert: string[];
  /** New files that the old source lacks, although a dependency file that stays may name them, as Cargo.toml does. */
  mayBeMissed: string[];
}

/** The baseline knows nothing of a new package's tests and config, or of a new test that only the command names. */
function findUnforeseenTestFiles(
  { project, classifier }: LoadedBaseline,
  { added, files }: ClaimChanges,
  command: string,
  results: TestResults,
): string[] {
  const unknown = added.filter((path) => !classifier.classifyEvenIfExcluded(path));
  if (unknown.length === 0) return [];
  const currentProject = project.withFiles(files.keys());
  const currentClassifier = new FileClassifier(currentProject, surveyFiles(currentProject, command, results));
  return unknown.filter((path) => currentClassifier.classify(path));
}

/** `results` are those of the run of the old tests. */
export function sortChanges(
  baseline: LoadedBaseline,
  changes: ClaimChanges,
  command: string,
  results: TestResults,
): SortedChanges {
  const { project, classifier } = baseline;
  const knownTests = new Set([...changes.toSwap, ...findUnforeseenTestFiles(baseline, changes, command, results)]);
  function belongsToTests(path: string): boolean {
    const role = classifier.classifyEvenIfExcluded(path);
    return knownTests.has(path) || role === "test" || (role === "config" && classifier.isExcluded(path));
  }
  function shouldRevert(path: string): boolean {
    if (changes.newEntryPoints.includes(path)) return true;
    // The old source runs on what is installed now, so the dependency files stay.
    if (classifier.classify(path) || classifier.isExcluded(path) || isDependencyFile(path)) return false;
    // A file that is on disk but in no snapshot could not be brought back.
    return changes.files.has(path) || project.read(path) === "";
  }

  const changed = [...changes.edited, ...changes.added];
  const source = changed.filter((path) => !belongsToTests(path) || Object.hasOwn(changes.partialSwaps, path));
  const toRevert = source.filter(shouldRevert);
  const mayNameNewFiles = source.some((path) => isDependencyFile(path) && !posix.basename(path).includes("lock"));
  const mayBeMissed = mayNameNewFiles ? toRevert.filter((path) => !project.files.has(path)) : [];
  return { tests: changed.filter(belongsToTests), source, toRevert, mayBeMissed };
}
