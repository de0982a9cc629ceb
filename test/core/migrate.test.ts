// What the sessions of released versions become.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { GATES } from "../../src/gates/list.ts";
import { decode } from "../../src/goal/migrate.ts";

function readSpecs(format: number) {
  const text = readFileSync(new URL(`../fixtures/format-${format}.jsonl`, import.meta.url), "utf8");
  const entries = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return entries.filter(({ data }) => data?.terms).map(({ data }) => decode(data, GATES).terms);
}

it("has a branch of format 3 commit everything, and no other goal", () => {
  const listChoices = (format: number) => [...new Set(readSpecs(format).map((spec) => spec.commitsEverything))];
  assert.deepEqual([1, 2, 3, 4].map(listChoices), [[undefined], [undefined], [true], [undefined]]);
});

it("has the wildcards of --protect cover folders from format 2 on", () => {
  const listSets = (format: number) => readSpecs(format).flatMap(({ gates }) => gates.protect ?? []);
  assert.deepEqual([listSets(1)[0].coversFolders, listSets(2)[0].coversFolders], [false, true]);
});
