// What Maven and Gradle have in common: the files of the JVM's languages, and the wrapper scripts.
import { statSync } from "node:fs";
import { join } from "node:path";
import { foldersAbove, joinPaths } from "../../../util/paths.ts";
import { makeRelative, type Project } from "../../project.ts";
import type { Language } from "../language.ts";

const BUILD_FILES = /(^|\/)(pom\.xml|[^/]*\.gradle(\.kts)?|gradle\.properties|[^/]*\.versions\.toml|gradle\.lockfile)$/;
/** Gradle's source sets for tests have names such as `test`, `jvmTest` and `integrationTest`. */
const TEST_SOURCES = /(^|\/)src\/(test|\w+Test)\/.*\.(java|kt|scala|groovy)$/;

export const jvm: Language = {
  manifests: ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
  sourceFiles: /\.(java|kt|scala|groovy)$/,
  testFiles: /(?<!(^|\/)src\/main\/.*)\w(Tests?|Spec)\.(java|kt|scala|groovy)$/,
  dependencyFiles: BUILD_FILES,
  buildFiles: BUILD_FILES,
};

export function hasJvmTests(folder: string, project: Project): boolean {
  return project.listDescendants(folder).some((path) => jvm.testFiles.test(path) || TEST_SOURCES.test(path));
}

/** How to start the nearest wrapper script of this name from the folder, if the project has one. */
export function findWrapper(name: string, folder: string, project: Project): string | undefined {
  const place = [folder, ...foldersAbove(folder)].find((each) => project.hasFile(each, name));
  if (place === undefined) return undefined;
  const path = `${makeRelative(folder, place) || "."}/${name}`;
  // A wrapper that was committed on Windows is not executable.
  const mode = statSync(join(project.repoRoot, joinPaths(place, name)), { throwIfNoEntry: false })?.mode ?? 0;
  return mode & 0o100 ? path : `sh ${path}`;
}
