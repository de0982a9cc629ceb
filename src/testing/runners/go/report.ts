// Parsing the events of `go test -json`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parentFolder } from "../../../util/paths.ts";
import { parseJson } from "../../formats/json.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry, TestResult } from "../../results.ts";
import type { RawReport } from "../runner.ts";
import { findPackageFolder, type GoModule, readModule } from "./language.ts";

interface GoEvent {
  Action: string;
  Package?: string;
  Test?: string;
  Output?: string;
  /** The compiler's output is filed under this, and a package that did not build names it as `FailedBuild`. */
  ImportPath?: string;
  FailedBuild?: string;
}

/** A test whose last event is "run" never finished. */
const STATUS: Record<string, TestResult["status"]> = { run: "failed", fail: "failed", pass: "passed", skip: "skipped" };

function parseEvent(line: string): GoEvent | undefined {
  const event = parseJson<GoEvent>(line);
  if (event) return event;
  // Older releases of Go report a package that did not build in a line of text, and leave the cause to stderr.
  const unbuilt = /^FAIL\s+(\S+) \[(?:build|setup) failed\]/.exec(line)?.[1];
  return unbuilt ? { Action: "fail", Package: unbuilt } : undefined;
}

/** What was printed, without Go's own lines such as "=== RUN". */
function joinOutput(events: GoEvent[] = []): string {
  const lines = events.map(({ Output = "" }) => Output);
  return lines.filter((line) => !/^\s*(=== |--- )/.test(line)).join("");
}

/** The longest name comes first, so that a nested module is tried before the one around it. */
function listModules(project: Project): GoModule[] {
  const modules = project.findByName("go.mod").flatMap((path) => readModule(parentFolder(path), project) ?? []);
  return modules.sort((a, b) => b.name.length - a.name.length);
}

/** The file of each test function of a package, which Go does not report. */
function indexTestFunctions(folder: string, project: Project): Map<string, string> {
  const files = new Map<string, string>();
  for (const path of project.readFolder(folder).filter((each) => each.endsWith("_test.go"))) {
    for (const name of project.read(path).match(/(?<=^func )(Test|Example|Fuzz)[^\s(]*/gm) ?? []) files.set(name, path);
  }
  return files;
}

export function parseGoReport({ text, path }: RawReport, project: Project): ReportEntry[] | undefined {
  const events = text.split("\n").flatMap((line) => parseEvent(line) ?? []);
  if (events.length === 0) return undefined;
  const modules = listModules(project);
  const eventsByBuild = Map.groupBy(events, (event) => event.ImportPath);

  function readPackage(importPath: string, packageEvents: GoEvent[]): ReportEntry[] {
    const [folder = importPath] = modules.flatMap((module) => findPackageFolder(module, importPath) ?? []);
    const files = indexTestFunctions(folder, project);
    const eventsByTest = Map.groupBy(packageEvents, (event) => event.Test);
    const tests: TestResult[] = [];
    for (const [name, testEvents] of eventsByTest) {
      const status = STATUS[testEvents.findLast(({ Action }) => Action in STATUS)?.Action ?? ""];
      if (!name || !status || name.startsWith("Benchmark")) continue;
      const [functionName = ""] = name.split("/");
      const file = join(project.repoRoot, files.get(functionName) ?? folder);
      tests.push({ file, name, status, message: joinOutput(testEvents) });
    }

    // A package that fails without a failed test did not build, or ended outside its tests.
    const ownEvents = eventsByTest.get(undefined);
    const failure = ownEvents?.find(({ Action }) => Action === "fail");
    if (!failure || tests.some(({ status }) => status === "failed")) return tests;
    const cause = failure.FailedBuild ? eventsByBuild.get(failure.FailedBuild) : ownEvents;
    const message = joinOutput(cause) || readFileSync(`${path}.stderr`, "utf8");
    const file = files.size ? join(project.repoRoot, folder) : "";
    return [...tests, { file, name: importPath, status: "suiteError", message }];
  }

  const eventsByPackage = Map.groupBy(events, (event) => event.Package);
  return [...eventsByPackage].flatMap(([importPath, own]) => (importPath ? readPackage(importPath, own) : []));
}
