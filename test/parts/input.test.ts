import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { OPTIONS } from "../../src/gates/configure.ts";
import { parseLimit } from "../../src/options/amounts.ts";
import { listCompletions } from "../../src/options/help.ts";
import { cleanObjective } from "../../src/options/objective.ts";
import { selectOptions } from "../../src/options/table.ts";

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
  it("counts the objective's limit in characters", () => {
    assert.equal(cleanObjective("😀".repeat(50_000)).length, 100_000);
    assert.throws(() => cleanObjective("x".repeat(50_001)), /50,000/);
  });

  it("completes subcommands and options, and nothing in an objective", () => {
    const values = (typed) => listCompletions(typed, selectOptions(OPTIONS, "command"))?.map(({ value }) => value);
    assert.deepEqual(values("re"), ["resume", "resume cancel", "restore", "report"]);
    assert.deepEqual(values("--audit --max-c"), ["--audit --max-cost "]);
    assert.deepEqual(values("resume --max-tu"), ["resume --max-turns "]);
    for (const typed of ["resume", "Fix the", "Fix --max"]) assert.equal(values(typed), undefined);
  });
});
