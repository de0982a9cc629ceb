import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { Bench, bash, DIRECT, FIX, sample } from "./tests-bench.ts";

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
  const [, folder = ""] = / is in (.*?)\. That run/.exec(message) ?? [];
  assert.equal(readFileSync(join(folder, TEST), "utf8"), AGENTS[TEST]);
  assert.match(bench.read(TEST), /Mine/);
  assert.equal(bench.read("test/new/hidden.json"), "1");
});

it("refuses settings that it cannot set aside", async () => {
  using bench = await afterWork();
  bench.write({ ".npmrc": "#".repeat(11 * 2 ** 20) });
  await assert.rejects(bench.claim(), /\.npmrc .*cannot be set aside/);
});
