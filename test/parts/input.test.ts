import assert from "node:assert/strict";
import { describe, it } from "node:test";
import * as fc from "fast-check";
import { parseLimit } from "../../src/input/amounts.ts";
import { parseCommand } from "../../src/input/command-line.ts";
import { cleanObjective } from "../../src/input/objective.ts";
import { completions } from "../../src/input/syntax.ts";

describe("amounts", () => {
  const READ = {
    turns: { "50": 50, " 1,000 ": 1000, "2k": 2000, "50 turns": 50, NONE: null },
    tokens: {
      "500k": 5e5,
      "500K": 5e5,
      "2M": 2e6,
      "2m": 2e6,
      "1.5M": 1.5e6,
      "1,000,000": 1e6,
      "1_000": 1000,
      "2 million": 2e6,
    },
    cost: { "5": 5, $5: 5, "$0.50": 0.5, ".5": 0.5, "5 USD": 5, "$1,000.50": 1000.5 },
    time: { "90m": 54e5, "1h30m": 54e5, "1H 30M": 54e5, "1.5h": 54e5, "45s": 45e3, "2 days": 1728e5 },
  };
  const REFUSED = {
    turns: ["0", "-1", "1.5", "1e3", "many", ""],
    tokens: ["1.000", "1,5M", "10,00", "2MB", "9".repeat(30)],
    cost: ["5,50", "€5", "5k", "0", "0,500"],
    time: ["90", "1h30", "1:30", "5 months", "-1h"],
  };
  for (const kind of ["turns", "tokens", "cost", "time"] as const)
    it(`of ${kind} are read as people type them, or refused by name`, () => {
      for (const [typed, amount] of Object.entries(READ[kind]))
        assert.equal(parseLimit(kind, typed, "--x"), amount, typed);
      for (const typed of REFUSED[kind])
        assert.throws(() => parseLimit(kind, typed, "--x"), /--x (takes|cannot)/, typed);
    });
});

describe("/goal", () => {
  const flat = (typed) => {
    const { options, ...request } = parseCommand(typed);
    return { ...request, ...options, ...options?.amounts };
  };
  for (const [typed, expected] of [
    ["", { type: "status" }],
    [" PAUSE\r\n", { type: "pause" }],
    ["Cancel", { type: "clear" }],
    ["resume  cancel", { type: "resume cancel" }],
    ["clear the cache", { type: "start", objective: "clear the cache" }],
    ["resume the upload", { type: "start", objective: "resume the upload" }],
    ["constructor", { type: "start", objective: "constructor" }],
    ["- one\n- two", { objective: "- one\n- two" }],
    ["resume --max-turns 9", { type: "resume", turns: 9 }],
    ["--max-cost none --check none", { type: "configure", cost: null, checks: [] }],
    ["--audit none", { type: "configure", audit: false }],
    ["--audit none of the tests fail", { audit: true, objective: "none of the tests fail" }],
    [
      `--check 'a "b"' --check="c \\"d\\"" It's   "so" \\n`,
      { checks: ['a "b"', 'c "d"'], objective: `It's   "so" \\n` },
    ],
    ["--check “npm test” Ship", { checks: ["npm test"] }],
    ["--MAX-TOKENS=2M\nShip", { tokens: 2e6, objective: "Ship" }],
    ["--max-turns 5 -- --check is broken", { turns: 5, objective: "--check is broken" }],
    ["Make --check work in tsc --noEmit", { objective: "Make --check work in tsc --noEmit" }],
    ["Make --max-turns 5 work", { objective: "Make --max-turns 5 work" }],
    ["-- Support --max-turns 5", { objective: "Support --max-turns 5" }],
    ["--file C:\\goals\\a.md", { file: "C:\\goals\\a.md" }],
  ])
    it(`reads ${JSON.stringify(typed)}`, () => assert.partialDeepStrictEqual(flat(typed), expected));

  for (const [typed, cause] of [
    ["--chek x Ship", /Unknown option '--chek/],
    ["-x Ship", /Unknown option '-x'/],
    ["—check x Ship", /long dash/],
    ["--check", /--check needs a value/],
    ["--check --audit Ship", /--check needs a value/],
    ["--check '' Ship", /--check is empty/],
    ["--check 'npm test Ship", /quote ' is not closed/],
    ["--max-tokens 2 M Ship", /Is "M" part of/],
    ["--max-time 1h 30m Ship", /Is "30m" part of/],
    ["--max-turns 5 --max-turns 6 Ship", /more than once/],
    ["Ship --max-cost=5", /--max-cost comes after/],
    ["Ship --max-turns 5 --audit", /--max-turns comes after/],
    ["Ship --max-time 1h 30m", /--max-time comes after/],
    ["Ship --max-tokens 2 M", /--max-tokens comes after/],
    ["Ship --max-cost 5 --check npm test", /--max-cost comes after/],
    ["Ship\n--max-turns 5\n--check false\n--audit", /--max-turns comes after/],
    ["Ship --max-iterations 5", /--max-iterations comes after/],
    ["--max-tokens 2 billion Ship", /Is "billion" part of/],
    ["--max-time 1h 30 minutes Ship", /Is "30 minutes" part of/],
    ["--max-turns 5 resume", /is a subcommand/],
    ["--file a.md Ship", /not both/],
    ["--next --replace Ship", /cannot be combined/],
  ])
    it(`refuses ${JSON.stringify(typed)}`, () => assert.throws(() => parseCommand(typed), cause));

  it("keeps any objective after -- verbatim", () => {
    const isKept = (text) => parseCommand(`--check x -- ${text}`).objective === text.trim();
    return fc.assert(fc.property(fc.string({ unit: "binary" }), isKept), { seed: 1 });
  });

  it("counts the objective's limit in characters", () => {
    assert.equal(cleanObjective("😀".repeat(50_000)).length, 100_000);
    assert.throws(() => cleanObjective("x".repeat(50_001)), /50,000/);
  });

  it("completes subcommands and options, and nothing in an objective", () => {
    const values = (typed) => completions(typed)?.map(({ value }) => value);
    assert.deepEqual(values("re"), ["resume", "resume cancel", "report"]);
    assert.deepEqual(values("--audit --max-c"), ["--audit --max-cost "]);
    assert.deepEqual(values("resume --max-tu"), ["resume --max-turns "]);
    for (const typed of ["resume", "Fix the", "Fix --max"]) assert.equal(values(typed), undefined);
  });
});
