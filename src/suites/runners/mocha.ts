import type { TestResult } from "../results.ts";
import { javascriptRunner } from "./javascript.ts";
import { parseJson, type Runner, valuesOf } from "./runner.ts";

export const mocha: Runner = {
  ...javascriptRunner("mocha"),
  testsFollow: /^_?mocha$/,
  settings: /^\.mocharc\./,
  setupNamedIn: (text) => valuesOf("require|import|file|loader|ui|extends", text),
  read: ({ text }) => parseJson<TestResult[]>(text),
};
