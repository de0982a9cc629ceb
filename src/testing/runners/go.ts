import { readFileSync } from "node:fs";
import { join } from "node:path";
import { foldersAbove, inFolder, isAtOrBelow, parentFolder } from "../../util/paths.ts";
import { shellQuote } from "../../util/text.ts";
import type { Project } from "../project.ts";
import type { TestResult } from "../results.ts";
import { runsProgram } from "../steps.ts";
import { parseJson, type Runner } from "./runner.ts";

interface Event {
  Action: string;
  Package?: string;
  Test?: string;
  Output?: string;
  /** The compiler's output is filed under this, and a package that did not build names it as `FailedBuild`. */
  ImportPath?: string;
  FailedBuild?: string;
}

/** The go tool does not look in these folders. */
const IGNORED = /\/(testdata|[_.][^/]*)\//;
const STATUS: Record<string, TestResult["status"]> = { run: "failed", fail: "failed", pass: "passed", skip: "skipped" };

/** Go reports by import path. This finds a package's folder, and the file of each of its tests. */
function locator(project: Project): (importPath: string) => { folder: string; files: Map<string, string> } {
  const modules = project
    .named("go.mod")
    .map((path) => ({ root: parentFolder(path), name: /^module\s+"?([^\s"]+)/m.exec(project.read(path))?.[1] ?? path }))
    .sort((a, b) => b.name.length - a.name.length);
  return (importPath) => {
    const module = modules.find(({ name }) => isAtOrBelow(name, importPath));
    const folder = module ? inFolder(module.root, `.${importPath.slice(module.name.length)}`) : importPath;
    const files = new Map<string, string>();
    for (const path of project.listNow(folder).filter((path) => path.endsWith("_test.go"))) {
      for (const name of project.read(path).match(/(?<=^func )(Test|Example|Fuzz)[^\s(]*/gm) ?? [])
        files.set(name, path);
    }
    return { folder, files };
  };
}

/** Older releases of Go report a package that did not build in a line of text, and leave the cause to stderr. */
function failedBuildIn(line: string): Event[] {
  const [, Package] = /^FAIL\s+(\S+) \[(?:build|setup) failed\]/.exec(line) ?? [];
  return Package ? [{ Action: "fail", Package }] : [];
}

const outputOf = (events: Event[] = []): string =>
  events.map(({ Output = "" }) => (/^\s*(=== |--- )/.test(Output) ? "" : Output)).join("");

/** A go.work may quote a folder and leave out its `./`, without which go takes it for an import path. */
const modulesUsedBy = (workspace: string): string[] =>
  [...workspace.replace(/\/\/.*/g, "").matchAll(/^\s*use\s*(\([^)]*|.*)/gm)]
    .flatMap(([, list = ""]) => list.match(/"[^"]*"|[^\s("]+/g) ?? [])
    .map((module) => module.replaceAll('"', "").replace(/^(?![./])/, "./"));

/** `./...` stops at the edge of a module, so each one that is nested and has tests needs a run of its own. */
function commandIn(folder: string, project: Project): string | undefined {
  const used = modulesUsedBy(project.read(inFolder(folder, "go.work")));
  if (used.length) return `go test ${used.map((module) => shellQuote(`${module}/...`)).join(" ")}`;
  const fromFolder = (path: string): string => `.${path.slice(folder.length).replace(/^(?=[^/])/, "/")}`;
  const modules = new Set<string>();
  for (const path of project.files) {
    if (!path.endsWith(".go") || !isAtOrBelow(folder, path) || IGNORED.test(fromFolder(path))) continue;
    const root = foldersAbove(path).find((above) => project.files.has(inFolder(above, "go.mod")));
    if (root === undefined || !isAtOrBelow(folder, root)) continue;
    if (root === folder || path.endsWith("_test.go")) modules.add(fromFolder(root));
  }
  if ([...modules].every((module) => module === "."))
    return project.files.has(inFolder(folder, "go.mod")) ? "go test ./..." : undefined;
  const list = [...modules].sort().map(shellQuote).join(" ");
  return `(code=0; for module in ${list}; do (cd "$module" && go test ./...) || code=1; done; exit $code)`;
}

export const go: Runner = {
  id: "go",
  name: "go test",
  standsInFor: "go",
  manifests: ["go.mod", "go.work"],
  isRunBy: (step) => runsProgram(step, /^go$/) && step.words.includes("test"),
  commandIn,
  alsoNamed: ({ file, name }) =>
    file.endsWith(".go") ? [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index)) : [],
  testFiles: /_test\.go$/,
  // A public package may offer such functions to its users.
  isUsedBy: (path, text) =>
    path.endsWith(".go") && /"testing"|\/testify\//.test(text) && /test|internal\//.test(parentFolder(path)),
  buildFiles: /(^|\/)go\.(mod|sum|work)$/,
  fatalFailure: /^(panic|fatal error): /m,
  // go-junit-report and gotestsum.
  loadFailure: /\[(build|setup) failed\]/,
  read({ text, path }, project) {
    const events = text.split("\n").flatMap((line) => parseJson<Event>(line) ?? failedBuildIn(line));
    const builds = Map.groupBy(events, (event) => event.ImportPath);
    const locate = locator(project);
    const results: TestResult[] = [];
    for (const [importPath, inPackage] of Map.groupBy(events, (event) => event.Package)) {
      if (!importPath) continue;
      const { folder, files } = locate(importPath);
      const tests = Map.groupBy(inPackage, (event) => event.Test);
      let hasFailure = false;
      for (const [name, own] of tests) {
        const status = STATUS[own.findLast(({ Action }) => Action in STATUS)?.Action ?? ""];
        if (!name || !status || name.startsWith("Benchmark")) continue;
        const file = join(project.repoRoot, files.get(name.split("/")[0] ?? "") ?? folder);
        results.push({ file, name, status, message: outputOf(own) });
        hasFailure ||= status === "failed";
      }
      const failure = tests.get(undefined)?.find(({ Action }) => Action === "fail");
      if (!failure || hasFailure) continue;
      const message =
        outputOf(failure.FailedBuild ? builds.get(failure.FailedBuild) : tests.get(undefined)) ||
        readFileSync(`${path}.stderr`, "utf8");
      results.push({
        file: files.size ? join(project.repoRoot, folder) : "",
        name: importPath,
        status: "broken",
        message,
      });
    }
    return events.length ? results : undefined;
  },
};
