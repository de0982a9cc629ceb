import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { selectStaleOutputs } from "../../src/snapshots/build-output.ts";
import { outdateStaleBytecode } from "../../src/snapshots/bytecode.ts";
import { selectLeftovers } from "../../src/snapshots/unseen-sources.ts";
import { needs } from "../gates/tests-bench.ts";
import { scratchRepository } from "../harness/scratch-repository.ts";
import { afterWork, recover, swapElsewhere } from "./swap-fixture.ts";

test("an output belongs to the source whose name and place fit best", () => {
  // The source that is gone, the sources that are there, its outputs, and other ignored files.
  for (const [gone, present, stale, others = ""] of [
    ["src/a.ts", "src/a.test.ts", "dist/a.js dist/a.d.ts dist/a.js.map src/a.js", "dist/a.test.js dist/ab.js"],
    ["src/a.html", "", "dist/a.html", "dist/a.js"],
    ["p/a.py", "q/a.py", "p/__pycache__/a.cpython-312.pyc p/a.pyc", "q/__pycache__/a.cpython-312.pyc"],
    ["src/main/java/x/A.java", "", "target/classes/x/A.class target/classes/x/A$1.class", "target/classes/x/AB.class"],
    ["pkgs/a/src/index.ts", "pkgs/b/src/index.ts", "pkgs/a/dist/index.js", "pkgs/b/dist/index.js"],
    ["src/a.js", "src/util/a.js", "dist/a.js", "dist/util/a.js"],
    ["src/a.ts", "test/a.js", "dist/a.js"],
    ["src/index.ts", "index.js src/b.ts", "dist/index.js", "dist/b.js"],
    ["src/a.js", "src/a.ts", "", "dist/a.js"],
    ["test/a.js", "src/a.ts", "", "dist/a.js"],
    ["test/fixtures/users.json", "", "", "data/users.json"],
    ["docs/config.json", "", "", "config.json config.local.json"],
    [".env.example", "", "", ".env .env.local"],
  ]) {
    const split = (paths) => paths.split(" ").filter(Boolean);
    const ignored = split(`${stale} ${others}`).map((path) => ({ path, isInIgnoredFolder: path.includes("/") }));
    assert.deepEqual(selectStaleOutputs(ignored, new Set([gone]), split(present)), split(stale), gone);
  }
});

test("a file is left over if its folder mirrors the sources, and it has no source", () => {
  // The sources, the leftovers, and other ignored files.
  for (const [present, leftovers, others] of [
    ["src/a.ts src/b.ts", "dist/c.js dist/c.d.ts dist/c.json", "dist/a.js dist/b.js.map coverage/c.js"],
    ["src/a.ts src/lib/c.ts test/d.js", "dist/c.js dist/d.js", "dist/a.js dist/lib/c.js"],
    ["src/index.ts src/new/index.ts src/a.ts", "dist/old/index.js", "dist/index.js dist/new/index.js dist/a.js"],
    ["src/a.ts src/b.ts", "dist/esm/c.js", "dist/a.js dist/b.js dist/esm/a.js dist/esm/b.js"],
    ["p/src/a.ts q/src/c.ts", "p/dist/c.js", "p/dist/a.js q/dist/c.js"],
    ["src/a.ts src/grammar.pegjs", "", "dist/a.js dist/grammar.js src/api.ts dist/api.js"],
    ["src/index.ts src/a.ts src/b.ts", "", "dist/index.js dist/cli.js dist/a.d.ts dist/b.d.ts"],
    ["README.md src/a.ts", "", "data/README.md data/rows.csv"],
    ["a.ts", "c.js", "a.js .env data/rows.csv"],
    ["src/main/java/x/A.java src/main/resources/a.txt", "out/x/B.class out/b.txt", "out/x/A$1.class out/a.txt"],
  ]) {
    const split = (paths) => paths.split(" ").filter(Boolean);
    const ignored = split(`${leftovers} ${others}`).map((path) => ({ path, isInIgnoredFolder: path.includes("/") }));
    const found = selectLeftovers(ignored, split(present)).map(({ output }) => output);
    assert.deepEqual(found, split(leftovers), present);
  }
});

async function afterBuild() {
  const repo = await afterWork();
  repo.write({ ".git/info/exclude": "out\nnode_modules\n", "out/keys/added": "built", "node_modules/added": "" });
  repo.sh("touch -t 200101010000 out/keys/added");
  const stamp = () => [repo.read("out/keys/added"), fs.statSync(join(repo.top, "out/keys/added")).mtimeMs];
  const before = stamp();
  return Object.assign(repo, { assertOutputIsBack: () => assert.deepEqual(stamp(), before) });
}

test("the output is away during the run, and comes back as it was although the build cleans its folder", async () => {
  using repo = await afterBuild();
  const { result } = await repo.during(() => repo.sh("find out node_modules -type f; rm -r out"));
  assert.equal(result, "node_modules/added\n");
  repo.assertOutputIsBack();
  assert.deepEqual(fs.readdirSync(join(repo.root, "set-aside")), []);
});

test("the output comes back after kill -9", async () => {
  using repo = await afterBuild();
  await (await swapElsewhere(repo))();
  assert.equal(repo.sh("find out -type f"), "");
  await recover(repo.place);
  repo.assertOutputIsBack();
});

test("Python loads the second of two edits that have the same size and time", needs("python3 -V"), () => {
  using repo = scratchRepository({ "a.py": "print(1)" });
  const load = () => repo.sh("env -u PYTHONDONTWRITEBYTECODE -u PYTHONPYCACHEPREFIX python3 -c 'import a'");
  load();
  repo.sh("touch -r a.py ../then; printf 'print(2)' > a.py; touch -r ../then a.py");
  assert.equal(load(), "1\n");
  outdateStaleBytecode(repo.top, ["a.py"]);
  assert.equal(load(), "2\n");
});
