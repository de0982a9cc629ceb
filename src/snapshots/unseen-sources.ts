// Finding the source files that were made, built and taken away between two snapshots, from the output that they left.
//
// A compiler such as tsc fills a folder that mirrors a folder of sources. A recent file there whose source is missing
// is left over. A bundler's folder mirrors nothing, so its files are never taken for leftovers.
import { readFile } from "node:fs/promises";
import { posix } from "node:path";
import { statIfExists } from "../util/files.ts";
import { foldersAbove, isAtOrBelow, joinPaths, onDisk, parentFolder } from "../util/paths.ts";
import { COMPILERS, groupByKey, type IgnoredFile, IN_TEST_FOLDER, listIgnoredFiles, listKeys } from "./build-output.ts";
import { listTree } from "./read.ts";
import { readStore, type Store } from "./store.ts";

/** A bundler may write these for each source too, so they do not show a mirror. */
const DESCRIBES_CODE = /\.(map|d\.[cm]?ts)$/;
const NAMED_AS_TEST = /\.(test|spec)\./;
/** A name that more sources share, such as index.ts, does not tell where a file was built from. */
const MOST_NAMESAKES = 20;
const BUILD_CONFIG = [":(glob)**/package.json", ":(glob)**/*.config.*"];

/** The file at a path below `sources` is compiled to the same path below `outputs`. */
interface Mirror {
  outputs: string;
  sources: string;
  /** The sources that have an output there. */
  built: Set<string>;
}

/** An ignored file, and the place where its source would be. */
export interface Leftover {
  output: string;
  source: string;
}

const findCompiler = (output: string) => COMPILERS.find((compiler) => compiler.output.test(output));
const isCompilable = (path: string): boolean => COMPILERS.some(({ source }) => source.test(path));
const dropExtension = (path: string): string => path.replace(/(?<=[^/])\.[^./]+$/, "");

function dropOutputEnding(output: string): string {
  const compiler = findCompiler(output);
  return compiler ? output.replace(compiler.output, "") : dropExtension(output);
}

/** The folders of the two files, without the subfolders that they have in common. */
function findRoots(output: string, source: string): Omit<Mirror, "built"> {
  const outputs = parentFolder(output);
  const sources = parentFolder(source);
  const isShared = outputs !== "" && posix.basename(outputs) === posix.basename(sources);
  return isShared ? findRoots(outputs, sources) : { outputs, sources };
}

/** The pairs of folders in which at least half of the sources have an output. */
function findMirrors(ignored: IgnoredFile[], present: string[]): Mirror[] {
  const byName = Map.groupBy(present.filter(isCompilable), (path) => posix.basename(path));
  const sources = [...byName.values()].filter((group) => group.length <= MOST_NAMESAKES).flat();
  const sourcesByKey = groupByKey(sources);
  const mirrors = new Map<string, Mirror>();
  for (const { path: output } of ignored) {
    if (DESCRIBES_CODE.test(output)) continue;
    const [_name, ...compiledKeys] = listKeys(output, "output");
    for (const source of compiledKeys.flatMap((key) => sourcesByKey.get(key) ?? [])) {
      const roots = findRoots(output, source);
      // A test is often named after what it tests.
      if (IN_TEST_FOLDER.test(`${roots.sources}/`) && !/test|spec/i.test(roots.outputs)) continue;
      const id = `${roots.outputs}\0${roots.sources}`;
      const mirror = mirrors.get(id) ?? { ...roots, built: new Set() };
      mirror.built.add(source);
      mirrors.set(id, mirror);
    }
  }
  // Builds often leave the tests out.
  const foldersOfSources = sources.filter((path) => !NAMED_AS_TEST.test(path)).flatMap(foldersAbove);
  const byFolder = Map.groupBy(foldersOfSources, (folder) => folder);
  const isMostlyBuilt = ({ sources, built }: Mirror): boolean => built.size * 2 >= (byFolder.get(sources)?.length ?? 0);
  return [...mirrors.values()].filter(isMostlyBuilt);
}

/** The nearest folder that holds both sides of the mirror. */
function findProject({ outputs, sources }: Mirror): string {
  return foldersAbove(outputs).find((folder) => isAtOrBelow(folder, sources)) ?? "";
}

/** The larger mirror comes first, then the one whose sides are closer, and then the outer one. */
function compareMirrors(a: Mirror, b: Mirror): number {
  const bySize = b.built.size - a.built.size;
  return bySize || findProject(b).length - findProject(a).length || a.outputs.length - b.outputs.length;
}

/** The output's path in the mirror, without its ending. */
const findStem = (output: string, { outputs }: Mirror): string =>
  posix.relative(`/${outputs}`, `/${dropOutputEnding(output)}`);

function mayHaveMade(file: string, output: string, mirror: Mirror): boolean {
  const { sources } = mirror;
  const stem = findStem(output, mirror);
  if (!`/${dropExtension(file)}`.endsWith(`/${stem}`)) return false;
  if (dropExtension(file) === joinPaths(sources, stem)) return true;
  // The project may have other folders of sources, such as one of resources or of generated code.
  const isSameKind = NAMED_AS_TEST.test(file) || IN_TEST_FOLDER.test(file) === IN_TEST_FOLDER.test(`${sources}/`);
  return isSameKind && isAtOrBelow(findProject(mirror), file) && !isAtOrBelow(sources, file);
}

/** The files of a mirror that have no source. `present` are the files of the tree. */
export function selectLeftovers(ignored: IgnoredFile[], present: string[]): Leftover[] {
  const mirrorsByFolder = Map.groupBy(findMirrors(ignored, present), ({ outputs }) => outputs);
  const generated = ignored.map(({ path }) => path).filter((path) => isCompilable(path) && !findCompiler(path));
  const filesByName = Map.groupBy([...present, ...generated], (path) => posix.basename(dropExtension(path)));

  return ignored.flatMap(({ path: output, isInIgnoredFolder }) => {
    const around = foldersAbove(output).flatMap((folder) => mirrorsByFolder.get(folder) ?? []);
    const [best] = around.sort(compareMirrors);
    if (!best) return [];
    const compiler = findCompiler(output);
    // Among the sources, an ignored file that no compiler makes is the user's own.
    if (!compiler && (!isInIgnoredFolder || isAtOrBelow(best.outputs, best.sources))) return [];
    // There may be a second build of the same sources, as in dist/esm.
    const builds = around.filter(({ sources }) => sources === best.sources);
    const namesakes = filesByName.get(posix.basename(dropOutputEnding(output))) ?? [];
    if (builds.some((mirror) => namesakes.some((file) => mayHaveMade(file, output, mirror)))) return [];
    const extension = compiler?.usualSource ?? posix.extname(output);
    return { output, source: joinPaths(best.sources, findStem(output, best) + extension) };
  });
}

/** For each of `words` that the tree's files at `pathspecs` hold, those files. */
async function findWords(
  store: Store,
  tree: string,
  words: string[],
  pathspecs: string[] = [],
): Promise<Map<string, string[]>> {
  const args = ["grep", "-I", "-z", "-o", "-w", "-F", "-f", "-", tree, "--", ...pathspecs];
  const output = await readStore(store, args, { input: [...new Set(words)].join("\n"), alsoOk: [1] });
  const files = new Map<string, string[]>();
  for (const [, path = "", word = ""] of String(output).matchAll(/^\w+:([^\0]*)\0(.*)$/gm)) {
    const found = files.get(word) ?? [];
    found.push(path);
    files.set(word, found);
  }
  return files;
}

/** One source file may hold several classes, and each class file records the name of that file. */
async function isFromFileOfItsName(store: Store, { output }: Leftover): Promise<boolean> {
  if (!output.endsWith(".class")) return true;
  const bytes = await readFile(onDisk(store.project.repoRoot, output));
  const name = posix.basename(dropOutputEnding(output));
  return ["java", "kt", "scala", "groovy"].some((extension) => bytes.includes(`${name}.${extension}`));
}

/**
 * The paths at which sources seem to have been since the time `since`. `tree` has the present files, and `changed` are
 * the paths that have changed since then. An output counts only if the tests could reach it.
 */
export async function findUnseenSources(
  store: Store,
  tree: string,
  { since, changed }: { since: number; changed: Set<string> },
): Promise<string[]> {
  const files = await listTree(store, tree);
  const ignored = (await listIgnoredFiles(store)).filter(({ path }) => !files.has(path));
  const isRecent = ({ output }: Leftover): boolean =>
    (statIfExists(onDisk(store.project.repoRoot, output))?.mtimeMs ?? 0) >= since;
  const leftovers = selectLeftovers(ignored, [...files.keys()]).filter(isRecent);
  if (leftovers.length === 0) return [];

  const getName = ({ output }: Leftover): string => posix.basename(output);
  // A file named index is imported by the name of its folder.
  const getImportName = ({ output }: Leftover): string =>
    posix.basename(dropOutputEnding(output).replace(/\/index$/, ""));
  const products = await findWords(store, tree, leftovers.map(getName), BUILD_CONFIG);
  const mentions = await findWords(store, tree, leftovers.map(getImportName).filter(Boolean));
  function isReachable(leftover: Leftover): boolean {
    const mentionedBy = mentions.get(getImportName(leftover)) ?? [];
    // A build also writes data of its own, whose name old files may well hold.
    if (!findCompiler(leftover.output)) return mentionedBy.some((path) => changed.has(path));
    return mentionedBy.length > 0 || NAMED_AS_TEST.test(leftover.source) || IN_TEST_FOLDER.test(leftover.source);
  }

  const sources: string[] = [];
  for (const leftover of leftovers) {
    // What the build's config names is made under that name, as a bundle is.
    if (products.has(getName(leftover)) || !isReachable(leftover)) continue;
    if (await isFromFileOfItsName(store, leftover)) sources.push(leftover.source);
  }
  return sources;
}
