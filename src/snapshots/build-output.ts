// Finding the ignored files that a build has made from source files which a tree lacks.
//
// An output has the name of its source, as a copy or with a compiler's ending. Among the sources of that name, it belongs
// to the one whose place fits best. So nothing is asked of the build, and a bundle under another name is not found.
import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { statIfExists } from "../util/files.ts";
import { parentFolder } from "../util/paths.ts";
import { listIgnoredPaths } from "./project.ts";
import type { Store } from "./store.ts";

/** The endings of source files, and those that a compiler puts in their place. */
export const COMPILERS = [
  { source: /\.([cm]?[jt]sx?|coffee|vue|svelte)$/, output: /(\.d\.[cm]?ts|\.[cm]?jsx?)(\.map)?$/, usualSource: ".ts" },
  { source: /\.pyx?$/, output: /(\.[a-z]+-?\d[\w.-]*)?\.(pyc|pyd|so)$/, usualSource: ".py" },
  { source: /\.(java|kt|scala|groovy)$/, output: /(Kt)?(\$.*)?\.class$/, usualSource: ".java" },
  { source: /\.(c|cc|cpp|cxx)$/, output: /(\.(c|cc|cpp|cxx))?\.o(bj)?$/, usualSource: ".c" },
  { source: /\.(scss|sass|less)$/, output: /\.css(\.map)?$/, usualSource: ".scss" },
];
/** What is installed was not built from the project's source. */
const INSTALLED = /(^|\/)(node_modules|bower_components|vendor|site-packages|\.?venv|\.tox|\.yarn)$/;
/** A folder that holds one of these is another repository, or a Python environment. */
const FOREIGN_MARKS = [".git", "pyvenv.cfg"];
export const IN_TEST_FOLDER = /(^|\/)(__)?(tests?|specs?|testdata|fixtures?)(__)?\//;

export interface IgnoredFile {
  path: string;
  /** Git ignores a whole folder around it. */
  isInIgnoredFolder: boolean;
}

/** A source may have made an output if the two share a key. One key is the name itself, which a copy keeps. */
export function listKeys(path: string, side: "source" | "output"): string[] {
  const name = posix.basename(path);
  const stems = COMPILERS.flatMap((compiler, index) =>
    compiler[side].test(name) ? [`${index}/${name.replace(compiler[side], "")}`] : [],
  );
  return [name, ...stems];
}

export function groupByKey(sources: Iterable<string>): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const source of sources) {
    for (const key of listKeys(source, "source")) {
      const group = groups.get(key) ?? [];
      group.push(source);
      groups.set(key, group);
    }
  }
  return groups;
}

const listFolderNames = (path: string): string[] => path.split("/").slice(0, -1);

/** Which of `ignored` were made from one of `lacking`. `present` are the files that the tree has. */
export function selectStaleOutputs(ignored: IgnoredFile[], lacking: Set<string>, present: Iterable<string>): string[] {
  const sourcesByKey = groupByKey([...lacking, ...present]);
  const listNamesakes = (output: string): string[] =>
    listKeys(output, "output").flatMap((key) => sourcesByKey.get(key) ?? []);
  const outputsByFolder = Map.groupBy(ignored, ({ path }) => parentFolder(path));

  /** How many other files of the source's folder have a namesake beside the output. */
  function countNeighbours(source: string, output: string): number {
    const beside = outputsByFolder.get(parentFolder(output)) ?? [];
    const namesakes = new Set(beside.flatMap(({ path }) => listNamesakes(path)));
    return [...namesakes].filter((path) => path !== source && parentFolder(path) === parentFolder(source)).length;
  }

  /** The signs that the source made the output, strongest first. Undefined if it cannot have. */
  function rateFit(source: string, { path: output, isInIgnoredFolder }: IgnoredFile): number[] | undefined {
    const folders = listFolderNames(source);
    const sharedFolders = listFolderNames(output).filter((name) => folders.includes(name)).length;
    const neighbours = countNeighbours(source, output);
    const isTest = IN_TEST_FOLDER.test(source);
    if (posix.basename(source) === posix.basename(output)) {
      // A lone ignored file is the user's own, such as their settings, and a fixture is often named after real data.
      if (!isInIgnoredFolder || (isTest && neighbours === 0 && !IN_TEST_FOLDER.test(output))) return undefined;
    }
    return [sharedFolders, isTest ? 0 : 1, neighbours, -folders.length];
  }

  function isStale(output: IgnoredFile): boolean {
    const namesakes = listNamesakes(output.path);
    if (!namesakes.some((source) => lacking.has(source))) return false;
    const candidates = namesakes.flatMap((source) => {
      const fit = rateFit(source, output);
      // On a tie it belongs to the file that is there, as after a.js has become a.ts.
      return fit ? [{ source, fit: [...fit, lacking.has(source) ? 0 : 1] }] : [];
    });
    const [best] = candidates.sort((a, b) => compareFits(b.fit, a.fit));
    return best !== undefined && lacking.has(best.source);
  }
  return ignored.filter(isStale).map(({ path }) => path);
}

function compareFits(a: number[], b: number[]): number {
  const differences = a.map((value, index) => value - (b[index] ?? 0));
  return differences.find((difference) => difference !== 0) ?? 0;
}

export async function listIgnoredFiles(store: Store): Promise<IgnoredFile[]> {
  const { repoRoot } = store.project;
  const isOwn = store.makeOwnFileTest();
  const files: IgnoredFile[] = [];
  async function visitFolder(folder: string): Promise<void> {
    if (INSTALLED.test(folder) || isOwn(folder)) return;
    // A folder that cannot be read is of no use to the tests either.
    const entries = await readdir(join(repoRoot, folder), { withFileTypes: true }).catch(() => []);
    if (entries.some(({ name }) => FOREIGN_MARKS.includes(name))) return;
    for (const entry of entries) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) await visitFolder(path);
      else if (entry.isFile() && !isOwn(path)) files.push({ path, isInIgnoredFolder: true });
    }
  }
  for (const path of await listIgnoredPaths(store.project)) {
    const stats = statIfExists(join(repoRoot, path));
    if (stats?.isDirectory()) await visitFolder(path);
    else if (stats?.isFile() && !isOwn(path)) files.push({ path, isInIgnoredFolder: false });
  }
  return files;
}

/** The ignored files that were made from one of `lacking`, in a tree whose files are `present`. */
export async function findStaleOutputs(store: Store, lacking: Set<string>, present: Set<string>): Promise<string[]> {
  if (lacking.size === 0) return [];
  // A snapshot may hold an ignored file, which is then a file of the tree.
  const ignored = (await listIgnoredFiles(store)).filter(({ path }) => !present.has(path) && !lacking.has(path));
  return selectStaleOutputs(ignored, lacking, present);
}
