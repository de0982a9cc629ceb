// Reading the tasks of a JSON plan. Every object that has the field `passes` is a task.
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { ParsedPlan, Task } from "./task.ts";

/** The fields that may hold a task's title, best first. Without any of them, its first text field is the title. */
const TITLE_KEYS = ["title", "name", "description"];

type JsonField = [key: string, value: Node];

function listFields(node: Node): JsonField[] {
  if (node.type !== "object") return [];
  return (node.children ?? []).map(({ children = [] }) => [children[0]?.value, children[1] as Node]);
}

const findPasses = (node: Node): Node | undefined => listFields(node).findLast(([key]) => key === "passes")?.[1];
const holdsTask = (node: Node): boolean => findPasses(node) !== undefined || (node.children ?? []).some(holdsTask);

const toText = (node: Node): string =>
  node.type === "string" ? node.value.trim() : JSON.stringify(getNodeValue(node));

function formatField([key, value]: JsonField): string[] {
  if (value.type === "null" || value.children?.length === 0 || !toText(value)) return [];
  if (value.type !== "array") return [`${key}: ${toText(value)}`];
  return [`${key}:`, ...(value.children ?? []).map((child) => `- ${toText(child)}`)];
}

const hasText = ([, value]: JsonField): boolean => value.type === "string" && toText(value) !== "";

/** The field of the first of these keys that is present. */
function findPreferredField(fields: JsonField[], keys: string[]): JsonField | undefined {
  for (const wanted of keys) {
    const field = fields.find(([key]) => key === wanted);
    if (field) return field;
  }
  return undefined;
}

/** An object's id and title as one label, and its other fields. */
function splitObject(node: Node): { label: string; rest: JsonField[] } {
  const fields = listFields(node).filter(([key, value]) => key !== "passes" && !holdsTask(value));
  const id = fields.find(([key]) => key === "id");
  const texts = fields.filter((field) => field !== id && hasText(field));
  const title = findPreferredField(texts, TITLE_KEYS) ?? texts[0];
  const labelFields = [id, title].filter((field) => field !== undefined);
  return {
    label: labelFields.map(([, value]) => toText(value)).join(": "),
    rest: fields.filter((field) => !labelFields.includes(field)),
  };
}

/** Whether the node has a field for an id or a title that this task has too. */
function resemblesTask(node: Node, task: Node): boolean {
  const taskKeys = listFields(task).map(([key]) => key);
  return listFields(node).some(([key]) => ["id", ...TITLE_KEYS].includes(key) && taskKeys.includes(key));
}

/** The nodes that seem to be meant as tasks, but have no `passes`. `sampleTask` shows what a task looks like here. */
function findUnmarked(node: Node, sampleTask: Node): Node[] {
  const isList = node.type === "array";
  const children = isList ? (node.children ?? []) : listFields(node).map(([, value]) => value);
  const hasTasks = children.some(findPasses);
  // What a task holds reaches the agent as its details.
  if (findPasses(node) && !hasTasks) return [];

  function seemsTask(child: Node): boolean {
    if (isList && hasTasks) return true;
    return (isList || hasTasks) && resemblesTask(child, sampleTask);
  }
  return children.flatMap((child) =>
    seemsTask(child) && !holdsTask(child) ? [child] : findUnmarked(child, sampleTask),
  );
}

/** It gives the number of the line that an offset is on. */
type LineFinder = (offset: number) => number;

function createLineFinder(text: string): LineFinder {
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  const lineByOffset = lines.flatMap((line, index) => Array(line.length).fill(index + 1));
  return (offset) => lineByOffset[Math.min(offset, text.length - 1)] ?? 1;
}

function parseJson(text: string, findLine: LineFinder): Node | undefined {
  const errors: ParseError[] = [];
  // A space for the byte order mark keeps every offset.
  const root = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error)
    throw new Error(`is not valid JSON: ${printParseErrorCode(error.error)} on line ${findLine(error.offset)}`);
  return root;
}

/** The tasks in the file's order, and the nodes that look like a task and are not read as one. */
function collectTasks(root: Node, findLine: LineFinder): { tasks: Task[]; unread: Node[] } {
  const tasks: Task[] = [];
  const unread: Node[] = [];
  let firstTaskNode: Node | undefined;

  /** `key` is the node's name in its object. Where tasks are the values of an object, that name is their id. */
  function visit(node: Node, key: string, context: string[]): void {
    if (node.type === "array") for (const child of node.children ?? []) visit(child, "", context);
    if (node.type !== "object") return;
    const { label, rest } = splitObject(node);
    const name = [key, label].filter(Boolean).join(": ");
    const passes = findPasses(node);
    if (passes?.type === "boolean" || passes?.type === "null") {
      firstTaskNode ??= node;
      tasks.push({
        description: name || `The task on line ${findLine(node.offset)}`,
        firstLine: name,
        context,
        details: rest.flatMap(formatField).join("\n"),
        isDone: passes.value === true,
        line: findLine(passes.offset),
        mark: { offset: passes.offset, length: passes.length },
      });
    } else if (passes) unread.push(passes);
    const innerContext = node === root || !name ? context : [...context, name];
    for (const [childKey, value] of listFields(node)) visit(value, childKey, innerContext);
  }

  visit(root, "", []);
  const unmarked = firstTaskNode ? findUnmarked(root, firstTaskNode) : [];
  return { tasks, unread: [...unread, ...unmarked] };
}

export function readJson(text: string): ParsedPlan {
  const marks = { done: "true", open: "false" };
  const findLine = createLineFinder(text);
  const root = parseJson(text, findLine);
  if (!root) return { title: undefined, tasks: [], unreadLines: [], marks };
  const titleField = findPreferredField(listFields(root).filter(hasText), ["title", "name"]);
  const { tasks, unread } = collectTasks(root, findLine);
  const unreadLines = new Set(unread.map(({ offset }) => findLine(offset)));
  return { title: titleField?.[1].value, tasks, unreadLines: [...unreadLines].sort((a, b) => a - b), marks };
}
