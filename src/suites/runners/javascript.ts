// What the runners of JavaScript have in common.
import { dependsOn, managerOf } from "../package-json.ts";
import { runsProgram } from "../steps.ts";
import type { Runner } from "./runner.ts";

export const JAVASCRIPT = {
  manifests: ["package.json"],
  testFiles: /\.(test|spec)(-d)?\.[cm]?[jt]sx?$/,
};

/** A runner that is a package, with a program of the same name. */
export const packagedRunner = (id: string, args = ""): Omit<Runner, "read"> => ({
  ...JAVASCRIPT,
  id,
  isRunBy: (step) => runsProgram(step, new RegExp(`^_?${id}(\\.m?js)?$`)),
  commandIn: (folder, project) =>
    dependsOn(project, folder, id) ? `${managerOf(project, folder).exec} ${id} ${args}`.trim() : undefined,
});
