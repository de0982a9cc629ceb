// A temporary project whose tests are run by a real shell and real runners.
import { spawn, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { Project } from "../../src/testing/project.ts";
import { formatName, listEntries, type TestResults, type TestRun } from "../../src/testing/results.ts";
import { runTests, type TestCommand, type TestRunOptions } from "../../src/testing/run-tests.ts";
import { tempProject } from "../gates/temp-project.ts";

const RUNNERS = join(import.meta.dirname, "../runners/node_modules");
/** Puts pnpm 12 and Yarn 4 first. */
export const NEWER = `PATH='${join(import.meta.dirname, "../runners/newer/node_modules/.bin")}':$PATH;`;
const { NODE_TEST_CONTEXT: _, ...inherited } = process.env;
const env = { ...inherited, PATH: [dirname(process.execPath), join(RUNNERS, ".bin"), inherited.PATH].join(delimiter) };

export const works = (command: string): boolean => spawnSync("bash", ["-c", command], { env }).status === 0;

/** Options for a test that needs a program which this machine may lack. CI must have them all. */
export const needs = (command: string) => ({
  skip: !process.env.CI && !works(command) && `\`${command}\` does not run here`,
});

export function suiteOf(files: Record<string, string>) {
  const folder = tempProject({ ".gitignore": "node_modules\ntarget\n", ...files });
  const project = new Project(folder.cwd, folder.cwd, Object.keys(files));
  if (!Object.keys(files).some((path) => path.startsWith("packages/")))
    symlinkSync(RUNNERS, folder.path("node_modules"));
  /** `prefix` is run before the command, as a shell that the user has set up does. */
  function run(
    command: string,
    { prefix = "", ...rest }: Partial<TestCommand> & TestRunOptions & { prefix?: string } = {},
  ): Promise<TestRun> {
    const shell = (line: string) =>
      new Promise((resolve) => {
        const child = spawn("bash", ["-c", `${prefix}\n${line}`], { cwd: folder.cwd, env, stdio: "ignore" });
        child.on("close", (exitCode) => resolve({ exitCode, output: "" }));
      });
    return runTests({ command, ...rest }, project, { cwd: folder.cwd, signal: undefined, shell });
  }
  return { ...folder, project, run };
}

export const summary = (results: TestResults): string[] =>
  listEntries(results)
    .map((entry) => `${entry.status} ${formatName(entry)}`)
    .sort();

export const manifest = (test: string, rest = {}): string =>
  JSON.stringify({ name: "sample", version: "1.0.0", scripts: { test }, ...rest });

export const PASSES = 'require("node:test")("a", () => {});';

export const FAILS = 'require("node:test")("a", () => { throw 1; });';
