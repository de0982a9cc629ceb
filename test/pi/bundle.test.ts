import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  chownSync,
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { SAMPLE } from "../../scripts/sample.ts";
import { assertExit, Lab, REPO } from "../harness/lab.ts";
import { claim } from "../harness/replies.ts";

const worker = ({ messages }) => (messages.at(-1).role === "tool" ? "Done." : claim);

/** A copy of the package with no cache yet, which finds its dependencies in the folder above it. */
function install(lab, folder = join(lab.root, "node_modules/pi-goalpost")) {
  for (const name of ["index.ts", "package.json", "src", "skills"])
    cpSync(join(REPO, name), join(folder, name), { recursive: true });
  mkdirSync(join(lab.root, "node_modules"), { recursive: true });
  for (const name of Object.keys(JSON.parse(readFileSync(join(REPO, "package.json"), "utf8")).dependencies))
    symlinkSync(join(REPO, "node_modules", name.split("/")[0]), join(lab.root, "node_modules", name.split("/")[0]));
  return {
    folder,
    cached: (ending) => globSync(join(folder, `node_modules/.cache/*/*${ending}`)),
    async goal(options = "") {
      const outcome = await lab.pi(["-e", folder, "-p", `/goal ${options} Ship`]);
      assertExit(outcome, 0);
      return outcome.stderr;
    },
  };
}

function reword(file, from, to, encoding = "utf8") {
  const text = readFileSync(file, encoding);
  assert.ok(text.includes(from));
  writeFileSync(file, text.replaceAll(from, to), encoding);
}

describe("the bundle", { concurrency: 2 }, () => {
  it("is what runs, until the source is edited", async () => {
    await using lab = await Lab.open({ extensions: [], worker, newPrefixes: 9 });
    const { folder, cached, goal } = install(lab);
    assert.match(await goal(), /Goal started/);
    rmSync(cached(".v8")[0]);
    reword(cached(".js")[0], "Goal started", "From the bundle", "utf16le");
    assert.match(await goal(), /From the bundle/);

    reword(join(folder, "src/ui/cards.ts"), "Goal started", "From the source");
    assert.match(await goal(), /From the source/);
    assert.equal(cached("").length, 2, "the older bundle and its code are gone");
  });

  it("keeps V8's code once, and again if that is damaged", async () => {
    await using lab = await Lab.open({ extensions: [], worker, newPrefixes: 9 });
    const { cached, goal } = install(lab);
    await goal();
    const [compiled] = cached(".v8");
    const { ino } = statSync(compiled);
    await goal();
    assert.equal(statSync(compiled).ino, ino);

    truncateSync(compiled, 1000);
    await goal();
    assert.ok(statSync(compiled).size > 1000);
    truncateSync(cached(".js")[0], 1000);
    assert.match(await goal(), /Goal started/);
    await goal();
    assert.ok(statSync(cached(".js")[0]).size > 1000, "the next start makes the bundle again");
  });

  it("leaves nothing in the way of other users", { skip: process.getuid() !== 0 }, async () => {
    await using lab = await Lab.open({ extensions: [], worker, newPrefixes: 9 });
    const { folder, goal } = install(lab);
    chownSync(folder, 65534, 65534);
    await goal();
    assert.ok(!existsSync(join(folder, "node_modules")), "its owner could not upgrade it");

    chownSync(folder, 0, 0);
    await goal();
    assert.equal(statSync(join(folder, "node_modules")).mode, statSync(join(lab.root, "node_modules")).mode);
  });

  it("is made for sessions that an app opens together", async () => {
    await using lab = await Lab.open({ extensions: [] });
    const { folder, cached } = install(lab);
    const app = `import * as pi from "@earendil-works/pi-coding-agent";
      const [cwd, path] = process.argv.slice(1);
      await Promise.all([1, 2, 3].map(async () => {
        const loader = new pi.DefaultResourceLoader({ cwd, agentDir: pi.getAgentDir(), additionalExtensionPaths: [path] });
        await loader.reload();
        console.log(loader.getExtensions().extensions.length);
      }));`;
    const args = ["--input-type=module", "-e", app, lab.project, folder];
    assert.equal(execFileSync(process.execPath, args, { cwd: REPO, env: lab.env, encoding: "utf8" }), "1\n1\n1\n");
    assert.equal(cached(".js").length, 1);
  });

  it("is not needed by an install that cannot be written to", async () => {
    await using lab = await Lab.open({ extensions: [], worker, files: SAMPLE });
    const { folder, goal } = install(lab);
    // Permissions would not stop root.
    writeFileSync(join(folder, "node_modules"), "");
    lab.commitAll();
    assert.match(await goal("--tests"), /tests: 2 passed/);
  });

  it("is made by several processes at once, out of git's sight", async () => {
    await using lab = await Lab.open({ extensions: [], worker, newPrefixes: 9 });
    const { cached, goal } = install(lab, join(lab.project, "vendor/50% of a name #1"));
    writeFileSync(join(lab.project, "tsconfig.json"), "not JSON");
    lab.commitAll();
    await Promise.all([goal(), goal(), goal()]);
    assert.equal(cached("").length, 2);
    assert.equal(readdirSync(join(cached(".js")[0], "..")).length, 3, "no draft is left");
    assert.equal(lab.git("status", "--porcelain"), "");
  });
});
