// Maven, whose Surefire reports the shim injected/mvn.sh lists.
import { foldersAbove, joinPaths } from "../../../util/paths.ts";
import { plain, shellQuote } from "../../../util/text.ts";
import { makeRelative, type Project } from "../../project.ts";
import { runsProgram } from "../../steps.ts";
import { findWrapper, hasJvmTests, jvm } from "../jvm/language.ts";
import { parseJvmReport } from "../jvm/report.ts";
import type { Runner } from "../runner.ts";
import { restorePomTestConfig } from "./pom.ts";

/** The outermost folder whose build has this one among its modules, or else the folder itself. */
function findReactorRoot(folder: string, project: Project): string {
  let root = folder;
  for (const above of foldersAbove(folder)) {
    const modules = project.read(joinPaths(above, "pom.xml")).match(/(?<=<module>)[^<]+/g) ?? [];
    if (modules.some((module) => joinPaths(above, module.trim()) === root)) root = above;
  }
  return root;
}

function detect(folder: string, project: Project): string | undefined {
  if (!project.hasFile(folder, "pom.xml") || !hasJvmTests(folder, project)) return undefined;
  const root = findReactorRoot(folder, project);
  const program = findWrapper("mvnw", root, project) ?? "mvn";
  if (root === folder) return `${program} test`;
  // A module that is built alone gets its siblings from the local repository, as they were last installed.
  return `cd ${makeRelative(folder, root)} && ${program} test -pl ${shellQuote(makeRelative(root, folder))} -am`;
}

const BUILD_FAILURE =
  /^\[ERROR\] (Failed to execute goal (?!.*There (are|were) test failures)|.*(forked VM terminated|error in the forked process|timeout.* in the fork|problems were encountered)).*(\n(?!\[ERROR\] (-> |To see the full|Re-run Maven|Failed to execute)).*)*/gm;

function findBuildError(output: string): string | undefined {
  return plain(output).match(BUILD_FAILURE)?.join("\n").replaceAll("[ERROR] ", "");
}

export const maven: Runner = {
  id: "maven",
  name: "Maven",
  language: jvm,
  detect,
  isRunBy: (step) =>
    runsProgram(step, /^mvnw?$/) && step.words.some((word) => /^(test|package|verify|install)$/.test(word)),
  report: {
    instrumentation: { shims: ["mvn", "mvnw"] },
    parse: (report, project) => parseJvmReport(report, project, findBuildError(report.text)),
    messages: {
      cannotStart:
        /(Could not resolve dependencies|Non-resolvable (parent|import) POM|Plugin \S+ or one of its dependencies could not be resolved|(The )?JAVA_HOME .*not|(wget|curl): Failed to fetch|java\.net\.\w+Exception).*/,
    },
  },
  files: {
    config: /^(pom\.xml|\.mvn\/(maven|jvm)\.config)$/,
    manifest: { name: /^pom\.xml$/, selectsTests: true, restoreTestConfig: restorePomTestConfig },
  },
};
