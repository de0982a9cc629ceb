// What a command would run, read from the files alone: its own parts, and those of the scripts that it calls.
import { posix } from "node:path";
import picomatch from "picomatch";
import { foldersAbove, isAtOrBelow, joinPaths, parentFolder } from "../util/paths.ts";
import { splitCommands } from "../util/shell-words.ts";
import { JAVASCRIPT_MANAGERS } from "./package-managers.ts";
import type { Project } from "./project.ts";
import { readDenoTask } from "./runners/deno/config.ts";
import { readPackageJson } from "./runners/javascript/package-json.ts";

/** One simple command. */
export interface ShellStep {
  words: string[];
  /** The folder of the project that it runs in. */
  folder: string;
  /** It does nothing but run a script: of a package.json, a Makefile or `sh -c`. */
  callsScripts: boolean;
}

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

/** The options whose value is a file that is loaded before the tests. */
export const LOADING_OPTION =
  /^(-[rc]|--(require|import|loader|experimental-loader|config|file|env-file(-if-exists)?|setupFiles\w*|globalSetup|test-global-setup|test-reporter))$/;

const MANAGER_NAMES = JAVASCRIPT_MANAGERS.map(({ name }) => name).join("|");
/** The programs that run scripts of a package.json. `--run` is Node's own option for that. */
const SCRIPT_RUNNER = new RegExp(`^(${MANAGER_NAMES}|run-[sp]|npm-run-all2?|concurrently|turbo|lerna|nx|--run)$`);
/** `concurrently` names a script as in "npm:lint". */
const MANAGER_PREFIX = new RegExp(`^(${MANAGER_NAMES}):`);
/** The words that make a script runner reach into the packages of a workspace. */
const WORKSPACE_WORD = /^(-r|-w|-ws|-F|-C|--recursive|--workspaces?|--filter|--prefix|workspaces?|turbo|lerna|nx)(=|$)/;
const SHELL = /^(ba|da|z)?sh$/;
const INTERPRETER = /^((ba|da|z)?sh|node|tsx|ts-node|babel-node|python[\d.]*|perl|ruby)$/;

/** Any word counts, because a program may be started through another, as in `npx jest`. */
export function runsProgram({ words }: ShellStep, program: RegExp): boolean {
  return words.some((word) => program.test(posix.basename(word)));
}

/** Whether the program is started with this subcommand, so that `bun test` counts and `bun run test` does not. */
export function runsSubcommand({ words }: ShellStep, program: string, subcommand: string): boolean {
  const operands = words.filter((word) => !word.startsWith("-"));
  return operands.some((word, index) => posix.basename(word) === program && operands[index + 1] === subcommand);
}

/** One command that runs each of these in a shell of its own, and fails at the end if any of them did. */
export function joinCommands(commands: string[]): string | undefined {
  if (commands.length < 2) return commands[0];
  return `(code=0; ${commands.map((command) => `(${command}) || code=1; `).join("")}exit $code)`;
}

/** The word after an interpreter that names its script, as in `node --require a.js b.js`. */
function findScriptArgument(words: string[]): string | undefined {
  const interpreter = words.findIndex((word) => INTERPRETER.test(posix.basename(word)));
  const runsNoScript = words.some((word) => /^(-m|--test|--check)$/.test(word));
  if (interpreter < 0 || runsNoScript) return undefined;
  return words.find(
    (word, index) => index > interpreter && !word.startsWith("-") && !LOADING_OPTION.test(words[index - 1] ?? ""),
  );
}

/** The file of the project that a step executes, such as `scripts/test.sh`. */
export function findScriptFile({ words, folder }: ShellStep, project: Project): string | undefined {
  const program = words.find((word) => !/^\w+=/.test(word));
  const programPath = program?.includes("/") ? program : undefined;
  return [programPath, findScriptArgument(words)]
    .flatMap((word) => (word ? [word, `${word}.js`, `${word}/index.js`] : []))
    .map((word) => joinPaths(folder, word))
    .find((path) => project.files.has(path));
}

interface MakeRule {
  targets: string[];
  prerequisites: string[];
  recipe: string;
}

function parseMakefile(makefile: string): MakeRule[] {
  const joined = makefile.replaceAll("\\\n", " ");
  const variables = new Map<string | undefined, string | undefined>();
  for (const [, name, value] of joined.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*(.*)/gm)) variables.set(name, value);
  variables.set("MAKE", "make");
  const expanded = joined.replace(/\$[({](\w+)[)}]/g, (_, name) => variables.get(name) ?? "");
  const rules = expanded.matchAll(/^(\w[^:=\n]*):(?!=)(.*)((?:\n+\t.*)*)/gm);
  return [...rules].map(([, targets = "", prerequisites = "", recipe = ""]) => ({
    targets: targets.trim().split(/\s+/),
    prerequisites: prerequisites.split(/\s+/),
    recipe: recipe.replace(/^\t[@+-]*/gm, ""),
  }));
}

/** The recipes of the targets among `words`, and of their prerequisites. With no target, make takes the first rule. */
function listRecipeLines(makefile: string, words: string[]): string[] {
  const rules = parseMakefile(makefile);
  const findRules = (names: string[]): MakeRule[] =>
    rules.filter(({ targets }) => targets.some((target) => names.includes(target)));
  const named = findRules(words);
  const wanted = new Set(named.length ? named : rules.slice(0, 1));
  // A loop over a Set also visits what is added to it.
  for (const { prerequisites } of wanted) {
    for (const rule of findRules(prerequisites)) wanted.add(rule);
  }
  return [...wanted].flatMap(({ recipe }) => recipe.split("\n")).filter(Boolean);
}

/** The folders whose package.json a script runner in `folder` may take scripts from. */
function listScriptPackages(words: string[], folder: string, project: Project): Set<string> {
  const nearest = [folder, ...foldersAbove(folder)].find((place) => readPackageJson(project, place)) ?? folder;
  if (!words.some((word) => WORKSPACE_WORD.test(word))) return new Set([nearest]);
  const packages = project.findByName("package.json").map(parentFolder);
  return new Set([nearest, ...packages.filter((place) => isAtOrBelow(nearest, place))]);
}

/** Every step of the command, in order. A step that calls scripts is followed by the steps of those scripts. */
export function expandCommand(command: string, project: Project, cwd = project.cwd): ShellStep[] {
  const steps: ShellStep[] = [];
  const followed = new Set<string>();

  /** `key` identifies the script, so that scripts which call each other are not followed for ever. */
  function followOnce(key: string, script: string | undefined, folder: string): void {
    if (typeof script !== "string" || followed.has(key)) return;
    followed.add(key);
    follow(script, folder);
  }

  /** Any word that names a script is taken to run it, which spares knowing the syntax of each script runner. */
  function followPackageScripts(words: string[], folder: string): boolean {
    const names = words
      .flatMap((word) => word.split(/[ ,]|^--targets?=/))
      .map((word) => word.replace(MANAGER_PREFIX, "").replace(/^t$/, "test"));
    const isNamed = picomatch(names.filter((name) => /^\w/.test(name)));
    let hasFound = false;
    for (const place of listScriptPackages(words, folder, project)) {
      const scripts = readPackageJson(project, place)?.scripts ?? {};
      for (const name of Object.keys(scripts).filter((name) => isNamed(name))) {
        hasFound = true;
        for (const each of [`pre${name}`, name, `post${name}`]) followOnce(`${place}\0${each}`, scripts[each], place);
      }
    }
    return hasFound;
  }

  /** Each line of a recipe has its own shell, so a `cd` ends with its line. */
  function followRecipes(words: string[], folder: string): boolean {
    const makefile = MAKEFILES.map((name) => project.read(joinPaths(folder, name))).find(Boolean) ?? "";
    const lines = listRecipeLines(makefile, words);
    for (const line of lines) followOnce(`${folder}\0make\0${line}`, line, folder);
    return lines.length > 0;
  }

  function follow(script: string, startFolder: string): void {
    let folder = startFolder;
    for (const words of splitCommands(script)) {
      if (words[0] === "cd") {
        const target = words[1] ?? ".";
        // The words do not show where a subshell ends, so a folder that is not here is looked for at the start.
        const candidates = [folder, startFolder].map((place) => joinPaths(place, target));
        const existing = candidates.find((place) => project.readFolder(place).length > 0);
        if (!target.includes("$")) folder = existing ?? joinPaths(folder, target);
        continue;
      }
      const step: ShellStep = { words, folder, callsScripts: false };
      steps.push(step);
      const runsScripts = runsProgram(step, SCRIPT_RUNNER) && !runsSubcommand(step, "bun", "test");
      if (runsScripts) step.callsScripts = followPackageScripts(words, folder);
      if (runsSubcommand(step, "deno", "task")) {
        const name = words[words.indexOf("task") + 1] ?? "";
        step.callsScripts = true;
        followOnce(`${folder}\0deno\0${name}`, readDenoTask(name, folder, project), folder);
      }
      if (runsProgram(step, /^make$/)) step.callsScripts = followRecipes(words, folder);
      if (runsProgram(step, SHELL) && words.includes("-c")) {
        step.callsScripts = true;
        follow(words[words.indexOf("-c") + 1] ?? "", folder);
      }
      const file = findScriptFile(step, project);
      if (file?.endsWith(".sh")) followOnce(file, project.read(file), folder);
    }
  }

  follow(command, cwd);
  return steps;
}
