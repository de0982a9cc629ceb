// Reading deno.json: its tasks, and which of its fields bear on the tests.
import { isDeepStrictEqual } from "node:util";
import { parse } from "jsonc-parser";
import { joinPaths } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";

const DENO_CONFIGS = ["deno.json", "deno.jsonc"];
const TEST_FIELDS = ["tasks", "test", "exclude", "permissions"];

type DenoTask = string | { command?: string; dependencies?: string[] };

const parseConfig = (text: string): Record<string, unknown> => ({ ...parse(text) });

/** A package for Node may have a deno.json too, to be published with it. */
export function isDenoProject(folder: string, project: Project): boolean {
  return DENO_CONFIGS.some((name) => project.hasFile(folder, name)) && !project.hasFile(folder, "package.json");
}

/** The script of a task of the folder, with the tasks that it depends on before it. */
export function readDenoTask(name: string, folder: string, project: Project): string | undefined {
  const text = DENO_CONFIGS.map((file) => project.read(joinPaths(folder, file))).find(Boolean) ?? "";
  const tasks = parseConfig(text).tasks as Record<string, DenoTask> | undefined;
  const task = tasks?.[name];
  if (!task || typeof task === "string") return task;
  const earlier = Array.isArray(task.dependencies) ? task.dependencies.map((each) => `deno task ${each}`) : [];
  return [...earlier, task.command ?? ""].join("\n");
}

/** The edited deno.json, with the fields that configure the tests as they were in the original. */
export function restoreDenoTestConfig(originalText: string, editedText: string): string {
  const original = parseConfig(originalText);
  const edited = parseConfig(editedText);
  if (TEST_FIELDS.every((field) => isDeepStrictEqual(original[field], edited[field]))) return editedText;
  for (const field of TEST_FIELDS) edited[field] = original[field];
  return `${JSON.stringify(edited, null, 2)}\n`;
}
