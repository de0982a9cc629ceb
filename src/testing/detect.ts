// Finding the project's test command from its files. Nothing of the project is run.
import { posix } from "node:path";
import { foldersAbove, inFolder, isAtOrBelow } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import { dependsOn, managerOf, manifestIn, workspaceCommand } from "./package-json.ts";
import { Project } from "./project.ts";
import { mayBeTest } from "./runners/javascript.ts";
import { RUNNERS } from "./runners/list.ts";
import { runsProgram, type ShellStep, stepsOf } from "./steps.ts";

/** These replay a task from their cache, and hide the environment from it. */
const CACHING = /^(turbo|nx|lerna)$/;

export const runnerNames = RUNNERS.map(({ name }) => name);

export const runsKnownRunner = (steps: ShellStep[], project: Project): boolean =>
  steps.some((step) => RUNNERS.some((runner) => runner.isRunBy(step, project)));

function commandsIn(folder: string, project: Project, which: "any" | "known"): string[] {
  const way = posix.relative(`/${project.cwd}`, `/${folder}`);
  const fromCwd = (command: string): string => (way ? `cd ${shellQuote(way)} && ${command}` : command);
  const stepsIn = (command: string | undefined): ShellStep[] => (command ? stepsOf(fromCwd(command), project) : []);

  const script = manifestIn(project, folder)?.scripts?.test;
  const own =
    typeof script === "string" && !script.includes("no test specified") ? managerOf(project, folder).test : undefined;
  const isCached = stepsIn(own).some((step) => runsProgram(step, CACHING));
  // A script may start a runner in ways that cannot be read, as through a tool of its own. A run will tell.
  const mayHideRunner = RUNNERS.some(({ id }) => dependsOn(project, folder, id));
  const scripted = (own && !isCached ? [own] : [workspaceCommand(project, folder) ?? []].flat()).filter(
    (command) => runsKnownRunner(stepsIn(command), project) || (mayHideRunner && command === own),
  );

  const isUnscripted = !own && scripted.length === 0;
  const direct = RUNNERS.filter((runner) => isUnscripted || !runner.manifests.includes("package.json"))
    .filter((runner) => !stepsIn(scripted[0]).some((step) => runner.isRunBy(step, project)))
    .filter((runner) => hasManifest(runner.manifests, folder, project) || !isProject(folder, project))
    .flatMap((runner) => runner.commandIn(folder, project) ?? []);
  const known = [...scripted, ...direct];
  // Another language's runner would pass over the tests that such a script is there for.
  const isMeant = (): boolean => !known.length || (!scripted.length && hasScriptedTests(folder, project));
  return (own && !isCached && which === "any" && isMeant() ? [own, ...known] : known).map(fromCwd);
}

const hasScriptedTests = (folder: string, project: Project): boolean =>
  [...project.files].some((path) => isAtOrBelow(folder, path) && mayBeTest(path));

const hasManifest = (names: string[], folder: string, project: Project): boolean =>
  names.some((name) => project.files.has(inFolder(folder, name)));

const isProject = (folder: string, project: Project): boolean =>
  RUNNERS.some(({ manifests }) => hasManifest(manifests, folder, project));

/**
 * The commands that could be meant, from the nearest project at or above the working directory that has any. A test
 * script with no sign of a known runner is among them unless only `known` ones are asked for.
 */
export async function detectCommands(cwd: string, which: "any" | "known" = "any"): Promise<string[]> {
  const project = await Project.at(cwd);
  if (!project) return [];
  const projects = [project.cwd, ...foldersAbove(project.cwd)].filter((folder) => isProject(folder, project));
  for (const folder of projects.length ? projects : [project.cwd]) {
    const commands = commandsIn(folder, project, which);
    // A test script that cannot be read is still the one that is meant.
    if (commands.length || manifestIn(project, folder)?.scripts?.test) return commands;
  }
  return [];
}
