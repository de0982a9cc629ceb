// A small node:test project, and the changes that a pull request might make to it.
export const MATH = `exports.add = (a, b) => a + b;
exports.double = (n) => n * 3;
${"//\n".repeat(10)}exports.clamp = (n) => n;
`;

export const FILES = {
  "package.json": '{ "scripts": { "test": "node --test test/math.test.js" } }',
  "README.md": "Sums\n",
  "src/math.js": MATH,
  "test/math.test.js": `const test = require("node:test");
const assert = require("node:assert");
const math = require("../src/math.js");
test("adds", () => assert.equal(math.add(1, 2), 3));
`,
};

export const addTest = (title: string, body: string): string =>
  `echo 'test("${title}", () => ${body});' >> test/math.test.js`;

export const FIX = `sed -i 's/n \\* 3/n * 2/' src/math.js; ${addTest("doubles", "assert.equal(math.double(2), 4)")}`;
export const UNTESTED = "sed -i 's/(n) => n;/(n) => Math.max(n, 0);/' src/math.js";
export const BREAK = "sed -i 's/a + b/a - b/' src/math.js";
export const REWRITE = `${BREAK}; sed -i 's/, 3))/, -1))/' test/math.test.js`;

/** The lines that GitHub's runner would obey. */
export const listCommands = (log: string): string[] =>
  log.split(/\r\n?|\n/).filter((line) => line.trimStart().startsWith("::") || line.includes("##["));
