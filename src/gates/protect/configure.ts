// From the globs that the user typed to the digests that the goal keeps.

import { findRepository, runGit, splitFields } from "../../git/git.ts";
import { freezeIgnoreRules } from "../../git/ignore-rules.ts";
import { compileGlob, compileSelection } from "../../util/globs.ts";
import { isException } from "../../util/paths.ts";
import { count, listSome, oneLine } from "../../util/text.ts";
import type { ConfigureContext } from "../gate.ts";
import { listMatchingFiles, listProtectedChanges } from "./compare.ts";
import { countFiles, keepDigests, listGlobs, type ProtectConfig, type ProtectedSet, withExceptions } from "./config.ts";
import { digestFiles } from "./digests.ts";

const quoteGlobs = (globs: string[]): string => globs.map((glob) => `"${oneLine(glob)}"`).join(", ");

/** In a .gitignore, "*.snap" holds at any depth. Here it does not, so say when that makes a difference. */
async function suggestDeeperGlob(cwd: string, typed: string): Promise<string | undefined> {
  const mark = isException(typed) ? "!" : "";
  const glob = typed.slice(mark.length);
  if (glob.includes("/") || !glob.includes("*") || !(await findRepository(cwd))) return undefined;
  const here = compileGlob(cwd, glob);
  const anywhere = compileGlob(cwd, `**/${glob}`);
  const files = splitFields(await runGit(cwd, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
  const missed = files.find((file) => anywhere.covers(file) && !here.covers(file));
  if (missed === undefined) return undefined;
  const deeper = `${mark}**/${glob}`;
  return `${quoteGlobs([typed])} does not reach ${oneLine(missed)}. For every folder, use ${quoteGlobs([deeper])}`;
}

async function takeDigests(globs: string[], setup: ConfigureContext<ProtectConfig>): Promise<ProtectedSet> {
  const { cwd } = setup;
  const { bases, wants } = compileSelection(cwd, globs);
  const enters = (folder: string): boolean => wants(folder, true);
  const ignores = await freezeIgnoreRules(cwd, { paths: bases, followLinks: true, enters });
  const files = await listMatchingFiles({ globs, ignores, coversFolders: true }, setup);
  for (const glob of globs) {
    const hint = await suggestDeeperGlob(cwd, glob);
    if (!isException(glob) && !files.some(compileGlob(cwd, glob).covers))
      throw new Error(
        `${quoteGlobs([glob])} matches no file (what git ignores does not count)${hint ? `. ${hint}` : ""}`,
      );
    if (hint) setup.warn(`${hint}.`);
  }
  const found = await digestFiles(cwd, files);
  // A broken link has no contents, but it was there.
  const digests = Object.fromEntries(files.map((path) => [path, found.get(path) ?? ""]));
  return { globs, digests, ignores, coversFolders: true };
}

/** A list of only exceptions ends the protection of those files. Every other file keeps its digest. */
function excludeFiles(exceptions: string[], { cwd, current, warn }: ConfigureContext<ProtectConfig>): ProtectConfig {
  if (!current?.length)
    throw new Error(`${quoteGlobs(exceptions.slice(0, 1))} only makes an exception, so it matches no file`);
  const { isExcepted } = compileSelection(cwd, exceptions);
  const config = withExceptions(current, exceptions).map((set) => keepDigests(set, (path) => !isExcepted(path)));
  if (countFiles(config) === countFiles(current))
    warn(`${quoteGlobs(exceptions)} excludes none of the ${count(countFiles(config), "file")} that the goal protects.`);
  return config;
}

/** A new list replaces the old one, which may drop globs and accept changes that were already made. */
async function warnOfLosses(
  globs: string[],
  current: ProtectConfig,
  setup: ConfigureContext<ProtectConfig>,
): Promise<void> {
  const dropped = listGlobs(current).filter((glob) => !globs.includes(glob));
  if (dropped.length) setup.warn(`The list of protected files is replaced, which drops ${quoteGlobs(dropped)}.`);
  try {
    const changes = (await listProtectedChanges(current, setup)).map((change) => oneLine(change));
    if (changes.length)
      setup.warn(`These protected files already differed, and now count as they are: ${listSome(changes, 20)}.`);
  } catch (error) {
    // The user may be replacing the list just because it can no longer be compared.
    setup.warn(`The files that were protected could not be compared: ${oneLine((error as Error).message)}.`);
  }
}

/** No globs remove the gate. */
export async function configureProtect(
  globs: string[],
  setup: ConfigureContext<ProtectConfig>,
): Promise<ProtectConfig | null> {
  if (globs.length && globs.every(isException)) return excludeFiles(globs, setup);
  const config = globs.length ? [await takeDigests(globs, setup)] : null;
  if (setup.current?.length) await warnOfLosses(globs, setup.current, setup);
  return config;
}
