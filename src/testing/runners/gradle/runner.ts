// Gradle, whose test reports the shim injected/gradle.sh lists.
import type { Project } from "../../project.ts";
import { runsProgram } from "../../steps.ts";
import { findWrapper, hasJvmTests, jvm } from "../jvm/language.ts";
import { parseJvmReport } from "../jvm/report.ts";
import type { Runner } from "../runner.ts";
import { restoreScriptTestConfig } from "./build-script.ts";

function detect(folder: string, project: Project): string | undefined {
  const hasBuild = jvm.manifests.some((name) => name.includes("gradle") && project.hasFile(folder, name));
  if (!hasBuild || !hasJvmTests(folder, project)) return undefined;
  // Both tools would run the same tests, so Maven is left to do it.
  if (project.hasFile(folder, "pom.xml")) return undefined;
  return `${findWrapper("gradlew", folder, project) ?? "gradle"} test`;
}

const FAILURE = /(?<=^\* What went wrong:\r?\n)[\s\S]*?(?=^\* Try:)/gm;
/** An error of javac with the lines that explain it, or one of Kotlin's compiler. */
const COMPILER_ERROR = /^(\S.*: error: .*(\n {2}.*)*|e: .*)/gm;

function findBuildError(output: string): string | undefined {
  const failures = (output.match(FAILURE) ?? []).filter((failure) => !failure.includes("There were failing tests"));
  if (failures.length === 0) return undefined;
  return (output.match(COMPILER_ERROR) ?? failures).join("\n");
}

export const gradle: Runner = {
  id: "gradle",
  name: "Gradle",
  language: jvm,
  detect,
  isRunBy: (step) =>
    runsProgram(step, /^gradlew?$/) && step.words.some((word) => /(^|:)(test|check|build)$|Test$/.test(word)),
  report: {
    instrumentation: { shims: ["gradle", "gradlew"] },
    parse: (report, project) => parseJvmReport(report, project, findBuildError(report.text)),
    messages: {
      cannotStart:
        /(Could not (resolve|find) [\w.-]+:[\w.-]+:|Plugin \[id: .* was not found|JAVA_HOME is|Cannot find a Java installation|Unsupported class file major version|Unable to access jarfile|Could not find or load main class org\.gradle|java\.net\.\w+Exception).*/,
    },
  },
  files: {
    config: /^((build|settings)|(buildSrc|build-logic|gradle)\/.*)\.gradle(\.kts)?$/,
    manifest: { name: /\.gradle(\.kts)?$/, selectsTests: true, restoreTestConfig: restoreScriptTestConfig },
  },
};
