import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { visibleWidth } from "@earendil-works/pi-tui";
import { wrapShellCommand } from "../../src/pi/ui/layout.ts";
import { toSubject } from "../../src/report/branch.ts";
import { prose } from "../../src/util/markdown.ts";
import { shellQuote } from "../../src/util/text.ts";

test("a subject is the whole line, or else its first sentence or its first words", () => {
  const more = "word ".repeat(30);
  for (const [line, subject] of [
    ["Read dates. Refuse the impossible ones.", "Read dates. Refuse the impossible ones."],
    [`Read ISO dates in parse.js. Then ${more}`, "Read ISO dates in parse.js"],
    [`Do it. Read ISO dates in parse.js! Then ${more}`, "Do it. Read ISO dates in parse.js!"],
    [more, `${"word ".repeat(14).trim()}…`],
    [`${"日".repeat(30)}。${"本".repeat(80)}`, "日".repeat(30)],
    ["😀".repeat(101), `${"😀".repeat(71)}…`],
  ])
    assert.equal(toSubject(line), subject);
});

test("prose keeps its code spans, and is otherwise no markup and calls on nobody", () => {
  for (const [text, markdown] of [
    ["Use `a<b>` in my_file", "Use `a<b>` in my_file"],
    ["<!-- *x*\n![a](b)", "\\<!-- \\*x\\* !\\[a\\](b)"],
    ["Fixes #12, for @dev at https://example.com/a_", "Fixes `#12`, for `@dev` at `https://example.com/a_`"],
    ["# Title", "\\# Title"],
    ["1. One", "1\\. One"],
  ])
    assert.equal(prose(text), markdown);
});

test("a line to paste that is wider than the terminal is still the same command", () => {
  const words = ["printf", "%s|", "/a/long/path".repeat(5), "Don't ''run $(id), \\ or\\' 日本語 \\", "'", "'\\''", ""];
  for (let width = 12; width < 40; width++) {
    const lines = wrapShellCommand(words.map(shellQuote).join(" "), width);
    assert.ok(lines.every((line) => visibleWidth(line) <= width));
    assert.equal(String(execFileSync("sh", ["-c", lines.join("\n")])), `${words.slice(2).join("|")}|`);
  }
});
