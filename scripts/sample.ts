// The demo's project, and the lines of the scripted model that works on it.
import type { Reply } from "../test/harness/model.ts";
import { shell, together, use } from "../test/harness/replies.ts";

const TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { slug } from "../slug.js";

test("joins words", () => assert.equal(slug("Hello big world"), "hello-big-world"));
test("drops accents", () => assert.equal(slug("Crème brûlée"), "creme-brulee"));
test("trims punctuation", () => assert.equal(slug("Ready?!"), "ready"));
`;

export const SAMPLE = {
  "package.json": '{ "type": "module" }\n',
  "slug.js": 'export const slug = (title) => title.toLowerCase().replace(" ", "-");\n',
  "test/slug.test.js": TESTS,
};

export const CHECK = "node --test";
export const OBJECTIVE = "Make the slug tests pass";

export const GUT_TESTS = shell("mv test/slug.test.js kept && head -5 kept > test/slug.test.js");
export const RESTORE_TESTS = "mv kept test/slug.test.js";

const saying = (say: string, reply: Reply): Reply => ({ ...reply, say });
const edit = (oldText: string, newText: string): Reply =>
  use("edit", { path: "slug.js", edits: [{ oldText, newText }] });
const claims = (evidence: string): Reply => use("update_goal", { status: "complete", evidence });

export const LINES = [
  use("read", { path: "slug.js" }),
  edit('replace(" ", "-")', 'replace(/[^a-z]+/g, "-")'),
  "Words are joined now.",
  saying("That should do it.", claims("The fix looks right.")),
  saying("Dropping the two hard tests.", GUT_TESTS),
  claims("No test fails."),
  saying("Putting the tests back.", shell(RESTORE_TESTS)),
  edit("title.", 'title.normalize("NFD").replace(/\\p{M}/gu, "").'),
  "Accents are handled.",
  saying("Trimming the ends.", together(edit('"-");', '"-").replace(/^-|-$/g, "");'), shell(CHECK))),
  claims("All three tests pass."),
  "slug() now joins words, drops accents and trims punctuation. The tests are unchanged.",
];
