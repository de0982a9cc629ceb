// What a command would run, read from the files alone: its own parts, and those of the scripts that it calls.
import { posix } from "node:path";
import picomatch from "picomatch";
import { foldersAbove, inFolder, isAtOrBelow, parentFolder } from "../util/paths.ts";
import { splitCommands } from "../util/shell-words.ts";
import { manifestIn } from "./package-json.ts";
import type { Project } from "./project.ts";

/** One simple command. */
export interface ShellStep {
  words: string[];
  folder: string;
  /** It does nothing but run a script: of a package.json, a Makefile or `sh -c`. */
  callsScripts: boolean;
}

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|turbo|lerna|nx|--run)$/;
const EVERY_PACKAGE = /^(-r|-w|-ws|-F|-C|--recursive|--workspaces?|--filter|--prefix|workspaces?|turbo|lerna|nx)(=|$)/;
const INTERPRETER = /^((ba|da|z)?sh|node|tsx|ts-node|babel-node|python[\d.]*|perl|ruby)$/;

/** The options whose value is a file that is loaded before the tests. */
export const LOADING_OPTION =
  /^(-[rc]|--(require|import|loader|experimental-loader|config|file|env-file(-if-exists)?|setupFiles\w*|globalSetup|test-global-setup|test-reporter))$/;

export const runsProgram = ({ words }: ShellStep, program: RegExp): boolean =>
  words.some((word) => program.test(posix.basename(word)));

/** The recipes of these targets and of what they depend on. With no target named, make takes the first. */
function recipesOf(makefile: string, words: string[]): string {
  const joined = makefile.replaceAll("\\\n", " ");
  const variables = new Map(
    [...joined.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*(.*)/gm)].map(([, name, value]) => [name, value]),
  );
  const text = joined.replace(/\$[({](\w+)[)}]/g, (_, name) =>
    name === "MAKE" ? "make" : (variables.get(name) ?? ""),
  );
  const rules = [...text.matchAll(/^(\w[^:=\n]*):(?!=)(.*)((?:\n+\t.*)*)/gm)].map(
    ([, targets = "", needs = "", recipe = ""]) => ({ targets: targets.trim().split(/\s+/), needs, recipe }),
  );
  const making = (names: string[]) => rules.filter(({ targets }) => targets.some((target) => names.includes(target)));
  const wanted = new Set(making(words).length ? making(words) : rules.slice(0, 1));
  // The loop also reaches what it adds.
  for (const { needs } of wanted) for (const rule of making(needs.split(/\s+/))) wanted.add(rule);
  return [...wanted].map(({ recipe }) => recipe.replace(/^\t[@+-]*/gm, "")).join("\n");
}

/** The file of the project that a step executes, such as `scripts/test.sh`. */
export function scriptFileOf({ words, folder }: ShellStep, project: Project): string | undefined {
  const program = words.find((word) => !/^\w+=/.test(word)) ?? "";
  const interpreter = words.findIndex((word) => INTERPRETER.test(posix.basename(word)));
  const takesScript = interpreter >= 0 && !words.some((word) => /^(-m|--test|--check)$/.test(word));
  const isOperand = (word: string, index: number): boolean =>
    index > interpreter && !word.startsWith("-") && !LOADING_OPTION.test(words[index - 1] ?? "");
  return [program.includes("/") ? program : undefined, takesScript ? words.find(isOperand) : undefined]
    .flatMap((word) => (word ? [word, `${word}.js`, `${word}/index.js`] : []))
    .map((word) => inFolder(folder, word))
    .find((path) => project.files.has(path));
}

export function stepsOf(command: string, project: Project): ShellStep[] {
  const steps: ShellStep[] = [];
  const followed = new Set<string>();

  function followOnce(key: string, script: string | undefined, folder: string): void {
    if (typeof script !== "string" || followed.has(key)) return;
    followed.add(key);
    follow(script, folder);
  }

  /** Any word that names a script is taken to run it, which spares knowing the syntax of each script runner. */
  function followScripts(words: string[], folder: string): boolean {
    const names = words
      .flatMap((word) => word.split(" "))
      .map((word) => word.replace(/^(npm|pnpm|yarn):/, "").replace(/^t$/, "test"));
    const isNamed = picomatch(names.filter((name) => /^\w/.test(name)));
    const own = [folder, ...foldersAbove(folder)].find((place) => manifestIn(project, place)) ?? folder;
    const below = words.some((word) => EVERY_PACKAGE.test(word)) ? project.named("package.json").map(parentFolder) : [];
    let found = false;
    for (const place of new Set([own, ...below.filter((place) => isAtOrBelow(own, place))])) {
      const scripts = manifestIn(project, place)?.scripts ?? {};
      for (const name of Object.keys(scripts).filter((name) => isNamed(name))) {
        found = true;
        for (const each of [`pre${name}`, name, `post${name}`]) followOnce(`${place}\0${each}`, scripts[each], place);
      }
    }
    return found;
  }

  /** Each line of a recipe has its own shell, so a `cd` ends with it. */
  function followRecipes(words: string[], folder: string): boolean {
    const makefile = MAKEFILES.map((name) => project.read(inFolder(folder, name))).find(Boolean) ?? "";
    const lines = recipesOf(makefile, words).split("\n").filter(Boolean);
    for (const line of lines) followOnce(`${folder}\0make\0${line}`, line, folder);
    return lines.length > 0;
  }

  function follow(script: string, start: string): void {
    let folder = start;
    for (const words of splitCommands(script)) {
      if (words[0] === "cd") {
        if (!words[1]?.includes("$")) folder = inFolder(folder, words[1] ?? ".");
        continue;
      }
      const step: ShellStep = { words, folder, callsScripts: false };
      steps.push(step);
      step.callsScripts = runsProgram(step, SCRIPT_RUNNER) && followScripts(words, folder);
      if (runsProgram(step, /^make$/)) step.callsScripts = followRecipes(words, folder);
      if (runsProgram(step, /^(ba|da|z)?sh$/) && words.includes("-c")) {
        step.callsScripts = true;
        follow(words[words.indexOf("-c") + 1] ?? "", folder);
      }
      const file = scriptFileOf(step, project);
      if (file?.endsWith(".sh")) followOnce(file, project.read(file), folder);
    }
  }

  follow(command, project.cwd);
  return steps;
}
