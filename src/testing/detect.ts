// Finding the project's test command from its files. Nothing of the project is run.
import { foldersAbove, isAtOrBelow, parentFolder } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { SAMPLE_FOLDER } from "./left-out.ts";
import { makeRelative, Project } from "./project.ts";
import { javascript, mayBeTestFile } from "./runners/javascript/language.ts";
import {
  dependsOn,
  findPackageManager,
  findWorkspaceCommand,
  readPackageJson,
} from "./runners/javascript/package-json.ts";
import type { Language } from "./runners/language.ts";
import { findRunners, LANGUAGES, RUNNERS } from "./runners/list.ts";
import { expandCommand, joinCommands } from "./steps.ts";

/** The scripts that stand for the tests where there is no `test`. Others may need a browser, a server or a person. */
const OTHER_TEST_SCRIPTS = ["test:unit", "test-unit", "unit", "test:run", "test:ci"];
/** A script that waits for a person is never meant. */
const ANY_TEST_SCRIPT = /^test[:-](?!.*(watch|debug|dev|ui|update))[\w:-]+$/;
/** A project in such a folder is no part of the one that is being worked on. */
const SIDE_FOLDER = /(^|\/)(docs?|examples?|samples?|demos?|bench(marks?)?|e2e)\//;

/** Whether a test script with no sign of a known runner is a candidate too. */
type Candidates = "any" | "known";

function hasManifest({ manifests }: Language, folder: string, project: Project): boolean {
  return manifests.some((name) => project.hasFile(folder, name));
}

/** A folder of tests may have a manifest of its own, such as a conftest.py or a requirements.txt. */
function hasOwnManifest(language: Language, folder: string, project: Project): boolean {
  return hasManifest(language, folder, project) && !/(^|\/)(tests?|__tests__)$/.test(folder);
}

function isProjectRoot(folder: string, project: Project): boolean {
  return LANGUAGES.some((language) => hasManifest(language, folder, project));
}

/** A command for `folder`, as it must be typed in the working directory. */
function addFolderChange(command: string, folder: string, project: Project): string {
  const way = makeRelative(project.cwd, folder);
  return way ? `cd ${shellQuote(way)} && ${command}` : command;
}

/** The command that runs the test script of the folder's package.json, unless that is npm's placeholder. */
function findScriptCommand(folder: string, project: Project): string | undefined {
  const script = readPackageJson(project, folder)?.scripts?.test;
  if (typeof script !== "string" || script.includes("no test specified")) return undefined;
  return findPackageManager(project, folder).test;
}

/** A project's only test script is its test command, whatever its name, since the runner may need that script's flags. */
function findOtherTestScript(folder: string, project: Project): string | undefined {
  const scripts = readPackageJson(project, folder)?.scripts ?? {};
  const { run } = findPackageManager(project, folder);
  const listCommands = (names: string[]): string[] =>
    names
      .filter((name) => typeof scripts[name] === "string")
      .map((name) => `${run} ${name}`)
      .filter((command) => findRunners(expandCommand(command, project, folder), project).length > 0);
  const [usual] = listCommands(OTHER_TEST_SCRIPTS);
  const others = listCommands(Object.keys(scripts).filter((name) => ANY_TEST_SCRIPT.test(name)));
  return usual ?? (others.length === 1 ? others[0] : undefined);
}

/** The commands that could be meant for one folder. They run from that folder. */
function detectInFolder(folder: string, project: Project, candidates: Candidates): string[] {
  const ownScript = findScriptCommand(folder, project);
  const script = ownScript ?? findOtherTestScript(folder, project) ?? findWorkspaceCommand(project, folder);
  const scriptRunners = script ? findRunners(expandCommand(script, project, folder), project) : [];
  // A script may start an installed runner through a tool of its own, which cannot be read. A run will tell.
  const mayHideRunner = ownScript !== undefined && RUNNERS.some(({ id }) => dependsOn(project, folder, id));
  const isScriptKnown = scriptRunners.length > 0 || mayHideRunner;

  const hasScript = ownScript !== undefined || isScriptKnown;
  const directCommands = RUNNERS.filter(({ language }) => !scriptRunners.some((runner) => runner.language === language))
    .filter(({ language }) => !(hasScript && language === javascript))
    .filter(({ language }) => hasManifest(language, folder, project) || !isProjectRoot(folder, project))
    .flatMap((runner) => runner.detect(folder, project) ?? []);

  if (script && isScriptKnown) return [script, ...directCommands];
  if (ownScript === undefined || candidates === "known") return directCommands;
  // The runner of another language would pass over the JavaScript tests that the unknown script is there for.
  const mayBeMeant = directCommands.length === 0 || project.listDescendants(folder).some(mayBeTestFile);
  return mayBeMeant ? [ownScript, ...directCommands] : directCommands;
}

/** The outermost projects below the working directory that need a command of their own. */
function listProjectsBelow(project: Project): string[] {
  const languages = RUNNERS.filter(({ reachesNestedProjects }) => !reachesNestedProjects).map(
    ({ language }) => language,
  );
  const folders = [...new Set(project.listDescendants(project.cwd).map(parentFolder))];
  const roots = folders.filter(
    (folder) => folder !== project.cwd && languages.some((language) => hasOwnManifest(language, folder, project)),
  );
  return roots.filter((root) => !foldersAbove(root).some((above) => roots.includes(above))).sort();
}

/** Where nothing at or above the working directory has a command, each project below it is run from its own folder. */
function detectBelow(project: Project): string[] {
  const roots = listProjectsBelow(project);
  const looseFiles = [...project.files].filter((path) => !roots.some((root) => isAtOrBelow(root, path)));
  const hasRootAbove = listProjectsAbove(project).length > 0;
  const choices = [hasRootAbove ? [] : detectInFolder(project.cwd, project.withFiles(looseFiles), "known")];
  for (const root of roots) {
    const way = `${makeRelative(project.cwd, root)}/`;
    if (SAMPLE_FOLDER.test(way) || SIDE_FOLDER.test(way)) continue;
    choices.push(detectInFolder(root, project, "known").map((command) => addFolderChange(command, root, project)));
  }
  if (choices.some((commands) => commands.length > 1)) return choices.flat();
  const joined = joinCommands(choices.flat());
  return joined ? [joined] : [];
}

function listProjectsAbove(project: Project): string[] {
  return [project.cwd, ...foldersAbove(project.cwd)].filter((folder) => isProjectRoot(folder, project));
}

/** The commands that could be meant: those of the nearest project at or above `cwd` that has any, or else below it. */
function detectInProject(project: Project, candidates: Candidates): string[] {
  for (const folder of listProjectsAbove(project)) {
    const commands = detectInFolder(folder, project, candidates);
    // A test script ends the search even if it cannot be read, because a project further up is not the one meant.
    if (commands.length || findScriptCommand(folder, project))
      return commands.map((command) => addFolderChange(command, folder, project));
  }
  return detectBelow(project);
}

export async function detectCommands(cwd: string, candidates: Candidates = "any"): Promise<string[]> {
  const project = await Project.open(cwd);
  return project ? detectInProject(project, candidates) : [];
}

/** The projects below `cwd` that the detected command enters, as paths from `cwd`. Each needs its own install. */
export async function listTestedProjects(cwd: string): Promise<string[]> {
  const project = await Project.open(cwd);
  if (!project) return [];
  const commands = detectInProject(project, "any");
  return listProjectsBelow(project)
    .filter((root) => commands.some((command) => command.includes(addFolderChange("", root, project))))
    .map((root) => makeRelative(project.cwd, root));
}
