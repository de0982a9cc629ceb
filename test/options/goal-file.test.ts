import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { OPTIONS } from "../../src/gates/configure.ts";
import { readGoalFiles } from "../../src/options/goal-file.ts";
import { OptionValues } from "../../src/options/spec.ts";

const cwd = mkdtempSync(join(tmpdir(), "goal-file-"));
after(() => rmSync(cwd, { recursive: true }));

async function read(option: string, text: string) {
  writeFileSync(join(cwd, "goal"), text);
  const warnings: string[] = [];
  const context = { cwd, table: OPTIONS, warn: (warning) => warnings.push(warning) };
  const files = await readGoalFiles(undefined, new OptionValues({ [option]: ["goal"] }), context);
  return { values: files.options.values, warnings };
}

const matter = (options: string) => `---\ngoal:\n  ${options}\n---\nShip\n`;
const MISPLACED = /options under "goal:" on line \d+ are not read as front matter/;

for (const option of ["file", "plan"])
  describe(`the file of --${option}`, () => {
    for (const [text, values] of [
      [matter("check: '! grep -r old src'"), { check: ["! grep -r old src"] }],
      [matter("check: test ! -f old # gone"), { check: ["test ! -f old"] }],
      [matter("check: |-\n    a\n    b"), { check: ["a\nb"] }],
      [matter("max-tokens: 1e6\n  max-turns: 50.0"), { "max-tokens": ["1000000"], "max-turns": ["50"] }],
      [matter("metric: 1.10\n  max-turns: 010"), { metric: ["1.10"], "max-turns": ["010"] }],
      [matter("check:\n  - make test").replaceAll(" ", "\u00a0"), { check: ["make test"] }],
      [`\uFEFF\r\n${matter("prove: true").replaceAll("\n", "\r\n")}`, { prove: ["true"] }],
      ["---\nday: !!str 1\nlint: &lint make lint\ngoal: {check: *lint}\n---\nShip", { check: ["make lint"] }],
      ['// A plan\n{"goal": {"maxCost": 0.50}}', { "max-cost": ["0.50"] }],
      ["---\ngoal: Ship the shop\n---\nShip", {}],
      ['---\ngoal: "fix: the parser"\n---\nShip', {}],
      ["---\ngoal:\ntitle: Shop\n---\nShip", {}],
      ["Goal:\n- tests: all pass\n", {}],
      ['[{\n"goal": {\n"check": "a"}}]', {}],
      ["# Plan\nGoal:\n  Tests: all pass\n", {}],
      ["---\nShip: it: now\n---\nGoal: be quick", {}],
    ] as const)
      it(`is read from ${JSON.stringify(text)}`, async () =>
        assert.deepEqual(await read(option, text), { values, warnings: [] }));

    for (const [text, cause] of [
      [matter("check: ! grep -r old src"), /goal\.check starts with !/],
      [matter("check: ! [ -f old ]"), /goal\.check starts with !/],
      [matter("protect:\n  - test\n  - !test/snapshots"), /goal\.protect starts with !/],
      [matter("protect: *.snap"), /starts with \* in quotes/],
      [matter("check:\n    make test\n    make lint"), /goal\.check has several lines/],
      [matter("max-tokens: 500.000"), /goal\.max-tokens takes a whole number .* not "500\.000"/],
      ['{"goal": {"maxTokens": 500.000}}', /goal\.maxTokens takes a whole number .* not "500\.000"/],
      ['{"goal": {"check": "a", "check": "b"}}', /goal\.check is given twice/],
      ['{"goal": {"check": "a"}, "goal": {"tests": true}}', /goal is given twice/],
      [matter("check: a\nGoal:\n  tests: true"), /goal is given twice/],
      [`# Title\n\n${matter("check: a")}`, /on line 4 are not read as front matter/],
      ["+++\n[goal]\ncheck = 'a'\n+++\nShip", MISPLACED],
      [`// note\n${matter("check: a")}`, MISPLACED],
      [`<!-- note -->\n${matter("chek: a")}`, MISPLACED],
      [`${matter("tests: true")}${matter("check: a")}`, /on line 7 are not read/],
      [`\`\`\`md\n${matter("check: a")}\`\`\``, MISPLACED],
      [matter("check: a").replaceAll("---", "—"), MISPLACED],
      [matter("check: a").replaceAll("  ", "\u3000"), MISPLACED],
      [matter("check:a"), MISPLACED],
      ["---\ngoal:\ncheck: a\n---\nShip", MISPLACED],
      ["---\ngoal:\n  # lint\n  check: a\nShip", MISPLACED],
      ["goal: {check: a}\nShip", MISPLACED],
    ] as const)
      it(`is refused for ${JSON.stringify(text)}`, () => assert.rejects(read(option, text), cause));

    it("may show options in a code block, with a warning", async () => {
      const { values, warnings } = await read(option, `Document this:\n\`\`\`\n${matter("check: a")}\`\`\`\n`);
      assert.deepEqual(values, {});
      assert.match(warnings.join(), /on line 4 are in a code block/);
    });
  });
