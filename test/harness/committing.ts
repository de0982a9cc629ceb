// The engine with a goal that commits to the current branch.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { repository, startGoal } from "./engine.ts";

interface CommittingOptions {
  files?: Record<string, string>;
  /** A shell line that the user runs after the first commit, and before the goal. */
  before?: string;
  options?: Record<string, string>;
  spec?: object;
}

export async function startCommitting({ files = { a: "1" }, before = "", options = {}, spec = {} }: CommittingOptions) {
  const project = repository(files);
  project.git("config", "user.name", "Dev");
  project.git("config", "user.email", "dev@example.com");
  execFileSync("sh", ["-ec", before], { cwd: project.cwd, stdio: "pipe" });
  const base = project.git("rev-parse", "HEAD").trim();
  const branch = { name: "main", remote: "origin" };
  const goal = await startGoal(project, options, { branch, runsHooks: true, ...spec });
  const listLines = (...args: string[]) =>
    project
      .git(...args)
      .split("\n")
      .filter(Boolean);
  return {
    ...project,
    ...goal,
    subjects: () => listLines("log", "--reverse", "--format=%s", `${base}..`),
    /** The paths that differ between the start and the last commit. */
    committed: () => listLines("diff", "--name-only", "--no-renames", base, "HEAD"),
    /** Run the command, and kill it as a time limit would once `isOver` resolves. */
    async shellUntil(command: string, isOver: Promise<unknown>) {
      const child = spawn("bash", ["-c", command], { cwd: project.cwd, detached: true, stdio: "ignore" });
      await isOver;
      process.kill(-child.pid, "SIGKILL");
      await once(child, "exit");
      return { exitCode: null, output: "Command timed out" };
    },
  };
}
