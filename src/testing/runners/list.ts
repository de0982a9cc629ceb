// Every runner that we know, and the questions that are put to all of them.
import { posix } from "node:path";
import type { Project } from "../project.ts";
import type { ShellStep } from "../steps.ts";
import { bun } from "./bun/runner.ts";
import { cargo } from "./cargo/runner.ts";
import { deno } from "./deno/runner.ts";
import { go } from "./go/runner.ts";
import { gradle } from "./gradle/runner.ts";
import { jest } from "./jest/runner.ts";
import type { Language } from "./language.ts";
import { maven } from "./maven/runner.ts";
import { mocha } from "./mocha/runner.ts";
import { nodeTest } from "./node-test/runner.ts";
import { pytest } from "./pytest/runner.ts";
import type { ManifestFormat, Reporter, Runner } from "./runner.ts";
import { tape } from "./tape/runner.ts";
import { unittest } from "./unittest/runner.ts";
import { vitest } from "./vitest/runner.ts";

export const RUNNERS: Runner[] = [
  nodeTest,
  vitest,
  jest,
  mocha,
  tape,
  bun,
  deno,
  pytest,
  unittest,
  go,
  cargo,
  maven,
  gradle,
];

export const LANGUAGES: Language[] = [...new Set(RUNNERS.map(({ language }) => language))];

export const REPORTERS: Reporter[] = RUNNERS.flatMap(({ report }) => ("parse" in report ? report : []));

export const isAutoloaded = (path: string): boolean => RUNNERS.some(({ files }) => files?.autoloaded?.test(path));

/** A file such as conftest.py marks a project, but may be in any folder of it, so it marks no package. */
export const PACKAGE_MANIFESTS = LANGUAGES.flatMap(({ manifests }) => manifests).filter((name) => !isAutoloaded(name));

export function isPackageRoot(folder: string, project: Project): boolean {
  return PACKAGE_MANIFESTS.some((name) => project.hasFile(folder, name));
}

export const hasTestFileName = (path: string): boolean => LANGUAGES.some(({ testFiles }) => testFiles.test(path));

export function findLanguage(path: string): Language | undefined {
  return LANGUAGES.find(({ sourceFiles }) => sourceFiles.test(path));
}

/** How to split a file that both describes a project and configures its tests, if the path is one. */
export function findManifestFormat(path: string): ManifestFormat | undefined {
  const formats = RUNNERS.flatMap(({ files }) => files?.manifest ?? []);
  return formats.find(({ name }) => name.test(posix.basename(path)));
}

/** The runners that any of these steps starts. */
export function findRunners(steps: ShellStep[], project: Project): Runner[] {
  return RUNNERS.filter((runner) => steps.some((step) => runner.isRunBy(step, project)));
}
