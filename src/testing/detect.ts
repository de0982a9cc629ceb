// Finding the project's test command from its files. Nothing of the project is run.
import { foldersAbove } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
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
import { expandCommand, runsProgram, type ShellStep } from "./steps.ts";

/** These replay a task from their cache, and hide the environment from it. */
const TASK_CACHE = /^(turbo|nx|lerna)$/;

/** Whether a test script with no sign of a known runner is a candidate too. */
type Candidates = "any" | "known";

function hasManifest({ manifests }: Language, folder: string, project: Project): boolean {
  return manifests.some((name) => project.hasFile(folder, name));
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

/** The commands that could be meant for one folder. They run from that folder. */
function detectInFolder(folder: string, project: Project, candidates: Candidates): string[] {
  const expand = (command: string | undefined): ShellStep[] =>
    command ? expandCommand(addFolderChange(command, folder, project), project) : [];

  const ownScript = findScriptCommand(folder, project);
  const isCached = expand(ownScript).some((step) => runsProgram(step, TASK_CACHE));
  const usesOwnScript = ownScript !== undefined && !isCached;
  const script = usesOwnScript ? ownScript : findWorkspaceCommand(project, folder);
  const scriptRunners = findRunners(expand(script), project);
  // A script may start an installed runner through a tool of its own, which cannot be read. A run will tell.
  const mayHideRunner = usesOwnScript && RUNNERS.some(({ id }) => dependsOn(project, folder, id));
  const isScriptKnown = scriptRunners.length > 0 || mayHideRunner;

  const hasScript = ownScript !== undefined || isScriptKnown;
  const directCommands = RUNNERS.filter((runner) => !scriptRunners.includes(runner))
    .filter(({ language }) => !(hasScript && language === javascript))
    .filter(({ language }) => hasManifest(language, folder, project) || !isProjectRoot(folder, project))
    .flatMap((runner) => runner.detect(folder, project) ?? []);

  if (script && isScriptKnown) return [script, ...directCommands];
  if (!usesOwnScript || candidates === "known") return directCommands;
  // The runner of another language would pass over the JavaScript tests that the unknown script is there for.
  const mayBeMeant = directCommands.length === 0 || project.listDescendants(folder).some(mayBeTestFile);
  return mayBeMeant ? [ownScript, ...directCommands] : directCommands;
}

/** The commands that could be meant, from the nearest project at or above the working directory that has any. */
export async function detectCommands(cwd: string, candidates: Candidates = "any"): Promise<string[]> {
  const project = await Project.open(cwd);
  if (!project) return [];
  const roots = [project.cwd, ...foldersAbove(project.cwd)].filter((folder) => isProjectRoot(folder, project));
  for (const folder of roots.length ? roots : [project.cwd]) {
    const commands = detectInFolder(folder, project, candidates);
    // A test script ends the search even if it cannot be read, because a project further up is not the one meant.
    if (commands.length || readPackageJson(project, folder)?.scripts?.test)
      return commands.map((command) => addFolderChange(command, folder, project));
  }
  return [];
}
