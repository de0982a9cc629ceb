import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { GATES } from "../../src/gates/list.ts";
import { resolveChanges, resolveFlags, resolveOptions, resolvePreferences } from "../../src/options/resolve.ts";
import { OptionValues } from "../../src/options/spec.ts";

/** "check=a check=b tests" as values. */
function parse(text: string) {
  const values = {};
  for (const [name, value = "true"] of text.match(/\S+/g)?.map((word) => word.split("=")) ?? [])
    values[name] = [...(values[name] ?? []), value];
  return values;
}

function toSources({ agent, ...places }: Record<string, string>) {
  const read = (place: string, text: string) => new OptionValues(parse(text), (name) => `${place}.${name}`);
  const sources = Object.fromEntries(Object.entries(places).map(([place, text]) => [place, read(place, text)]));
  return agent === undefined ? sources : { ...sources, line: read("agent", agent), isFromAgent: true };
}

function testTable(resolve, rows: [rule: string, places: Record<string, string>, expected: string][]) {
  for (const [rule, places, expected] of rows)
    it(rule, () => assert.deepEqual(resolve(toSources(places)).values, parse(expected)));
}

describe("a new goal's options", () => {
  testTable(
    (sources) => resolveOptions(GATES, sources),
    [
      ["the line is above the flags", { line: "max-cost=1", flags: "max-cost=2" }, "max-cost=1"],
      ["the flags are above the files", { flags: "setup=a", files: "setup=b" }, "setup=a"],
      ["the files are above the settings", { files: "max-cost=none", settings: "max-cost=4" }, "max-cost=none"],
      ["the settings fill in the rest", { line: "commit", settings: "setup=a check=b" }, "commit setup=a check=b"],
      ["the setting freshAfter stays with the session", { settings: "fresh-after=60k" }, ""],
      ["a list adds to a file's", { line: "check=a", files: "check=b" }, "check=b check=a"],
      ["a list replaces a file's none", { line: "check=a", files: "check=none" }, "check=a"],
      ["none replaces a list", { line: "check=none", files: "check=b", settings: "check=c" }, "check=none"],
      ["the user's list replaces the settings'", { line: "check=a", settings: "check=c" }, "check=a"],
      ["a file's list replaces the settings'", { files: "check=b", settings: "check=c" }, "check=b"],
      ["the agent's list adds to the settings'", { agent: "check=a", settings: "check=c" }, "check=c check=a"],
      ["the flags' list is left to the flags' gate", { line: "check=a", flags: "check=b" }, "check=a"],
      ["a gate of the flags alone is left to them", { flags: "tests", settings: "prove" }, ""],
      [
        "a gate takes what the flags have settled",
        { line: "prove", flags: "tests-command=a", settings: "tests-command=b tests-report=c" },
        "prove tests-command=a tests-report=c",
      ],
      ["a file's gate is merged with the flags' later", { flags: "target=1", files: "target=2" }, "target=2"],
      ["a gate that is off takes nothing", { line: "tests=no", flags: "prove", settings: "prove" }, "tests=no"],
      ["a command of none turns its gate off", { line: "maximize=none", flags: "target=5" }, "maximize=none"],
    ],
  );

  it("names each option as its own place does, and an absent one as the line would", () => {
    const { label } = resolveOptions(GATES, toSources({ line: "tests", files: "check=a", settings: "prove setup=b" }));
    assert.deepEqual(["tests", "check", "prove", "setup", "tests-command"].map(label), [
      "line.tests",
      "files.check",
      "settings.prove",
      "settings.setup",
      "line.tests-command",
    ]);
  });
});

describe("the flags", () => {
  testTable(
    (sources) => resolveFlags(GATES, sources),
    [
      ["a file completes their gate", { flags: "target=5", files: "minimize=a audit" }, "target=5 minimize=a"],
      ["a file's list stays with its goal", { flags: "tests", files: "tests-files=a" }, "tests"],
      [
        "the settings complete their gate",
        { flags: "tests", settings: "tests-report=a check=b" },
        "tests tests-report=a",
      ],
      ["a gate that they turn off stays off", { flags: "tests=false", settings: "prove" }, "tests=false"],
    ],
  );

  it("are above the settings for the process's preferences", () => {
    const sources = toSources({ flags: "on-stop=none", settings: "on-stop=a confirm" });
    assert.deepEqual(resolvePreferences(sources), { onStop: undefined, confirm: true });
  });
});

describe("a change to a goal", () => {
  const goal = { gates: { tests: {} }, setup: "old", process: 1 };
  testTable(
    (sources) => resolveChanges(GATES, sources, goal, 2),
    [
      ["the settings are not read again", { line: "prove", settings: "tests-report=a max-cost=1 check=b" }, "prove"],
      ["the flags' limits and gates are left to the core", { flags: "max-cost=1 check=a commit" }, "commit"],
      ["a flag's other set-up applies", { flags: "setup=new" }, "setup=new"],
      ["a flag's same set-up does not run again", { flags: "setup=old" }, ""],
      ["the line's same set-up does run again", { line: "setup=old", flags: "setup=new" }, "setup=old"],
    ],
  );
  testTable(
    (sources) => resolveChanges(GATES, sources, { gates: {}, setup: "old", process: 1 }, 1),
    [
      ["a new gate takes the settings", { line: "tests", settings: "tests-report=a check=b" }, "tests tests-report=a"],
      ["a flag joins only once", { flags: "setup=new" }, ""],
    ],
  );
});
