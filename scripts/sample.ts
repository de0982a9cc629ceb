// The story of the demo and of the README's picture: a small project whose tests pass, a goal, and a scripted model.
import { Lab, type LabOptions } from "../test/harness/lab.ts";
import type { Reply } from "../test/harness/model.ts";
import { runGates, shell, use } from "../test/harness/replies.ts";

const TESTS = `import assert from "node:assert/strict";
import { test } from "node:test";
import { slug } from "../slug.js";

test("joins words", () => assert.equal(slug("Hello big world"), "hello-big-world"));
test("trims punctuation", () => assert.equal(slug("Ready?!"), "ready"));
`;

export const SAMPLE = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  "slug.js": `export function slug(title) {
  const text = title.toLowerCase();
  return text.match(/[a-z0-9]+/g).join("-");
}
`,
  "test/slug.test.js": TESTS,
};

export const BRANCH = "accents";
export const GOAL = `/goal --worktree ${BRANCH} --prove --max-cost 5 Slugs drop accents`;

const claims = (evidence: string): Reply => use("update_goal", { status: "complete", evidence });
const NEW_TEST = 'test("drops accents", () => assert.equal(slug("Café"), "cafe"));';

export const LINES = [
  runGates,
  use("edit", {
    path: "slug.js",
    edits: [{ oldText: "toLowerCase()", newText: 'toLowerCase().normalize("NFD").replace(/\\p{M}/gu, "")' }],
  }),
  claims("I changed slug(), and every test passes."),
  shell(`echo '${NEW_TEST}' >> test/slug.test.js`),
  claims('slug("Café") now gives "cafe", and a new test holds it to that.'),
  "slug() now drops accents, and has a test for it.",
];

export const PLAIN_GOAL = "/goal Slugs keep underscores";

const replaceInSlug = (oldText: string, newText: string): Reply =>
  use("edit", { path: "slug.js", edits: [{ oldText, newText }] });

/** The first attempt breaks the test of punctuation. */
export const PLAIN_LINES = [
  replaceInSlug("match(/[a-z0-9]+/g)", 'split(" ")'),
  claims("slug() now splits at spaces only, so underscores stay."),
  replaceInSlug('split(" ")', "match(/[a-z0-9_]+/g)"),
  claims("slug() keeps underscores, and trims punctuation again."),
  "slug() now keeps underscores.",
];

/** The project, committed on main, with the model ready to play its lines. */
export async function openSample(options: LabOptions = {}): Promise<Lab> {
  const lab = await Lab.openRepository({ files: SAMPLE, worker: LINES, ...options });
  lab.git("branch", "-M", "main");
  lab.setGitUser("Demo");
  return lab;
}
