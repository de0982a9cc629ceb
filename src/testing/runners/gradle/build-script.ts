// Telling the statements of a Gradle script that decide how the tests run from those that describe the project.
import { isDeepStrictEqual } from "node:util";

/** A string, a comment, a bracket or a line break. */
const TOKEN = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\/\/.*|\/\*[\s\S]*?\*\/|[()[\]{}\n]/g;
/** The first line of a statement such as `test {`, `tasks.withType<Test> {` or `sourceSets.test.java.exclude "A"`. */
const ABOUT_TESTS = /(?<![\w-])(test|Test|testing|compileTest\w+|processTestResources)(?![\w-])/;
/** These name tests without configuring them, as `testImplementation(kotlin("test"))` does. */
const DESCRIPTION = /^(dependencies|plugins|include|import|rootProject|description|group)\b|^(\/\/|\/\*|\*)/;

interface GradleStatement {
  start: number;
  text: string;
}

/** From `start` to the first line break outside all brackets, or to the bracket that closes the block around it. */
function sliceStatement(script: string, start: number): string {
  const rest = script.slice(start);
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(TOKEN)) {
    if ("([{".includes(token)) depth++;
    if (")]}".includes(token)) depth--;
    if (depth < 0 || (depth === 0 && token === "\n")) return rest.slice(0, index);
  }
  return rest;
}

/** The outermost statements about the tests, however deep they lie in other blocks. */
function listTestStatements(script: string): GradleStatement[] {
  const statements: GradleStatement[] = [];
  let readUpTo = 0;
  for (const { 0: line, index: start } of script.matchAll(/\S.*/g)) {
    const isDescription = DESCRIPTION.test(line);
    if (start < readUpTo || !(isDescription || ABOUT_TESTS.test(line.replace(/\s\/\/.*/, "")))) continue;
    const text = /^[/*]/.test(line) ? line : sliceStatement(script, start);
    readUpTo = start + text.length;
    if (!isDescription) statements.push({ start, text });
  }
  return statements;
}

const removeSpace = ({ text }: GradleStatement): string => text.replace(/\s+/g, "");

const readStatementHead = (statement: GradleStatement): string => removeSpace(statement).replace(/[{=].*/, "");

/** The edited script, in which the statements about the tests are the original's. */
export function restoreScriptTestConfig(original: string, edited: string): string {
  const oldStatements = listTestStatements(original);
  const newStatements = listTestStatements(edited);
  if (isDeepStrictEqual(oldStatements.map(removeSpace), newStatements.map(removeSpace))) return edited;

  let restored = "";
  let copiedUpTo = 0;
  const unplaced = new Set(oldStatements);
  for (const statement of newStatements) {
    const counterpart = [...unplaced].find((old) => readStatementHead(old) === readStatementHead(statement));
    if (counterpart) unplaced.delete(counterpart);
    restored += edited.slice(copiedUpTo, statement.start) + (counterpart?.text ?? "");
    copiedUpTo = statement.start + statement.text.length;
  }
  // Nothing says in which block a statement that is gone belongs.
  return unplaced.size > 0 ? original : restored + edited.slice(copiedUpTo);
}
