// Imports run one way, as docs/architecture.md says.
import assert from "node:assert/strict";
import { globSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { it } from "node:test";

const SOURCE = resolve(import.meta.dirname, "../../src");

/** Each folder may import only from itself and from those before it. */
const LAYERS = [
  "util",
  "goal",
  "options",
  "git",
  "snapshots",
  "testing",
  "plan",
  "gates",
  "report",
  "engine",
  "prompts",
  "cli",
  "pi",
];

const layerOf = (path: string) => path.split(sep)[0];

const imports = globSync("**/*.ts", { cwd: SOURCE }).flatMap((file) =>
  [...readFileSync(join(SOURCE, file), "utf8").matchAll(/^(?:import|export)\b[^;]*?"([^"]+)";$/gm)].map(
    ([, target]) => ({ file, target }),
  ),
);

it("knows every folder of the source", () => {
  assert.deepEqual(readdirSync(SOURCE).sort(), LAYERS.toSorted());
});

it("has each folder import only from those before it", () => {
  const upward = imports.filter(
    ({ file, target }) =>
      target.startsWith(".") && LAYERS.indexOf(layerOf(join(dirname(file), target))) > LAYERS.indexOf(layerOf(file)),
  );
  assert.deepEqual(upward, []);
});

it("imports pi only in the folder pi", () => {
  const layers = imports.filter(({ target }) => target.startsWith("@earendil-works/")).map(({ file }) => layerOf(file));
  assert.deepEqual([...new Set(layers)], ["pi"]);
});

it("starts processes in one file", () => {
  const files = imports.filter(({ target }) => target === "node:child_process").map(({ file }) => file);
  assert.deepEqual(files, [join("util", "exec.ts")]);
});

it("has one dynamic import", () => {
  const files = globSync("**/*.ts", { cwd: SOURCE });
  const importing = files.filter((file) => /\bimport\("/.test(readFileSync(join(SOURCE, file), "utf8")));
  assert.deepEqual(importing, [join("pi", "lazy-session.ts")]);
});

it("keeps the core free of the clock and of files", () => {
  const outside = imports.filter(
    ({ file, target }) => layerOf(file) === "goal" && /^node:(?!crypto$|util$)/.test(target),
  );
  assert.deepEqual(outside, []);
  for (const file of globSync("goal/*.ts", { cwd: SOURCE }))
    assert.doesNotMatch(readFileSync(join(SOURCE, file), "utf8"), /Date\.now|setTimeout/, file);
});
