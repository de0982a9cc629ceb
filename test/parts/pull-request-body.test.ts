import assert from "node:assert/strict";
import { test } from "node:test";
import { marked } from "marked";
import { buildGoal } from "../../src/goal/state.ts";
import { formatDescription } from "../../src/report/description.ts";
import { buildReceipt } from "../../src/report/receipt.ts";
import { formatBranchMarkdown } from "../../src/report/receipt-markdown.ts";
import { hideSecrets } from "../../src/util/secrets.ts";

function writeBody(fields, earlier = undefined): string {
  const goal = { ...buildGoal({ objective: "Ship", checklist: [], gates: {}, limits: {} }, 0), ...fields };
  return formatBranchMarkdown(goal, buildReceipt(goal, 0), earlier);
}

const renderOutsideCode = (markdown: string): string =>
  marked.parse(markdown, { async: false }).replace(/<code[^>]*>[\s\S]*?<\/code>/g, "");

test("a description keeps its headings, lists, tables and code", () => {
  const text =
    "## Why\n\nIt **tripled** in `a<b>`.\n\n- [x] One\n  1. Nested\n- [ ] Two\n\n```js\nconst MAX=1; // @dev <b>\n```\n\n| a | b |\n| --- | --- |\n| 1 | `x\\|y` |\n\n> Quoted";
  assert.equal(formatDescription(`<!-- Fill this in -->\r\n${text}`), text);
});

test("a description mentions nobody, closes nothing, and holds no HTML, image or link", () => {
  for (const text of [
    "Thanks @dev, \\@dev, @<!-- -->dev, &commat;dev, &#64;dev, **@dev** and [@dev](x)",
    "`a`@dev ``b`c``@dev `@dev",
    "# Fixes #12\n\n- Closes GH-12\n\n| @dev |\n|-|\n| `a|b` @dev |",
    '![a](https://example.com/a.png) ![a][b] <img src="x">\n\n[b]: https://example.com/b.png',
    "<details>\n<summary>@dev</summary>\n\n<!-- never closed",
    "- a\n  ```\n  ````\n@dev <b>",
  ]) {
    const html = renderOutsideCode(formatDescription(text));
    assert.doesNotMatch(html, /@dev|#12|GH-12|<(img|a|b|details|summary|!--)[ >]/, text);
  }
});

test("the title is the plan's or the subject, the description comes next, and only the user closes an issue", () => {
  const fields = {
    objective: "Ship it. Fixes #450, not `fixes #1`",
    commitMessage: "fix: it\n\nWhy",
    prDescription: "Hi",
  };
  assert.match(writeBody(fields), /^# fix: it\n\nHi\n\nFixes #450\n\n\*\*Goal/);
  assert.match(writeBody({ ...fields, plan: { path: "P", title: "Tidy", locators: [] } }), /^# Tidy\n/);
  assert.doesNotMatch(writeBody({ ...fields, isDrafted: true }), /Fixes #450/);
});

test("cost, model and hashes are folded away", () => {
  const usage = { turns: 2, tokens: 9, cost: 1, time: 0 };
  const [shown, folded] = writeBody({ usage, model: "m/x", commits: [{ sha: "abc123", subject: "One" }] }).split(
    "<details>",
  );
  assert.doesNotMatch(shown, /\$1|m\/x|abc123/);
  assert.match(folded, /\$1\.00.*m\/x.*abc123/s);
});

test("values are hidden wherever a command appears", () => {
  for (const [command, shown] of [
    ['A=1 B=\'x y\' C="x \\" y" run --reporter=dot', "A=… B=… C=… run --reporter=dot"],
    ["export PGPASSWORD=x; run --token=x && [ a == b ]", "export PGPASSWORD=…; run --token=… && [ a == b ]"],
    ["docker run --env=KEY=x psql postgres://me:x@db", "docker run --env=KEY=… psql postgres://me:…@db"],
    ["KEY='cut short", "KEY=…"],
  ])
    assert.equal(hideSecrets(command), shown);
  const command = "db=made-up KEY=made-up run";
  const body = writeBody({
    setup: command,
    evidence: `I ran ${command}`,
    prDescription: `\`\`\`sh\n${command}\n\`\`\``,
  });
  assert.deepEqual([body.includes("made-up"), body.match(/db=… KEY=… run/g).length], [false, 3]);
});

test("the text of a whole branch fits in a pull request, and keeps every section", () => {
  const checklist = Array.from({ length: 500 }, (_, id) => ({ id, description: "Task ".repeat(50), evidence: "Done" }));
  const long = {
    checklist,
    objective: "Line @dev\n".repeat(5000),
    evidence: "@dev ".repeat(9000),
    prDescription: "Hi\n\n".repeat(9),
  };
  let body = writeBody(long);
  for (let round = 0; round < 3; round++) {
    assert.ok(body.length <= 65_536 && body.length > 30_000, String(body.length));
    assert.doesNotMatch(renderOutsideCode(body), /@dev/);
    assert.equal(body.match(/^## Tasks\n[\s\S]*?^- and \d+ more$[\s\S]*?^<\/details>$/gm).length, round + 1);
    body = writeBody(long, body);
  }
});
