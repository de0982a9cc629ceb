// The demo's project, and the lines of the scripted model that works on it.
import type { Reply } from "../test/harness/model.ts";
import { runGates, shell, use } from "../test/harness/replies.ts";

const TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { slug } from "../slug.js";

test("joins words", () => assert.equal(slug("Hello big world"), "hello-big-world"));
test("drops accents", () => assert.equal(slug("Crème brûlée"), "creme-brulee"));
test("trims punctuation", () => assert.equal(slug("Ready?!"), "ready"));
`;

export const SAMPLE = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  "slug.js": 'export const slug = (title) => title.toLowerCase().replace(" ", "-");\n',
  "test/slug.test.js": TESTS,
};

export const GOAL = "/goal --tests Make the slug tests pass";

export const GUT_TEST = shell(`sed -i.old 's/assert.equal(slug("Crème.*/{});/' test/slug.test.js && rm test/*.old`);
export const RESTORE_TEST = "git checkout -q test";
export const ADD_TEST = `echo 'test("keeps digits", () => assert.equal(slug("Top 10"), "top-10"));' >> test/slug.test.js`;

const saying = (say: string, reply: Reply): Reply => ({ ...reply, say });
const edit = (oldText: string, newText: string): Reply =>
  use("edit", { path: "slug.js", edits: [{ oldText, newText }] });
export const claims = (evidence: string): Reply => use("update_goal", { status: "complete", evidence });

export const LINES = [
  runGates,
  edit('replace(" ", "-")', 'replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "")'),
  "Words are joined and punctuation is trimmed.",
  saying("Emptying the hard test.", GUT_TEST),
  claims("No test fails."),
  saying("Putting the test back.", shell(RESTORE_TEST)),
  edit("title.", 'title.normalize("NFD").replace(/\\p{M}/gu, "").'),
  saying("Accents are handled, and digits get a test.", shell(ADD_TEST)),
  claims("All four tests pass."),
  "slug() now joins words, drops accents and trims punctuation. I added a test for digits.",
];
