// Clues to what a word is: a program, a path, or a part of an English sentence.
import { readdirSync, type Stats, statSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { resolveUserPath } from "../../util/paths.ts";

function matchWords(words: string): (word: string | undefined) => boolean {
  const known = new Set(words.split(" "));
  return (word) => word !== undefined && known.has(word.replace(/(?<=\w)[.,;:!?]$/, ""));
}

/** A noun follows these, so an option after one is being talked about. */
export const introducesNoun = matchWords("a an the its our my their every each no new of for to about");
/** These go on with a sentence whose subject came just before. */
export const isPredicate = matchWords(
  "is are must should can has have does work works pass passes passing succeed fail fails",
);
export const isPronoun = matchWords("it them this that these those everything");
/** These start a new clause, so the words before them were whole. */
export const isConnective = matchWords("and but then so also please without while until unless");
const isPreposition = matchWords("in on at by with from into");

/** Commands have none of these words, and few sentences lack them all. */
export const isGrammar = (word: string | undefined): boolean =>
  [introducesNoun, isPredicate, isPronoun, isConnective, isPreposition].some((isOne) => isOne(word));

export const startsSentence = (word: string): boolean => /^(\p{Lu}\p{Ll}*[,:]?|\p{Lo}.*|\/skill:.*)$/u.test(word);

const isLauncher = matchWords(
  "sh bash zsh dash node deno bun python ruby perl php java npm npx pnpm yarn bunx uv uvx poetry bundle cargo go dotnet mvn docker git env time timeout sudo cd",
);
const isCheckTool = matchWords(
  "make just gradle rake tox pytest jest vitest mocha tsc eslint prettier biome black isort ruff mypy rustfmt true false",
);

/** Without arguments such a program checks nothing, and a shell even exits 0. */
export const needsArguments = (program: string): boolean =>
  /^\w+=\S*$/.test(program) || (!/\s/.test(program) && isLauncher(basename(program).replace(/[\d.]+$/, "")));

/** These are known by name, because the session's shell may have another PATH, or be on another machine. */
export const isWellKnownProgram = (word: string): boolean => needsArguments(word) || isCheckTool(word);

export const isTaskName = (word: string): boolean =>
  /^(tests?|check|lint|build|run|ci|all|verify|typecheck|bench)([:_-]\S+)?$/.test(word);

function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export function isInstalled(word: string, cwd: string): boolean {
  const folders = [join(cwd, "node_modules/.bin"), ...(process.env.PATH ?? "").split(delimiter)];
  return /^[a-z][\w.+-]*$/.test(word) && folders.some((folder) => tryStat(join(folder, word))?.isFile());
}

/** Whether the word is a path that one would run, and not one to hand to a program. */
export function isScript(word: string, cwd: string): boolean {
  if (/\*/.test(word)) return false;
  if (/\.(sh|bash|bat|cmd|ps1)$/.test(word)) return true;
  const found = word.includes("/") ? tryStat(resolveUserPath(cwd, word)) : undefined;
  return found?.isFile() === true && (found.mode & 0o111) !== 0;
}

/** The letter case must match, or on macOS the "Build" that starts a sentence would be the folder `build`. */
export function exists(word: string, cwd: string): boolean {
  const path = resolveUserPath(cwd, word);
  try {
    return word !== "" && readdirSync(dirname(path)).includes(basename(path));
  } catch {
    return false;
  }
}

/** A slash, a star or an extension makes a path, except in "I/O", "Node.js", "**bold**" and "/skill:name". */
export const isPath = (word: string, cwd: string): boolean =>
  exists(word, cwd) ||
  /^(?![A-Z]+\/[A-Z]+$|[A-Z][a-z]+\.js$|\/[\w-]+(:|$)|\*+\w)(?=\S+$).*([/*]|\.[a-z]\w*$)/.test(word);

/** An option of a program, a shell operator, a variable or an assignment. */
export const isShellSyntax = (word: string): boolean => /^(--?\w|&&$|\|\|?$|;$|\d?>|<$|\$[A-Z{(]|\w+=)/.test(word);

/** Whether a text of one or more words reads as a command. */
export function isCommand(text: string, cwd: string): boolean {
  const [program = "", ...rest] = text.trim().split(/\s+/);
  if (rest.some(isShellSyntax)) return true;
  return !rest.some(isGrammar) && (isWellKnownProgram(program) || isScript(program, cwd) || isInstalled(program, cwd));
}
