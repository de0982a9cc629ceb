// The command that installs a project's dependencies as its lockfiles have them.
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { foldersAbove, relativeTo } from "../util/paths.ts";

interface Installer {
  tool: string;
  lockfiles: string[];
  command(lockfile: string): string;
}

const isYarnClassic = (lockfile: string): boolean => !/^__metadata:/m.test(readFileSync(lockfile, "utf8"));

/** One of each list runs. npm is last, since a stray `npm install` leaves its lockfile beside the project's own. */
const ECOSYSTEMS: Installer[][] = [
  [
    { tool: "pnpm", lockfiles: ["pnpm-lock.yaml"], command: () => "pnpm install --frozen-lockfile" },
    {
      tool: "yarn",
      lockfiles: ["yarn.lock"],
      command: (lockfile) => `yarn install ${isYarnClassic(lockfile) ? "--frozen-lockfile" : "--immutable"}`,
    },
    { tool: "bun", lockfiles: ["bun.lock", "bun.lockb"], command: () => "bun install --frozen-lockfile" },
    { tool: "npm", lockfiles: ["package-lock.json", "npm-shrinkwrap.json"], command: () => "npm ci" },
  ],
  [{ tool: "uv", lockfiles: ["uv.lock"], command: () => "uv sync --frozen" }],
];

function commandIn(folder: string, installers: Installer[]): string | undefined {
  const found = installers.flatMap(({ tool, lockfiles, command }) =>
    lockfiles
      .filter((name) => existsSync(join(folder, name)))
      .map((name) => ({ tool, line: command(join(folder, name)) })),
  );
  const manifest = join(folder, "package.json");
  const named = existsSync(manifest) && /"packageManager"\s*:\s*"(\w+)/.exec(readFileSync(manifest, "utf8"))?.[1];
  return (found.find(({ tool }) => tool === named) ?? found[0])?.line;
}

/** It runs from `cwd`, and follows the nearest lockfile from there up to the repository's root. */
export function defaultSetup(repoRoot: string, cwd: string): string | undefined {
  const start = relativeTo(repoRoot, cwd);
  const steps = ECOSYSTEMS.flatMap((installers) => {
    for (const folder of [start, ...foldersAbove(start)]) {
      const command = commandIn(join(repoRoot, folder), installers);
      if (!command) continue;
      return folder === start ? command : `(cd ${posix.relative(`/${start}`, `/${folder}`)} && ${command})`;
    }
    return [];
  });
  return steps.join(" && ") || undefined;
}
