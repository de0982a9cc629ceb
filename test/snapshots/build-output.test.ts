import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { selectStaleOutputs } from "../../src/snapshots/build-output.ts";
import { outdateStaleBytecode } from "../../src/snapshots/bytecode.ts";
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
