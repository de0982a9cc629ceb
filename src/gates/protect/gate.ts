// Protected files have the contents that they had when the user named them.

import { Type } from "typebox";
import { span } from "../../util/markdown.ts";
import { projectPath } from "../../util/paths.ts";
import { count, exact, listSome, oneLine, plain } from "../../util/text.ts";
import type { Gate } from "../gate.ts";
import { isProtected, listProtectedChanges } from "./compare.ts";
import { countFiles, listGlobs, mergeProtectConfigs, type ProtectConfig, protectConfigSchema } from "./config.ts";
import { configureProtect } from "./configure.ts";

const MOST_CHANGES_KEPT = 100;

const NO_WAY_ROUND =
  'If the objective cannot be met without that change, the right move is update_goal with status "blocked", and not a way round.';

const changedByAgent = (changes: string[]): string =>
  `Protected files differ from when the user named them: ${listSome(changes, 20)}. Put them back exactly as they were. ${NO_WAY_ROUND}`;

const changedByGate = (changes: string[]): string =>
  `Running the checks changed protected files: ${listSome(changes, 20)}. Put them back, and stop whatever writes them. If they are the check's own output, set status "blocked" and tell the user, who can exclude them. ${NO_WAY_ROUND}`;

export const protect: Gate<ProtectConfig, string[]> = {
  id: "protect",
  kind: "files",
  options: {
    protect: {
      value: "GLOB",
      help: "Files that may not be changed, deleted or added; !GLOB makes an exception",
      repeats: true,
      hasSetting: true,
    },
  },
  schema: { config: protectConfigSchema, result: Type.Array(Type.String()) },

  async configure(options, setup) {
    const globs = options.many("protect") ?? [];
    try {
      const config = await configureProtect(globs, setup);
      return { config: config?.length ? config : null };
    } catch (error) {
      throw new Error(`${options.label("protect")}: ${(error as Error).message}.`, { cause: error });
    }
  },
  merge: mergeProtectConfigs,

  async run({ config }, context) {
    const changes = await listProtectedChanges(config, context);
    const result = changes.slice(0, MOST_CHANGES_KEPT);
    if (!changes.length) return { result, summary: "", explanation: "Protected files are unchanged." };
    const names = changes.map((change) => oneLine(change, 500));
    return {
      result,
      summary: `protected ${exact(changes.length)} changed`,
      refusal: `protected files differ: ${listSome(names, 3)}`,
      explanation: (context.earlier.length ? changedByGate : changedByAgent)(names),
    };
  },

  guardWrite(config, cwd, path) {
    if (!isProtected(config, cwd, path)) return undefined;
    return `${projectPath(cwd, path)} is protected by the goal and may not be changed or added. ${NO_WAY_ROUND}`;
  },

  describe({ config, result }) {
    const globs = listGlobs(config);
    const files = count(countFiles(config), "file");
    const changes = result ? result.map(span).join(", ") || "unchanged" : "not compared yet";
    return {
      brief: [`No file matching ${globs.map((glob) => JSON.stringify(glob)).join(", ")} is changed, deleted or added.`],
      status: [`protect: ${plain(globs.join(", "))} (${files})`],
      card: result ? ["protected files are unchanged"] : [],
      receipt: { protected: { globs, files: countFiles(config), changed: result ?? null } },
      markdown: { items: [`Protected ${globs.map(span).join(", ")} (${files}): ${changes}`] },
    };
  },
};
