// A small project whose tests pass and count their runs, for goals that name no gate.
import { Lab } from "../harness/lab.ts";
import { shell, use } from "../harness/replies.ts";

export const TEST_FILE = "test/math.test.js";
const HEAD = `const { test } = require("node:test");
const assert = require("node:assert");
const math = require("../math.js");
`;
export const FILES = {
  "package.json": '{ "scripts": { "test": "echo >> ../runs; node --test" } }\n',
  "math.js": "exports.add = (a, b) => a + b;\n\nexports.double = (n) => n * 3;\n",
  [TEST_FILE]: `${HEAD}test("adds", () => {\n  assert.equal(math.add(1, 2), 3);\n});\ntest("loads", () => assert.ok(math));\n`,
};

export const BREAK = "sed -i 's/a + b/a - b/' math.js";
export const FIX = "sed -i 's/n \\* 3/n * 2/' math.js";
export const DOUBLES = 'test("doubles", () => assert.equal(math.double(4), 8));';
export const ADD_TEST = `echo '${DOUBLES}' >> ${TEST_FILE}`;
export const makeTestFile = (test) => `${HEAD}${test}\n`;

export const mend = shell(`git checkout -q . && ${FIX}`);
export const declare = (name) =>
  use("update_goal", { status: "complete", evidence: "Done.", changed_tests: [{ name, reason: "It must change." }] });

export const openProject = (options) => Lab.openRepository({ ...options, files: { ...FILES, ...options.files } });
export const countRuns = (lab) => lab.read("../runs")?.length ?? 0;
