import type { TestResult } from "../results.ts";
import { packagedRunner } from "./javascript.ts";
import { parseJson, type Runner, valuesOf } from "./runner.ts";

export const mocha: Runner = {
  ...packagedRunner("mocha"),
  settings: /^\.mocharc\./,
  setupNamedIn: (text) => valuesOf("require|import|file|loader|ui|extends", text),
  read: ({ text }) => parseJson<TestResult[]>(text),
};
