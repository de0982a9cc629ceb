import assert from "node:assert/strict";
import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { describe, it } from "node:test";
import * as fc from "fast-check";
import { OPTIONS } from "../../src/gates/configure.ts";
import { readGoalFiles } from "../../src/options/goal-file.ts";
import { OptionValues } from "../../src/options/spec.ts";
import { findOpenTasks, findPlanPath, listPlanFiles, markTasks, openPlan } from "../../src/plan/checklist.ts";
import { describePlan } from "../../src/report/plan.ts";
import { stored, tempProject } from "../gates/temp-project.ts";

async function prepare(project, path: string) {
  const { plan, checklist } = openPlan(new OptionValues({ plan: [path] }), project.cwd, project.setup().warn);
  return { config: plan, checklist };
}

async function opened(text: string, name = "PLAN.md") {
  const project = tempProject({ [name]: text });
  const { config, checklist } = await prepare(project, name);
  const ids = (numbers: number[]) => numbers.map((number) => `item-${number}`);
  return {
    ...project,
    config,
    checklist,
    words: checklist.map((item) => item.description),
    text: () => project.read(name),
    edit: (edited: string) => project.write({ [name]: edited }),
    named: () => project.warnings.join().match(/\d+/g)?.map(Number) ?? [],
    /** The plan in words, after a run at which these items were checked. */
    async ran(done: number[]) {
      const items = checklist.map((item) => (ids(done).includes(item.id) ? { ...item, evidence: "seen" } : item));
      return describePlan(config, findOpenTasks(config, project.cwd, items));
    },
    tick: async (done: number[], reopened: number[] = []) =>
      markTasks(stored(config), project.cwd, { done: ids(done), reopened: ids(reopened) }),
  };
}

describe("reading Markdown", () => {
  it("gives each task its words, its place and its sub-points", async () => {
    using file = await opened(`---
goal:
  tests: true
---
# Importer

## Phase 1

- [X] Pick a parser
- [ ] Read the \`[ ] header\`
  on two lines
  - keep the order
    - of columns
  - [ ] with a byte order mark

\`\`\`md
- [ ] an example
\`\`\`

<!--
- [ ] put off
-->

## Phase 2

1. [ ] Write the docs

   They build.

2. Release
   > * [ ] Tag it
`);
    assert.deepEqual(file.checklist.map(Object.values), [
      ["item-1", "Pick a parser", "Under: Phase 1", "It was already ticked in the plan when the goal began."],
      ["item-2", "Read the `[ ] header` on two lines", "Under: Phase 1\n- keep the order\n  - of columns"],
      ["item-3", "with a byte order mark", "Under: Phase 1 > Read the `[ ] header`"],
      ["item-4", "Write the docs", "Under: Phase 2\nThey build."],
      ["item-5", "Tag it", "Under: Phase 2 > Release"],
    ]);
    assert.deepEqual(file.warnings, []);
  });

  it("names no heading that every task stands under", async () => {
    using file = await opened("# Dates\n## Tasks\n- [ ] a\n  - [ ] b\n");
    assert.deepEqual(
      file.checklist.map(({ criteria }) => criteria),
      ["", "Under: a"],
    );
  });

  it("takes no task from front matter, and takes those between rules", async () => {
    using file = await opened("\uFEFF---\r\nnotes:\r\n- [ ] yaml\r\n---\r\n- [ ] a\r\n");
    using ruled = await opened("---\n# Plan\n\n- [ ] a\n\n---\n\n- [ ] b\n\n---\n");
    assert.deepEqual([file.words, ruled.words], [["a"], ["a", "b"]]);
  });

  it("names the lines that look like tasks and are none", async () => {
    using file = await opened(
      "- [ ] a\n- [~] b\n- [] c\n\n### [ ] d\n\n[1] A source\n\n<details>\n- [ ] e\n</details>\n",
    );
    assert.deepEqual(file.words, ["a"]);
    assert.match(file.warnings.join(), /^PLAN.md has what looks like a task.* line 2, 3, 5, 10\.$/);
  });

  it("reads and ticks a box however it is spaced or numbered", async () => {
    for (const line of [
      "- [ ]b",
      "-[ ] b",
      "-\u00a0[\u00a0]\u00a0b",
      "\u00a0\u00a0- [ ] b",
      "-      [ ] b",
      "- [ ]\n  b",
      "- [ ] \n\n  b",
      "a. [ ] b",
      "  (iv) [ ] b",
      "1.2 [ ] b",
      "• [ ] b",
      "- 1. [ ] b",
      "- [ ]* b",
      "- [ ](later) b",
    ]) {
      using file = await opened(`- [ ] a\n${line}\n`);
      assert.deepEqual([file.words.map((words) => words.at(-1)), file.warnings], [["a", "b"], []], line);
      await file.tick([2]);
      assert.equal(file.text(), `- [ ] a\n${line.replace(/\[\s\]/, "[x]")}\n`);
      await file.tick([], [2]);
      assert.equal(file.text(), `- [ ] a\n${line.replace(/\[\s\]/, "[ ]")}\n`);
    }
  });

  it("loses no task to a fence or comment that is nested, unclosed or closed at another indent", async () => {
    for (const between of [
      "```md\n# Guide\n```sh\nnpm i\n```\n```",
      "```md\n```\nnpm i\n```\n```",
      "```js\nrun();",
      "~~~\nrun();\n```",
      "````js\nrun();\n```",
      "  ```js\n  run();\n```",
      "  ```js\nrun();\n  ```",
      "```js\nrun();\n     ```",
      "```js\n/*\n    ```\n*/\n```",
      "<!-- later",
      "<!--\n```\n-->",
      "```html\n<!--\n```",
    ])
      for (const after of ["", "```sh\nmake\n```\n<!-- end -->\n\n"]) {
        using file = await opened(`- [ ] a\n\n${between}\n\n- [ ] b\n\n${after}- [ ] c\n`);
        assert.deepEqual([file.words, file.warnings], [["a", "b", "c"], []], between + after);
      }
  });

  it("names a task between two fences that were both left open", async () => {
    for (const fence of ["```\nnpm test", "```\nnpm test```"])
      for (const gap of fence.endsWith("`") ? ["\n", "\n\n"] : ["\n\n"]) {
        using file = await opened(`- [ ] a\n\n${fence}\n\n- [ ] b${gap}${fence}\n`);
        assert.match(file.warnings.join(), /\b6\b/, fence);
      }
  });

  it("gives a task the examples under it as they were written", async () => {
    using file = await opened("1. [ ] a\n   ```md\n   # $& [ ]\n     - [ ] b\n   ```\n");
    assert.deepEqual(
      [file.checklist.map((item) => item.criteria), file.named()],
      [["```md\n# $& [ ]\n  - [ ] b\n```"], []],
    );
  });

  it("names the boxes in an example whose end is in doubt", async () => {
    using nested = await opened("- [ ] a\n```md\n```sh\n```\n- [ ] b\n```\n");
    using unpaired = await opened("- [ ] a\n```\nrun();\n- [ ] b\n```\nmake\n```\n");
    assert.deepEqual([nested.named(), unpaired.named()], [[5], [4]]);
  });

  it("names every line with an open box of any other kind, and no line that only speaks of one", async () => {
    const open = ["[ ] b", "Step 2: [ ] b", "| b | [ ] |", "☐ b", "* **[ ] b**", "* \\[ \\] b", "+ [  ] b", "* [ ]"];
    const prose = ["Use `- [ ]` boxes", "* [x](a.md)", "+ [a](b)", "[a]: b.md", "list = []", "* **[P]**: in parallel"];
    using file = await opened(["- [ ] a\n- Modify: a.ts", ...open, ...open, ...prose].join("\n\n"));
    assert.deepEqual(file.words, ["a"]);
    assert.deepEqual(
      file.named(),
      Array.from({ length: 16 }, (_, index) => 4 + 2 * index),
    );
  });
});

describe("reading JSON", () => {
  it("takes every object that has passes", async () => {
    const stories = [
      {
        id: "US-1",
        description: "As a user",
        title: "Log in",
        acceptanceCriteria: ["fast", "safe"],
        passes: false,
        notes: "",
      },
      { name: "Epic", features: [{ category: "ui", description: "Dark mode", passes: true }] },
      { step: "Ship", passes: null },
      { title: "Odd", passes: "no" },
    ];
    using file = await opened(JSON.stringify({ project: "Shop", stories }), "prd.json");
    assert.deepEqual(
      file.checklist.map(({ description, criteria, evidence }) => [description, criteria, Boolean(evidence)]),
      [
        ["US-1: Log in", "description: As a user\nacceptanceCriteria:\n- fast\n- safe", false],
        ["Dark mode", "Under: Epic\ncategory: ui", true],
        ["Ship", "", false],
      ],
    );
    assert.match(file.warnings.join(), /not read as one/);
  });

  it("names the line of each story that has no passes", async () => {
    using file = await opened(
      `{"meta": {"name": "shop"}, "epics": [
        {"stories": [{"title": "a", "passes": false, "steps": [{"title": "its own"}]},
          {"text": "b", "Passes": false},
          "c"]},
        {"stories": [
          {"title": "d"}]}],
        "links": [{"url": "x"}]}`,
      "prd.json",
    );
    assert.deepEqual([file.words, file.named()], [["a"], [3, 4, 6]]);
  });

  it("takes the options under goal, and warns of anything else there", async () => {
    const optionsOf = async (goal) => {
      const stories = [{ passes: false, notes: "x".repeat(200_000) }];
      using project = tempProject({ "prd.json": `\uFEFF${JSON.stringify({ stories, goal })}` });
      const given = new OptionValues({ plan: ["prd.json"] });
      const { options: ofFiles } = await readGoalFiles(undefined, given, { ...project.setup(), table: OPTIONS });
      return [ofFiles.values, project.warnings.length];
    };
    assert.deepEqual(await optionsOf({ check: "make", maxCost: 5 }), [{ check: ["make"], "max-cost": ["5"] }, 0]);
    assert.deepEqual(await optionsOf(undefined), [{}, 0]);
    for (const goal of ["Ship the shop", { chekc: "make" }]) assert.deepEqual(await optionsOf(goal), [{}, 1]);
    await assert.rejects(optionsOf({ check: "make", tets: true }), /goal.tets is unknown/);
  });
});

it("keeps the plan's title", async () => {
  for (const [text, title] of [
    ["---\na: 1\n---\n## Notes\n# CSV *import* #\n- [ ] a\n# Later\n", "CSV *import*"],
    ["## Import\n### Steps\n- [ ] a\n", "Import"],
    ["## Phase 1\n- [ ] a\n## Phase 2\n- [ ] b\n", undefined],
    ['{"name": "shop", "title": "Log\\nin", "stories": [{"passes": false}]}', "Log in"],
    ['{"name": "shop", "stories": [{"passes": false}]}', "shop"],
    ['[{"title": "a", "passes": false}]', undefined],
  ]) {
    using file = await opened(text);
    assert.equal(file.config.title, title);
  }
});

it("refuses a file that cannot be a plan, by name", async () => {
  const tasks = (amount: number) => "- [ ] a\n".repeat(amount);
  const cases = {
    "prose.md": ["Only words", /has no task/],
    "done.md": ["- [x] a", /has no open task/],
    "long.md": [tasks(1001), /has 1,001 tasks/],
    "longer.md": [tasks(200_000), /the limit is 1,000 tasks/],
    "huge.md": [tasks(300_000), /is larger than 2 MB/],
    "latin.md": [Buffer.from("- [ ] é", "latin1"), /is not UTF-8/],
    "wide.md": [Buffer.from("- [ ] a", "utf16le"), /is not UTF-8/],
    "cut.json": ['[{"passes": false},\n{', /is not valid JSON.* line 2/],
    "missing.md": [undefined, /does not exist/],
    ".": [undefined, /is not a regular file/],
  };
  using project = tempProject({ "full.md": tasks(1000) });
  for (const [name, [content, problem]] of Object.entries(cases)) {
    if (content) project.write({ [name]: content });
    await assert.rejects(
      prepare(project, name),
      ({ message }) => message.startsWith(`--plan: ${name} `) && problem.test(message),
    );
  }
  assert.equal((await prepare(project, "@full.md")).checklist.length, 1000);
});

describe("ticking", () => {
  const seeded = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 100) };
  const words = fc.constantFrom(
    "Run the tests",
    "Run the tests",
    "é 😀",
    "see [ ] and [x] here",
    '"passes": false',
    "**Bold** `a`",
  );

  async function changesOneMark(render: (marks: boolean[]) => string, marks: boolean[], pick: number, name: string) {
    const start = [...marks, false];
    using file = await opened(render(start), name);
    assert.deepEqual(
      file.checklist.map((item) => Boolean(item.evidence)),
      start,
    );
    const index = pick % start.length;
    await (start[index] ? file.tick([], [index + 1]) : file.tick([index + 1]));
    assert.equal(file.text(), render(start.with(index, !start[index])));
  }

  it("changes exactly one mark of any Markdown", async () => {
    const block = fc.record({
      before: fc.constantFrom("", "", "\n", "\n## Part\n\n", "\nA note.\n\n", "\n~~~\n- [ ] Run the tests\n~~~\n\n"),
      bullet: fc.constantFrom("- ", "* ", "+   ", "-\t", "1. ", "1) ", "> - ", "- Group\n  - ", "- Group\n\t- "),
      gap: fc.constantFrom(" ", "  ", "\t"),
      words,
      after: fc.constantFrom("", "  ", "\n    more words"),
    });
    const property = fc.asyncProperty(
      fc.array(fc.tuple(block, fc.boolean()), { minLength: 1, maxLength: 8 }),
      fc.constantFrom("", "\uFEFF", "---\na: [ ]\n---\n"),
      fc.constantFrom("\n", "\r\n", "\r"),
      fc.nat(),
      async (blocks, head, newline, pick) => {
        const line = ([{ before, bullet, gap, words, after }], isDone) =>
          `${before}${bullet}[${isDone ? "x" : " "}]${gap}${words}${after}`;
        const render = (marks) =>
          (head + blocks.map((it, index) => line(it, marks[index])).join("\n")).replaceAll("\n", newline);
        await changesOneMark(
          render,
          blocks.slice(0, -1).map(([, isDone]) => isDone),
          pick,
          "PLAN.md",
        );
      },
    );
    await fc.assert(property, seeded);
  });

  it("changes exactly one mark of any JSON", async () => {
    const property = fc.asyncProperty(
      fc.array(fc.tuple(words, fc.boolean()), { minLength: 1, maxLength: 8 }),
      fc.constantFrom("", "\uFEFF", '// "passes": false\n'),
      fc.constantFrom(0, 2, "\t"),
      fc.constantFrom("\n", "\r\n"),
      fc.nat(),
      async (tasks, head, indent, newline, pick) => {
        const render = (marks) =>
          (
            head +
            JSON.stringify(
              tasks.map(([title], index) => ({ title, passes: marks[index] })),
              null,
              indent,
            )
          ).replaceAll("\n", newline);
        await changesOneMark(
          render,
          tasks.slice(0, -1).map(([, isDone]) => isDone),
          pick,
          "prd.json",
        );
      },
    );
    await fc.assert(property, seeded);
  });

  it("finds the task among the agent's notes, copies and moves", async () => {
    const start = "## A\n- [ ] Test\n## B\n- [ ] Test\n";
    for (const edited of [
      "Notes\n\n## A\n- [ ] Test\n  - went well\n## B\n- [@] Test\n  done in abc123\n",
      "## Log\n- [ ] Test\n## A\n- [ ] Test\n## B\n- [ ] New\n- [@] Test\n",
      "## B\n- [@] Test\n## A\n- [ ] Test\n",
      "## A (done)\n- [x] Test\n## B (begun)\n* [@]  Test\n",
      "## B\n- [@] Test\n",
    ]) {
      using file = await opened(start);
      file.edit(edited.replace("@", " "));
      await file.tick([2]);
      assert.equal(file.text(), edited.replace("@", "x"));
    }
  });

  it("finds a JSON item after the agent has rewritten the file", async () => {
    const story = (id: number, rest = {}) => ({ id, title: "Same", passes: false, notes: "", ...rest });
    using file = await opened(JSON.stringify([story(1), story(2)]), "prd.json");
    const edited = (passes) => JSON.stringify([story(2, { notes: "Done", passes }), story(1)], null, 2);
    file.edit(edited(false));
    await file.tick([2]);
    assert.equal(file.text(), edited(true));
  });

  it("sets several marks at once, though each changes the length of the text", async () => {
    const render = (...marks) => JSON.stringify(marks.map((passes, id) => ({ id, passes })));
    using file = await opened(render(false, true, false, false), "prd.json");
    await file.tick([1, 3, 4], [2]);
    assert.equal(file.text(), render(true, false, true, true));
  });

  it("ticks neither a task nor a new copy that cannot be told from it", async () => {
    using file = await opened("- [ ] Test\n");
    file.edit("- [ ] Test\n- [ ] Test\n");
    await assert.rejects(file.tick([1]), /cannot be told from a copy/);
    assert.equal(file.text(), "- [ ] Test\n- [ ] Test\n");
  });

  it("leaves a mark that is already right", async () => {
    using file = await opened("- [ ] a\n- [ ] b\n");
    file.edit("- [X] a\n- [ ] b\n");
    await file.tick([1], [2]);
    assert.equal(file.text(), "- [X] a\n- [ ] b\n");
  });

  it("names the tasks that are gone, ticks none in their place, and ticks the rest", async () => {
    using file = await opened("## A\n- [ ] Test\n- [ ] Port\n- [ ] Twin\n- [ ] Twin\n- [ ] Ship\n## B\n- [ ] Test\n");
    file.edit("## A\n- [ ] Port a bit\n- [ ] Twin\n- [ ] Ship\n## B\n- [ ] Test\n");
    await assert.rejects(file.tick([1, 2, 3, 5]), /PLAN.md was deleted or reworded.* for item-1, item-2, item-3\./);
    assert.equal(file.text(), "## A\n- [ ] Port a bit\n- [ ] Twin\n- [x] Ship\n## B\n- [ ] Test\n");
    file.remove("PLAN.md");
    await assert.rejects(file.tick([6]), /PLAN.md does not exist.*item-6/);
  });

  it("keeps a link and a mode, and loses none of several ticks at once", async () => {
    using project = tempProject({ "docs/plan.md": "- [ ] a\n- [ ] b\n" });
    chmodSync(project.path("docs/plan.md"), 0o766);
    symlinkSync("docs/plan.md", project.path("PLAN.md"));
    const { config } = await prepare(project, "PLAN.md");
    await Promise.all(["item-1", "item-2"].map((id) => markTasks(config, project.cwd, { done: [id], reopened: [] })));
    assert.equal(project.read("docs/plan.md"), "- [x] a\n- [x] b\n");
    assert.ok(lstatSync(project.path("PLAN.md")).isSymbolicLink());
    assert.equal(statSync(project.path("docs/plan.md")).mode & 0o777, 0o766);
    assert.deepEqual(readdirSync(project.path("docs")), ["plan.md"]);
    assert.deepEqual(listPlanFiles(config, project.cwd), ["PLAN.md", "docs/plan.md"].map(project.path));
  });
});

describe("what is open in the file", () => {
  it("is told of if it was added, reopened or never read, and not if it is still owed", async () => {
    using file = await opened("- [x] a\n- [ ] b\n- [ ] c\n");
    file.edit("- [ ] a\n- [x] b\n- [ ] c\n- [ ] d\n- [x] e\n- [~] f\n");
    const state = await file.ran([2]);
    const open = [
      { line: 1, text: "a" },
      { line: 4, text: "d" },
      { line: 6, text: "- [~] f" },
    ];
    assert.deepEqual(state.receipt.plan, { path: "PLAN.md", open, openCount: 3 });
    assert.match(state.card.join("\n"), /^the 3 tasks .*\nPLAN.md has 3 open tasks .*line 1 "a", line 4 "d"/);
    assert.match(state.markdown.attention[0], /line 4 `d`/);
  });

  it("is nothing only if the file shows that", async () => {
    using file = await opened("- [ ] a\n");
    await file.tick([1]);
    assert.match((await file.ran([1])).card.join(), /^every task of PLAN.md is checked/);
    file.remove("PLAN.md");
    assert.doesNotMatch((await file.ran([1])).card.join(), /every task/);
  });
});

it("knows a plan under another spelling of its path, and says nothing of its open tasks before a run", async () => {
  using file = await opened("- [ ] a\n- [ ] b\n");
  assert.equal(findPlanPath(new OptionValues({ plan: ["@./PLAN.md"] }), file.cwd), file.config.path);
  assert.deepEqual(describePlan(file.config, undefined).receipt, {
    plan: { path: "PLAN.md", open: null, openCount: null },
  });
});

it("keeps the @ of a path that really has one, and drops that of pi's file mention", async () => {
  using project = tempProject({
    "@docs/PLAN.md": "- [ ] scoped\n",
    "docs/PLAN.md": "- [ ] plain\n",
    "B.md": "- [ ] b\n",
  });
  for (const [typed, path] of [
    ["@docs/PLAN.md", "@docs/PLAN.md"],
    ["@B.md", "B.md"],
  ]) {
    assert.equal((await prepare(project, typed)).config.path, path);
    const context = { cwd: project.cwd, table: OPTIONS, warn() {} };
    const { objective } = await readGoalFiles(undefined, new OptionValues({ plan: [typed] }), context);
    assert.equal(objective, `Every task in ${path} is done.`);
  }
});
