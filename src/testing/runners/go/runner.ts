// `go test`, which the shim injected/go.sh runs with -json.
import { isAtOrBelow, joinPaths } from "../../../util/paths.ts";
import { shellQuote } from "../../../util/text.ts";
import { makeRelative, type Project } from "../../project.ts";
import { runsProgram } from "../../steps.ts";
import type { Runner } from "../runner.ts";
import { findModuleRoot, goLanguage } from "./language.ts";
import { parseGoReport } from "./report.ts";

/** The go tool does not look in these folders. */
const IGNORED_FOLDER = /(^|\/)(testdata|[_.][^/]*)\//;

/** A go.work may quote a folder, and leave out the "./" without which go takes it for an import path. */
function listWorkspaceModules(goWork: string): string[] {
  const withoutComments = goWork.replace(/\/\/.*/g, "");
  return [...withoutComments.matchAll(/^\s*use\s*(\([^)]*|.*)/gm)]
    .flatMap(([, list = ""]) => list.match(/"[^"]*"|[^\s("]+/g) ?? [])
    .map((module) => module.replaceAll('"', ""))
    .map((module) => (/^[./]/.test(module) ? module : `./${module}`));
}

/** The folder's own module as ".", if it has code, and each nested module that has tests, as in "./sub". */
function listModulesToTest(folder: string, project: Project): string[] {
  const modules = new Set<string>();
  for (const path of project.listDescendants(folder)) {
    if (!path.endsWith(".go") || IGNORED_FOLDER.test(makeRelative(folder, path))) continue;
    const root = findModuleRoot(path, project);
    if (root === undefined || !isAtOrBelow(folder, root)) continue;
    if (root === folder) modules.add(".");
    else if (path.endsWith("_test.go")) modules.add(`./${makeRelative(folder, root)}`);
  }
  return [...modules].sort();
}

function detect(folder: string, project: Project): string | undefined {
  const workspace = listWorkspaceModules(project.read(joinPaths(folder, "go.work")));
  if (workspace.length) return `go test ${workspace.map((module) => shellQuote(`${module}/...`)).join(" ")}`;
  const modules = listModulesToTest(folder, project);
  const hasNestedModule = modules.some((module) => module !== ".");
  if (!hasNestedModule) return project.hasFile(folder, "go.mod") ? "go test ./..." : undefined;
  // `./...` stops at the edge of a module, so each one needs a run of its own.
  const list = modules.map(shellQuote).join(" ");
  return `(code=0; for module in ${list}; do (cd "$module" && go test ./...) || code=1; done; exit $code)`;
}

export const go: Runner = {
  id: "go",
  name: "go test",
  language: goLanguage,
  detect,
  reachesNestedProjects: true,
  isRunBy: (step) => runsProgram(step, /^go$/) && step.words.includes("test"),
  report: {
    instrumentation: { shims: ["go"] },
    parse: parseGoReport,
    messages: {
      crash: /^(panic|fatal error): /m,
      // go-junit-report and gotestsum write this.
      junitLoadFailure: /\[(build|setup) failed\]/,
    },
  },
};
