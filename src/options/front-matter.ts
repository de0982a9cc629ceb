// The options under `goal` in a Markdown file's front matter. What cannot be read as it was meant is refused.
import { isMap, isNode, isScalar, type Node, parseDocument, type Scalar, visit } from "yaml";
import { oneLine } from "../util/text.ts";
import { findOptionByKey, isGoalKey, keepSpelling, readKeyed } from "./keyed.ts";
import { OptionValues } from "./spec.ts";
import type { OptionTable } from "./table.ts";

const FRONT_MATTER = /^---(.*?)\n---(.*)$/s;
/** Text copied from a web page or a chat has these, and YAML takes them for letters. */
const NO_BREAK_SPACES = /[\u00a0\u2007\u202f]/g;
/** The key `goal` with no sentence after it, or TOML's table. The group is the start of an object on the same line. */
const GOAL_LINE = /^[\s\p{Cf}]*(?:["']?goal["']?\s*[:：]|\[goal\])\s*(?:\{(.*)|#.*)?$/iu;
const KEY_LINE = /^(\s*)["']?(\w[\w-]*)["']?\s*[:：=]/;

export interface GoalFile {
  /** As the user typed it. */
  name: string;
  text: string;
  /** The options that a file may carry. */
  table: OptionTable;
  warn(text: string): void;
}

function spansLines(scalar: Scalar, yaml: string): boolean {
  const [start, end] = scalar.range ?? [];
  return scalar.type === "PLAIN" && yaml.slice(start, end).includes("\n");
}

/** Make every value under `goal` the text that was typed, and throw for one that YAML reads as something else. */
function keepTypedText(goal: Node, yaml: string, subject: string): void {
  visit(goal, {
    Node(_key, node, ancestors) {
      const pair = ancestors.findLast((each) => "key" in each);
      const key = pair ? `${subject}.${pair.key}` : subject;
      if (node.tag) throw new Error(`${key} starts with !, which YAML reads as a tag and drops. Put it in quotes.`);
      if (!isScalar(node)) return;
      if (spansLines(node, yaml))
        throw new Error(`${key} has several lines, which YAML joins into one. Start each with "- ", or use quotes.`);
      if (typeof node.value === "number" && node.source) node.value = keepSpelling(node.source);
    },
  });
}

function warnOfTopLevelOptions(keys: string[], { name, table, warn }: GoalFile): void {
  const stray = keys.filter((key) => findOptionByKey(key.replace(/^goal[-_.]?(?=.)/i, ""), table));
  if (stray.length)
    warn(`In ${name}, ${stray.join(", ")} at the top of the front matter does not apply. Indent it under "goal:".`);
}

/** Undefined unless this YAML has our options. */
function readYaml(yaml: string, file: GoalFile): OptionValues | undefined {
  const subject = `In ${file.name}, goal`;
  const describe = ({ message }: Error) => `The front matter of ${file.name} cannot be read: ${oneLine(message, 300)}`;
  const document = parseDocument(yaml);
  const [error] = document.errors;
  // Prose between two rules is no YAML either, and is no mistake.
  if (error && /^\s*goal\s*:/im.test(yaml)) throw new Error(describe(error));
  if (error || !isMap(document.contents)) return undefined;

  const pairs = document.contents.items;
  warnOfTopLevelOptions(
    pairs.map(({ key }) => String(key)),
    file,
  );
  const [goal, second] = pairs.filter(({ key }) => isGoalKey(key)).map(({ value }) => value);
  if (second) throw new Error(`${subject} is given twice. Put all of its options under one.`);
  if (!isNode(goal)) return undefined;
  // Other tools keep a sentence under that key.
  if (isScalar(goal) && !String(goal.value).startsWith("-")) return undefined;

  keepTypedText(goal, yaml, subject);
  let object: unknown;
  try {
    object = goal.toJS(document);
  } catch (aliasError) {
    throw new Error(`${describe(aliasError as Error)}. Put a value that starts with * in quotes.`);
  }
  return readKeyed(object, file.table, subject, "refused");
}

/** Whether `lines[at]` is the key `goal` with options under it, and not prose such as "Goal:" above "Tests: all pass". */
function startsOptions(lines: string[], at: number, table: OptionTable): boolean {
  const goalLine = GOAL_LINE.exec(lines[at] ?? "");
  if (!goalLine) return false;
  const following = [goalLine[1] ?? "", ...lines.slice(at + 1, at + 20)];
  const [, indent, key] = KEY_LINE.exec(following.find((line) => !/^\s*(#|$)/.test(line)) ?? "") ?? [];
  if (!key) return false;
  const isOption = findOptionByKey(key, table) !== undefined;
  // Below a rule, this is meant as front matter even if the key is misspelt.
  if (/^\s*---/.test(lines[at - 1] ?? "")) return isOption || indent !== "";
  return isOption && /^[a-z]/.test(key);
}

/** Throw if these lines have options, since they would be taken for prose. An example in a code block gets a warning. */
function requireNoOptions(lines: string[], firstLine: number, { name, table, warn }: GoalFile): void {
  let isInCodeBlock = false;
  for (let at = firstLine; at < lines.length; at++) {
    // A fence on the file's first line came along when its text was copied, and marks no example.
    if (at > 0 && /^\s*(```|~~~)/.test(lines[at] ?? "")) isInCodeBlock = !isInCodeBlock;
    if (!startsOptions(lines, at, table)) continue;
    const subject = `In ${name}, the options under "goal:" on line ${at + 1}`;
    if (isInCodeBlock) warn(`${subject} are in a code block, so they do not apply.`);
    else
      throw new Error(
        `${subject} are not read as front matter. That starts the file, between two lines of ---, and has each option indented under "goal:" as "name: value". To keep them as text, put them in a code block.`,
      );
  }
}

/** `body` is the whole text, unless the front matter is ours. */
export function readFrontMatter(file: GoalFile): { options: OptionValues; body: string } {
  const text = file.text.replace(/\r\n?/g, "\n").trimEnd();
  const [, yaml, body = ""] = FRONT_MATTER.exec(text.trimStart()) ?? [];
  const options = yaml ? readYaml(yaml.replace(NO_BREAK_SPACES, " "), file) : undefined;
  const lines = text.split("\n");
  const firstProseLine = options ? lines.length - body.split("\n").length : 0;
  requireNoOptions(lines, firstProseLine, file);
  return options ? { options, body: body.trim() } : { options: new OptionValues(), body: file.text };
}
