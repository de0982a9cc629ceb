import { javascriptRunner } from "./javascript.ts";
import { type Runner, readLog, valuesOf } from "./runner.ts";

export const mocha: Runner = {
  ...javascriptRunner("mocha"),
  testsFollow: /^_?mocha$/,
  settings: /^\.mocharc\./,
  setupNamedIn: (text) => valuesOf("require|import|file|loader|ui|extends", text),
  read: readLog,
};
