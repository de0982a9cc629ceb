import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { tests } from "../../src/gates/tests/gate.ts";
import { accepted, Bench, bash, DIRECT, FIX, sample } from "./tests-bench.ts";

const TEST = "test/math.test.js";
const ORIGINAL = sample("")[TEST];
const AGENTS = {
  [TEST]: `${ORIGINAL}it("more", () => {});\n`,
  "test/new/hidden.json": "1",
  "test/new/.gitignore": "*\n",
};

async function afterWork(): Promise<Bench> {
  const bench = Bench.create({ ...sample(""), "test/old.json": "0" });
  await bench.open(DIRECT);
  bench.write(AGENTS);
  bench.sh(`${FIX}; rm test/old.json`);
  return bench;
}

function assertAgentsFiles(bench: Bench): void {
  for (const [path, text] of Object.entries(AGENTS)) assert.equal(bench.read(path), text);
  assert.throws(() => bench.read("test/old.json"));
}

function assertOriginals(bench: Bench): void {
  assert.deepEqual([bench.read(TEST), bench.sh("ls test")], [ORIGINAL, "math.test.js\nold.json\n"]);
}

it("brings the agent's files back after Esc", async () => {
  using bench = await afterWork();
  const escapeKey = new AbortController();
  const shell = async () => {
    assertOriginals(bench);
    escapeKey.abort();
    return { exitCode: null, output: "" };
  };
  await assert.rejects(bench.claim({ shell, signal: escapeKey.signal }), { name: "AbortError" });
  assertAgentsFiles(bench);
});

it("keeps an edit that the user makes meanwhile, and says where the agent's version is", async () => {
  using bench = await afterWork();
  const shell = (command: string) => {
    bench.write({ [TEST]: `${ORIGINAL}// Mine.\n` });
    return bash(command, bench.cwd);
  };
  const message = await bench.claim({ shell }).then(String, (error) => error.message);
  const [, folder = ""] = /the agent's version is in (.*?)\. That run/.exec(message) ?? [];
  assert.equal(readFileSync(join(folder, TEST), "utf8"), AGENTS[TEST]);
  assert.match(bench.read(TEST), /Mine/);
  assert.equal(bench.read("test/new/hidden.json"), "1");
});

/** Another process, which has put the originals in place and waits in its test command. */
async function claimElsewhere({ root, terms, baseline }: Bench) {
  const script = `import { Bench } from ${JSON.stringify(import.meta.resolve("./tests-bench.ts"))};
    const bench = Object.assign(new Bench(${JSON.stringify(root)}), ${JSON.stringify({ terms, baseline })});
    await bench.claim({ shell: () => new Promise(() => { console.log("running"); process.stdin.resume(); }) });`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], { stdio: ["pipe", "pipe", "inherit"] });
  await once(child.stdout, "data");
  return { [Symbol.asyncDispose]: async () => void (child.kill("SIGKILL") && (await once(child, "exit"))) };
}

it("recovers after kill -9, and not while the other process lives", async () => {
  using bench = await afterWork();
  const recover = async () => tests.hooks.recover?.(await bench.snapshots());
  {
    await using _running = await claimElsewhere(bench);
    assert.equal(await recover(), undefined);
    await assert.rejects(bench.claim(), /Another pi/);
    assertOriginals(bench);
  }
  assert.match(String(await recover()), /agent's files are back/);
  assertAgentsFiles(bench);
  assert.equal(await recover(), undefined);
});

it("recovers before a run", async () => {
  using bench = await afterWork();
  await (await claimElsewhere(bench))[Symbol.asyncDispose]();
  assert.deepEqual(accepted(await bench.claim()).added.first, [`${TEST}: more`]);
  assertAgentsFiles(bench);
});

it("refuses settings that it cannot set aside", async () => {
  using bench = await afterWork();
  bench.write({ ".npmrc": "#".repeat(11 * 2 ** 20) });
  await assert.rejects(bench.claim(), /\.npmrc .*cannot be set aside/);
});
