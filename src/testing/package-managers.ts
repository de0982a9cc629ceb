// The package managers: how each is recognized, and the commands that it offers.
import { posix } from "node:path";
import { listPytestOptions } from "./runners/python/uv-lock.ts";

export interface PackageManager {
  name: string;
  lockfiles: string[];
  /** Goes before the name of an installed program to run it. */
  exec: string;
  /** The command that installs exactly what the lockfile says. Without it, the user names a set-up command. */
  install?(readLockfile: () => string): string;
}

export interface JavaScriptPackageManager extends PackageManager {
  /** Runs the package's test script. */
  test: string;
  /** Goes before the name of any other script to run it. */
  run: string;
  /** Runs the test script of every package of a workspace. `hasFile` looks in the workspace's root. */
  testWorkspace(hasFile: (name: string) => boolean): string;
  /** The file that declares a workspace, if that is not package.json. */
  workspaceFile?: string;
  /** Its config files, apart from those with the usual names `.NAMErc` and `NAME.config.js`. */
  configFiles?: string[];
  /** What makes it go on to the next package after a failure. A shim is runners/javascript/injected/NAME.sh. */
  keepGoing?: { shims: string[]; environment: Record<string, string> };
}

const NPM_TEST_WORKSPACE = "npm test --workspaces --if-present";

export const NPM: JavaScriptPackageManager = {
  name: "npm",
  lockfiles: ["package-lock.json", "npm-shrinkwrap.json"],
  exec: "npx --no-install",
  install: () => "npm ci",
  test: "npm test",
  run: "npm run",
  testWorkspace: () => NPM_TEST_WORKSPACE,
};

/** npm is last, because a stray `npm install` leaves its lockfile beside the project's own. */
export const JAVASCRIPT_MANAGERS: JavaScriptPackageManager[] = [
  {
    name: "pnpm",
    lockfiles: ["pnpm-lock.yaml"],
    exec: "pnpm exec",
    install: () => "pnpm install --frozen-lockfile",
    test: "pnpm test",
    run: "pnpm run",
    testWorkspace: () => "pnpm --recursive --no-bail run test",
    workspaceFile: "pnpm-workspace.yaml",
    configFiles: ["pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs"],
    // From version 12, pnpm is not a Node program, so the preload cannot reach it.
    keepGoing: { shims: ["pnpm"], environment: { pnpm_config_bail: "false" } },
  },
  {
    name: "yarn",
    lockfiles: ["yarn.lock"],
    exec: "yarn run",
    install(readLockfile) {
      const isYarn1 = !/^__metadata:/m.test(readLockfile());
      return isYarn1 ? "yarn install --frozen-lockfile" : "yarn install --immutable";
    },
    test: "yarn test",
    run: "yarn run",
    // Yarn 1 fails at a package that has no test script, and npm can run what Yarn 1 installed.
    testWorkspace: (hasFile) =>
      hasFile(".yarnrc.yml") ? "yarn workspaces foreach --all --exclude . run test" : NPM_TEST_WORKSPACE,
  },
  {
    name: "bun",
    lockfiles: ["bun.lock", "bun.lockb"],
    exec: "bun run",
    install: () => "bun install --frozen-lockfile",
    // `bun test` would start bun's own runner, and not the script.
    test: "bun run test",
    run: "bun run",
    testWorkspace: () => "bun run --filter '*' test",
  },
  NPM,
];

export const PYTHON_MANAGERS: PackageManager[] = [
  {
    name: "uv",
    lockfiles: ["uv.lock"],
    exec: "uv run --frozen",
    install: (readLockfile) => ["uv sync --frozen", ...listPytestOptions(readLockfile())].join(" "),
  },
  { name: "poetry", lockfiles: ["poetry.lock"], exec: "poetry run" },
  { name: "pdm", lockfiles: ["pdm.lock"], exec: "pdm run" },
  { name: "pipenv", lockfiles: ["Pipfile.lock"], exec: "pipenv run" },
];

/** A project uses at most one manager from each list. */
export const ECOSYSTEMS: PackageManager[][] = [JAVASCRIPT_MANAGERS, PYTHON_MANAGERS];

const LOCKFILES = new Set([...ECOSYSTEMS.flat().flatMap(({ lockfiles }) => lockfiles), "go.sum"]);

/** Managers that the table lacks, such as Cargo and Bundler, end the name with ".lock". */
export const isLockfile = (path: string): boolean => LOCKFILES.has(posix.basename(path)) || /[^/]\.lockb?$/.test(path);
