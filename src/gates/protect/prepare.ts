// From the globs that the user typed to the digests that the goal keeps.

import { count, oneLine, someOf } from "../../text/format.ts";
import { digestFiles } from "../../workspace/digests.ts";
import { fieldsOf, repositoryAt, runGit } from "../../workspace/git.ts";
import { compileGlob, selectionOf } from "../../workspace/globs.ts";
import { freezeIgnoreRules } from "../../workspace/ignore-rules.ts";
import { isException } from "../../workspace/paths.ts";
import type { Setup } from "../gate.ts";
import { differences, matchingFiles } from "./compare.ts";
import { fileCount, globsOf, keepDigests, type ProtectedSet, type ProtectTerms, withExceptions } from "./terms.ts";

const quoted = (globs: string[]): string => globs.map((glob) => `"${oneLine(glob)}"`).join(", ");

/** In a .gitignore, "*.snap" holds at any depth. Here it does not, so say when that makes a difference. */
async function depthHint(cwd: string, typed: string): Promise<string | undefined> {
  const [mark, glob] = isException(typed) ? ["!", typed.slice(1)] : ["", typed];
  if (glob.includes("/") || !glob.includes("*") || !(await repositoryAt(cwd))) return undefined;
  const [here, anywhere] = [compileGlob(cwd, glob), compileGlob(cwd, `**/${glob}`)];
  const files = fieldsOf(await runGit(cwd, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
  const missed = files.find((file) => anywhere.covers(file) && !here.covers(file));
  return (
    missed &&
    `${quoted([typed])} does not reach ${oneLine(missed)}. For every folder, use ${quoted([`${mark}**/${glob}`])}`
  );
}

async function takeDigests(globs: string[], setup: Setup<ProtectTerms>): Promise<ProtectedSet> {
  const { cwd } = setup;
  const { bases, wants } = selectionOf(cwd, globs);
  const enters = (folder: string): boolean => wants(folder, true);
  const ignores = await freezeIgnoreRules(cwd, { paths: bases, followLinks: true, enters });
  const files = await matchingFiles({ globs, ignores, coversFolders: true }, setup);
  for (const glob of globs) {
    const hint = await depthHint(cwd, glob);
    if (!isException(glob) && !files.some(compileGlob(cwd, glob).covers))
      throw new Error(`${quoted([glob])} matches no file (what git ignores does not count)${hint ? `. ${hint}` : ""}`);
    if (hint) setup.warn(`${hint}.`);
  }
  const found = await digestFiles(cwd, files);
  // A broken link has no contents, but it was there.
  const digests = Object.fromEntries(files.map((path) => [path, found.get(path) ?? ""]));
  return { globs, digests, ignores, coversFolders: true };
}

/** Exceptions alone free their files, and every other file keeps its digest. */
function free(exceptions: string[], { cwd, current, warn }: Setup<ProtectTerms>): ProtectTerms {
  if (!current?.length)
    throw new Error(`${quoted(exceptions.slice(0, 1))} only makes an exception, so it matches no file`);
  const { isExcepted } = selectionOf(cwd, exceptions);
  const terms = withExceptions(current, exceptions).map((set) => keepDigests(set, (path) => !isExcepted(path)));
  if (fileCount(terms) === fileCount(current))
    warn(`${quoted(exceptions)} frees none of the ${count(fileCount(terms), "file")} that the goal has digests for.`);
  return terms;
}

async function warnOfLosses(globs: string[], current: ProtectTerms, setup: Setup<ProtectTerms>): Promise<void> {
  const dropped = globsOf(current).filter((glob) => !globs.includes(glob));
  if (dropped.length) setup.warn(`The list of protected files is replaced, which drops ${quoted(dropped)}.`);
  try {
    const changes = (await differences(current, setup)).map((change) => oneLine(change));
    if (changes.length)
      setup.warn(`These protected files already differed, and now count as they are: ${someOf(changes, 20)}.`);
  } catch (error) {
    // The user may be replacing the list just because it can no longer be compared.
    setup.warn(`The files that were protected could not be compared: ${oneLine((error as Error).message)}.`);
  }
}

/** No globs remove the gate. */
export async function termsFor(globs: string[], setup: Setup<ProtectTerms>): Promise<ProtectTerms | null> {
  if (globs.length && globs.every(isException)) return free(globs, setup);
  const terms = globs.length ? [await takeDigests(globs, setup)] : null;
  if (setup.current?.length) await warnOfLosses(globs, setup.current, setup);
  return terms;
}
