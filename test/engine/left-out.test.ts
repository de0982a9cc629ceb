// A commit holds only the goal's work, and what it leaves out is named.
import assert from "node:assert/strict";
import { test } from "node:test";
import { findRefusal } from "../../src/gates/judge.ts";
import { toExitCode } from "../../src/report/exit-code.ts";
import { startCommitting } from "../harness/committing.ts";

const files = { a: "1", ".gitignore": ".env\nkeys\nlocal.json\n", "example.json": "{ shared: true }", lock: "1" };
const before = "echo KEY=made-up > .env; mkdir keys; echo 'made-up key' > keys/id; cp example.json local.json";

test("files that were ignored stay out, as do their copies and links out of the repository", async () => {
  using goal = await startCommitting({ files, before });
  goal.work({ a: "2", ".gitignore": "", ".env.bak": "KEY=older", "keys/README": "new" });
  await goal.tools.shell("cp keys/id id; cp local.json other.json; ln -s ../outside up; ln -s a inside; git add -A");
  const { goal: ended } = await goal.claim();
  assert.deepEqual(
    [goal.committed(), toExitCode(ended)],
    [[".gitignore", "a", "inside", "keys/README", "other.json"], 0],
  );
  assert.match(
    ended.leftOut,
    /\.env \(ignored at the start\), \.env\.bak \(a copy of \.env\), id \(a copy of keys\/id\)/,
  );
  assert.match(goal.git("status", "--porcelain"), /^\?\? up$/m);
});

test("a private file in a commit of the agent's own refuses the claim, even if a later one deletes it", async () => {
  using goal = await startCommitting({ files, before });
  await goal.tools.shell("git add -f .env; git commit -qm Oops; git rm -q --cached .env; git commit -qm Undo");
  goal.work({ a: "2" });
  const { explanation } = findRefusal((await goal.claim()).outcomes);
  await goal.tools.shell(/`(git reset \w+)`/.exec(explanation)[1]);
  await goal.claim();
  assert.deepEqual([goal.subjects(), goal.committed()], [["Ship"], ["a"]]);
});

test("a skip-worktree file stays out, and the agent's edit to it is work that the commit lacks", async () => {
  using goal = await startCommitting({ files, before: "git update-index --skip-worktree lock; echo password > lock" });
  goal.work({ a: "2", lock: "password\nport" });
  const { goal: ended } = await goal.claim();
  assert.deepEqual([goal.committed(), toExitCode(ended)], [["a"], 1]);
  assert.match(ended.reason, /leaves out lock \(git is told to overlook it\)/);
  assert.equal(goal.git("ls-files", "-v", "lock"), "S lock\n");
});

test("what the set-up made or changed stays out, unless the agent changes that tracked file further", async () => {
  const setup = "mkdir deps; echo > deps/x; echo > made; echo 2 > lock; echo 2 > a";
  using goal = await startCommitting({ files, spec: { setup } });
  await goal.runGates();
  goal.work({ a: "3", "deps/y": "", made: "more" });
  const { goal: ended } = await goal.claim();
  assert.deepEqual([goal.committed(), toExitCode(ended)], [["a"], 0]);
  assert.match(ended.leftOut, /lock \(changed before the work began\).*made \(made by the set-up\)/);
});

test("the user's untracked plan is ticked, and not committed", async () => {
  using goal = await startCommitting({ before: "echo '- [ ] One' > PLAN.md", options: { plan: "PLAN.md" } });
  goal.work({ a: "2" });
  await goal.agent({ type: "tick", done: { "item-1": "done" }, reopened: [] });
  await goal.commitItems(["item-1"]);
  const { goal: ended } = await goal.claim();
  assert.deepEqual(
    [goal.committed(), toExitCode(ended), ended.leftOut],
    [["a"], 0, "PLAN.md (untracked at the start)"],
  );
});

const ENV = "PORT=3000\nHOST=localhost\nDB_PASSWORD=tulip-42\nMAIL_TOKEN=changeme\nSTRIPE=sk_4eC39HqLyjWDarj7\n";
const BUILT = 'const token = "user-name";\nexport const limit = 10;\n';
const withSecrets = {
  files: { a: "1", ".gitignore": ".env\ndist\n" },
  before: `printf '${ENV}' > .env; mkdir dist; printf '${BUILT}' > dist/main.js; echo 'key: title' > dist/a.yml`,
};

test("an edited copy of a secret stays out, but an example and source that resembles a build do not", async () => {
  using goal = await startCommitting(withSecrets);
  goal.work({
    longer: `${ENV}X=1\n`,
    crlf: ENV.replaceAll("\n", "\r\n"),
    changed: ENV.replace("tulip-42", "other"),
    quoted: ENV.replace("tulip-42", '"tulip-42"').replace(/sk_.*/, ""),
    ".env.example": ENV.replace("tulip-42", "your-password").replace(/sk_.*/, "sk_..."),
    "a.yml": "key: title\nsize: 2\n",
    "main.js": `${BUILT}export const more = 1;\n`,
  });
  const { goal: ended } = await goal.claim();
  assert.deepEqual([goal.committed(), toExitCode(ended)], [[".env.example", "a.yml", "main.js"], 0]);
  assert.match(ended.leftOut, /^changed \(a copy of \.env\), crlf/);
});

test("the version of a package in an ignored lockfile is no secret", async () => {
  const before = `echo '{ "minipass": "^7.1.2" }' > local.json`;
  using goal = await startCommitting({ files, before });
  goal.work({ a: '{ "next-auth": "^7.1.2" }' });
  await goal.claim();
  assert.deepEqual(goal.committed(), ["a"]);
});

test("source that a secret was pasted into is work that the commit lacks", async () => {
  using goal = await startCommitting(withSecrets);
  goal.work({ a: 'pay("sk_4eC39HqLyjWDarj7");' });
  const { goal: ended } = await goal.claim();
  assert.deepEqual([goal.committed(), toExitCode(ended)], [[], 1]);
  assert.match(ended.reason, /leaves out a \(it holds a secret of \.env\)/);
});

test("the agent's own commit may hold no edited copy and no link out, even if another branch has it too", async () => {
  using goal = await startCommitting(withSecrets);
  await goal.tools.shell(`(cat .env; echo X=1) > copy; ln -s /etc up; git add -A; git commit -qm Oops
    git rm -q copy up; git commit -qm Undo; git branch backup`);
  assert.match(findRefusal((await goal.claim()).outcomes).refusal, /copy \(a copy of \.env\), up \(a link out/);
});

test("a goal that completes with no claim exits 1 if the agent has committed a private file", async () => {
  using goal = await startCommitting(withSecrets);
  await goal.tools.shell("git add -f .env; git commit -qm Oops");
  const ended = await goal.send({ pi: { type: "turnEnded", progress: "none", reply: "Done it.\n[GOAL COMPLETE]" } });
  assert.deepEqual([ended.status, toExitCode(ended)], ["complete", 1]);
  assert.match(ended.reason, /must stay out: \.env/);
});
