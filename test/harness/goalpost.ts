// The goalpost command, run from this checkout in a lab's project.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Lab, type Outcome, REPO } from "./lab.ts";

export const BIN = join(REPO, "src/cli/goalpost.js");

/** The machine's own Node, which in CI is Node 20, and not the one that npm puts first for pi. */
export const MACHINE_NODE =
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "node"))
    .find((path) => !path.includes("node_modules") && existsSync(path)) ?? process.execPath;

let node = process.execPath;

/** Run the command on the machine's own Node from now on. That takes half as long again, so only test/matrix does it. */
export function useMachineNode(): void {
  node = MACHINE_NODE;
}

export function startGoalpost(
  lab: Pick<Lab, "env" | "project">,
  args: string[],
  cwd = lab.project,
): ChildProcess & { outcome: Promise<Outcome> } {
  const child = spawn(node, [BIN, ...args], { cwd, env: lab.env, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (chunk) => {
      output[name] += chunk;
    });
  return Object.assign(child, { outcome: once(child, "close").then(([code]) => ({ code, ...output })) });
}

export const goalpost = (lab: Lab, ...args: string[]): Promise<Outcome> => startGoalpost(lab, args).outcome;

export const listed = async (lab: Lab, ...args: string[]) =>
  JSON.parse((await goalpost(lab, "list", "--json", ...args)).stdout);
