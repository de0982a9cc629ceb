// Every runner that we know, and the questions that are put to all of them.
import type { Project } from "../project.ts";
import type { ShellStep } from "../steps.ts";
import { cargo } from "./cargo/runner.ts";
import { go } from "./go/runner.ts";
import { jest } from "./jest/runner.ts";
import type { Language } from "./language.ts";
import { mocha } from "./mocha/runner.ts";
import { nodeTest } from "./node-test/runner.ts";
import { pytest } from "./pytest/runner.ts";
import type { Reporter, Runner } from "./runner.ts";
import { tape } from "./tape/runner.ts";
import { vitest } from "./vitest/runner.ts";

export const RUNNERS: Runner[] = [nodeTest, vitest, jest, mocha, tape, pytest, go, cargo];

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

/** The runners that any of these steps starts. */
export function findRunners(steps: ShellStep[], project: Project): Runner[] {
  return RUNNERS.filter((runner) => steps.some((step) => runner.isRunBy(step, project)));
}
