import { Parser, type Result } from "tap-parser";
import { messageOf } from "../formats/tap.ts";
import { dependsOn } from "../package-json.ts";
import type { TestResult } from "../results.ts";
import { runsProgram, scriptFileOf } from "../steps.ts";
import { javascriptRunner } from "./javascript.ts";
import type { Runner } from "./runner.ts";

export const tape: Runner = {
  ...javascriptRunner("tape"),
  testsFollow: /^tape$/,
  isRunBy: (step, project) =>
    runsProgram(step, /^tape$/) ||
    (dependsOn(project, step.folder, "tape") && /test/.test(scriptFileOf(step, project) ?? "")),
  // Tape finds no files by itself.
  commandIn: () => undefined,
  /** Tape prints a test's name as a comment, and then a point for each of its assertions. */
  read({ text, unfinished }) {
    const results: TestResult[] = [];
    let name = "";
    let test: TestResult | undefined;
    const parser = new Parser();
    parser.on("comment", (line: string) => {
      name = line.slice(1).trim();
      test = undefined;
      if (name.startsWith("SKIP ")) results.push({ file: "", name: name.slice(5), status: "skipped" });
    });
    parser.on("assert", (point: Result) => {
      if (!test) {
        test = { file: "", name, status: "skipped" };
        results.push(test);
      }
      if (point.skip || point.todo || test.status === "failed") return;
      test.status = point.ok ? "passed" : "failed";
      if (!point.ok) test.message = `${point.name}\n${messageOf(point)}`;
    });
    parser.end(text);
    if (/^1\.\.\d+/m.test(text)) return results;
    // An error that a test throws ends the process.
    const last = text.match(/(?<=^# ).*/gm)?.at(-1);
    if (!last) return undefined;
    const before = results.at(-1)?.name === last ? results.slice(0, -1) : results;
    return [...before, { file: "", name: last, status: "failed", message: unfinished.message }, unfinished];
  },
};
