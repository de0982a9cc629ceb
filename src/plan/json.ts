// The tasks of a JSON file: every object in it that has `passes`.
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { ParsedPlan, Task } from "./task.ts";

/** The fields that may hold a task's own words, best first. Without any of them, its first text does. */
const TITLES = ["title", "name", "description"];

type Field = [key: string, value: Node];

const fieldsOf = (node: Node): Field[] =>
  node.type === "object"
    ? (node.children ?? []).map(({ children = [] }) => [children[0]?.value, children[1] as Node])
    : [];

const passesOf = (node: Node): Node | undefined => fieldsOf(node).findLast(([key]) => key === "passes")?.[1];
const holdsTask = (node: Node): boolean => passesOf(node) !== undefined || (node.children ?? []).some(holdsTask);

const wording = (node: Node): string =>
  node.type === "string" ? node.value.trim() : JSON.stringify(getNodeValue(node));

function detail([key, value]: Field): string[] {
  if (value.type === "null" || value.children?.length === 0 || !wording(value)) return [];
  if (value.type !== "array") return [`${key}: ${wording(value)}`];
  return [`${key}:`, ...(value.children ?? []).map((child) => `- ${wording(child)}`)];
}

/** An object's id and title, and its other fields. */
function partsOf(node: Node): { label: string; rest: Field[] } {
  const fields = fieldsOf(node).filter(([key, value]) => key !== "passes" && !holdsTask(value));
  const id = fields.find(([key]) => key === "id");
  const texts = fields.filter((field) => field !== id && field[1].type === "string" && wording(field[1]));
  const title = TITLES.flatMap((name) => texts.filter(([key]) => key === name))[0] ?? texts[0];
  return {
    label: [id, title].flatMap((field) => (field ? wording(field[1]) : [])).join(": "),
    rest: fields.filter((field) => field !== id && field !== title),
  };
}

/** Whether it has the id or the title that the tasks have, and so is one of their kind. */
const isLike = (node: Node, task: Node): boolean =>
  fieldsOf(node).some(([key]) => ["id", ...TITLES].includes(key) && fieldsOf(task).some(([other]) => other === key));

/** What stands beside a task, or in another list and is like one, but has no `passes`. */
function unmarkedIn(node: Node, task: Node): Node[] {
  const isList = node.type === "array";
  const children = isList ? (node.children ?? []) : fieldsOf(node).map(([, value]) => value);
  const hasTasks = children.some(passesOf);
  // What a task holds reaches the agent as its details.
  if (passesOf(node) && !hasTasks) return [];
  return children.flatMap((child) => {
    const isUnmarked = (isList && hasTasks) || ((isList || hasTasks) && isLike(child, task));
    return isUnmarked && !holdsTask(child) ? [child] : unmarkedIn(child, task);
  });
}

export function readJson(text: string): ParsedPlan {
  const lineNumbers = text.split(/(?<=\n|\r(?!\n))/).flatMap((line, index) => Array(line.length).fill(index + 1));
  const lineAt = (offset: number): number => lineNumbers[Math.min(offset, text.length - 1)] ?? 1;
  const errors: ParseError[] = [];
  // A space for the byte order mark keeps every offset.
  const root = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) throw new Error(`is not valid JSON: ${printParseErrorCode(error.error)} on line ${lineAt(error.offset)}`);
  const texts = root ? fieldsOf(root).filter(([, value]) => value.type === "string" && wording(value)) : [];
  const title = ["title", "name"].flatMap((name) => texts.filter(([key]) => key === name))[0]?.[1].value;
  const plan: ParsedPlan = { title, tasks: [], unread: [], marks: { done: "true", open: "false" } };
  const taskNodes: Node[] = [];

  /** `key` is the name that the node has in its object, which is the id where tasks are a table and not a list. */
  function visit(node: Node, key: string, context: string[]): void {
    if (node.type === "array") for (const child of node.children ?? []) visit(child, "", context);
    if (node.type !== "object") return;
    const { label, rest } = partsOf(node);
    const words = [key, label].filter(Boolean).join(": ");
    const passes = passesOf(node);
    if (passes?.type === "boolean" || passes?.type === "null") {
      const task: Task = {
        description: words || `The task on line ${lineAt(node.offset)}`,
        words,
        context,
        details: rest.flatMap(detail).join("\n"),
        isDone: passes.value === true,
        line: lineAt(passes.offset),
        mark: { offset: passes.offset, length: passes.length },
      };
      plan.tasks.push(task);
      taskNodes.push(node);
    } else if (passes) plan.unread.push(lineAt(passes.offset));
    const inner = node === root || !words ? context : [...context, words];
    for (const [name, value] of fieldsOf(node)) visit(value, name, inner);
  }

  if (root) visit(root, "", []);
  const model = taskNodes[0];
  const unmarked = root && model ? unmarkedIn(root, model) : [];
  const unread = [...plan.unread, ...unmarked.map(({ offset }) => lineAt(offset))];
  return { ...plan, unread: [...new Set(unread)].sort((a, b) => a - b) };
}
