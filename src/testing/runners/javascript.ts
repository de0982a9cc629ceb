// What the runners of JavaScript have in common.
import { join } from "node:path";
import { isJavaScript } from "../imports.ts";
import { dependsOn, managerOf, manifestIn } from "../package-json.ts";
import { runsProgram } from "../steps.ts";
import type { ProbeVariable, Runner } from "./runner.ts";

const TEST_FILES = /\.(test|spec)(-d)?\.[cm]?[jt]sx?$/;
export const mayBeTest = (path: string): boolean =>
  TEST_FILES.test(path) || /(^|\/)test(\/.*)?\.[cm]?[jt]s$/.test(path);
/** The mark of tests inside a source file, which is no helper for using a framework. */
export const IN_SOURCE = "import.meta.vitest";
const ASSERTION_PACKAGES = String.raw`chai|expect|sinon|@testing-library/[\w-]+`;

const PRELOAD: ProbeVariable = {
  name: "NODE_OPTIONS",
  separator: " ",
  readers: ["node"],
  value: (probes) => `--require ${JSON.stringify(join(probes, "preload.cjs"))}`,
};

/**
 * A runner that is a package, with a program of the same name. Its framework is imported from `packages`, or called
 * through `global`.
 */
export function javascriptRunner(name: string, { args = "", packages = name, global = "" } = {}): Omit<Runner, "read"> {
  const names = `(${packages}|${ASSERTION_PACKAGES})`;
  const mocking = global && String.raw`|\b${global}\.(mock|fn|spyOn)\(`;
  const use = new RegExp(
    String.raw`\b(from|import|require)\s*\(?["']${names}["'/]|(?<![.\w])expect\(.*\)\.(to|not\b)${mocking}`,
  );
  return {
    id: name.replace(":", "-"),
    name,
    manifests: ["package.json"],
    isRunBy: (step) => runsProgram(step, new RegExp(`^_?${name}(\\.m?js)?$`)),
    commandIn: (folder, project) =>
      dependsOn(project, folder, name) ? `${managerOf(project, folder).exec} ${name} ${args}`.trim() : undefined,
    variables: [PRELOAD],
    // pnpm stops at the first package that fails, and from version 12 it is no Node program that a hook could reach.
    standsInFor: "pnpm",
    environment: { pnpm_config_bail: "false" },
    testFiles: TEST_FILES,
    isUsedBy: (path, text) =>
      isJavaScript(path) && use.test(text.replace(/^\s*(\/\/|\/?\*).*/gm, "")) && !text.includes(IN_SOURCE),
    isExtendedIn: (folder, project) =>
      Object.keys(manifestIn(project, folder)?.peerDependencies ?? {}).some((peer) => peer.match(`^${names}$`)),
  };
}
