import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { watchForOtherCheckouts } from "../../src/testing/other-checkouts.ts";
import { openGoal } from "../gates/metric-goal.ts";
import { COMMIT, scratchRepository } from "../harness/scratch-repository.ts";

const lacksPython = !process.env.CI && spawnSync("python3", ["--version"]).status !== 0;

function withWorktree(files: Record<string, string>) {
  const repo = scratchRepository(files, `git init -q; ${COMMIT}; git worktree add -q ../tree`);
  const tree = join(repo.root, "tree");
  const shell = async (command: string) => repo.sh(`cd '${tree}'; checkout='${repo.top}'\n${command}`);
  return Object.assign(repo, {
    shell,
    watched: async (command: string) => (await watchForOtherCheckouts(tree, shell))(command),
  });
}

const WORKSPACE = {
  "package.json": '{ "workspaces": ["lib"] }',
  ".gitignore": "node_modules\n",
  "lib/package.json": '{ "name": "@a/lib" }',
  "lib/index.js": "console.log(__dirname)",
};
const LINK =
  "mkdir -p node_modules/@a node_modules/dep; ln -s ../../lib node_modules/@a; echo > node_modules/dep/index.js";

test("Node may run the worktree's source and anybody's dependencies", async () => {
  using repo = withWorktree(WORKSPACE);
  repo.sh(LINK);
  await repo.shell(LINK);
  const printed = await repo.watched(
    `node -e 'require("@a/lib"); require(process.argv[1])' "$checkout/node_modules/dep"`,
  );
  assert.equal(printed, `${repo.root}/tree/lib\n`);
});

for (const [name, command] of [
  ["NODE_PATH", `NODE_PATH="$checkout/node_modules" node -e 'require("@a/lib")'`],
  ["an import by its absolute path", `node --input-type=module -e "import '$checkout/lib/index.js'"`],
  ["a linked node_modules, whatever reads it", `ln -s "$checkout/node_modules" .`],
])
  test(`the checkout's source is found out through ${name}`, async () => {
    using repo = withWorktree(WORKSPACE);
    repo.sh(LINK);
    await assert.rejects(repo.watched(command), /load source from your checkout.*project\/lib.*--setup/);
  });

test("an editable install is found out, unless the worktree's source comes first", { skip: lacksPython }, async () => {
  using repo = withWorktree({ "src/lib/__init__.py": "print(__file__)", ".gitignore": "env\n" });
  repo.sh(
    `python3 -m venv --without-pip env; echo "$PWD/src" > "$(echo env/lib/*/site-packages)/lib.pth"; echo "import lib" > env/bin/tool`,
  );
  const run = `"$checkout/env/bin/python" -B "$checkout/env/bin/tool"`;
  await assert.rejects(repo.watched(run), /project\/src\/lib\/__init__\.py.*editable install.*--setup/);
  for (const start of ["PYTHONPATH=.", "cd . && A=1 PYTHONPATH=.", "export PYTHONPATH=.;"])
    await assert.rejects(repo.watched(`${start} ${run}`), /editable install/);
  for (const path of ["src", "src:$PYTHONPATH"])
    assert.match(await repo.watched(`PYTHONPATH=${path} ${run}`), /tree\/src\/lib/);
  assert.equal(await repo.watched("echo 'PYTHONPATH=.'"), "PYTHONPATH=.\n");
});

test("a plain install of the checkout is found out, if it is imported", { skip: lacksPython }, async () => {
  using repo = withWorktree({ "pyproject.toml": "", ".gitignore": "env\n" });
  repo.sh(`python3 -m venv --without-pip env; top=$PWD; cd env/lib/*/site-packages; mkdir lib-1.dist-info
    touch lib.py; echo lib.py,, > lib-1.dist-info/RECORD
    echo '{ "dir_info": {}, "url": "file://'$top'" }' > lib-1.dist-info/direct_url.json`);
  await repo.watched(`"$checkout/env/bin/python" -B -c pass`);
  await assert.rejects(repo.watched(`"$checkout/env/bin/python" -B -c 'import lib'`), /pyproject\.toml.*pip install/);
});

test("a metric's command is watched in a run of its own, which is not timed", async () => {
  using repo = withWorktree(WORKSPACE);
  const shell = await watchForOtherCheckouts(join(repo.root, "tree"), async (command) => ({
    exitCode: 0,
    output: await repo.shell(command),
  }));
  const open = (minimize: string) => openGoal({ minimize, samples: "1" }, shell);
  await assert.rejects(open(`node ${repo.top}/lib/index.js; echo 3`), /load source from your checkout/);
  assert.equal((await open('printf %s "$GOALPOST_WATCHERS" | wc -c')).opening.summary, "0");
});

test("the project's own sitecustomize still runs", { skip: lacksPython }, async () => {
  using repo = withWorktree({ "own/sitecustomize.py": "print('own')" });
  assert.equal(await repo.watched("PYTHONPATH=$PYTHONPATH:own python3 -B -c pass"), "own\n");
});
