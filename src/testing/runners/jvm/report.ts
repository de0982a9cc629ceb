// Reading the JUnit XML of a Maven or Gradle build, which injected/jvm.sh has listed.
import { readTextIfExists } from "../../../util/files.ts";
import { foldersAbove, joinPaths } from "../../../util/paths.ts";
import { type JunitTestcase, mergeRetries, parseJunit } from "../../formats/junit.ts";
import type { Project } from "../../project.ts";
import type { ReportEntry } from "../../results.ts";
import type { RawReport } from "../runner.ts";

const SOURCE_FOLDERS = { java: "java", kotlin: "kt", groovy: "groovy", scala: "scala" };
/** The names under which a class is reported when its set-up or its process fails. */
const CLASS_FAILURE = /(^| > )(initializationError|executionError|classMethod)$|^[^>]*$/;

/** A report names a class and no file. The disk is asked first, because the project's list lacks new files. */
function findClassFile(className: string, reportFile: string, project: Project): string | undefined {
  const stem = className.replace(/\$.*/, "").replaceAll(".", "/");
  const module = foldersAbove(reportFile).find((folder) => project.readFolder(joinPaths(folder, "src")).length > 0);
  const sourceSets = module === undefined ? [] : project.readFolder(joinPaths(module, "src"));
  for (const sourceSet of sourceSets) {
    for (const [folder, extension] of Object.entries(SOURCE_FOLDERS)) {
      const candidates = [`${sourceSet}/${folder}/${stem}.${extension}`, `${sourceSet}/java/${stem}.${extension}`];
      const found = candidates.find((path) => project.read(path));
      if (found) return found;
    }
  }
  const endings = Object.values(SOURCE_FOLDERS).map((extension) => `/${stem}.${extension}`);
  return project.listDescendants(module ?? "").find((path) => endings.some((ending) => path.endsWith(ending)));
}

function readReportFile(reportFile: string, project: Project): ReportEntry[] {
  const filesByClass = new Map<string, string | undefined>();
  function identify({ classname, name }: JunitTestcase): { file: string; name: string } {
    if (!filesByClass.has(classname)) filesByClass.set(classname, findClassFile(classname, reportFile, project));
    const file = filesByClass.get(classname);
    const className = file ? classname.replace(/.*\./, "") : classname;
    const title = name === classname ? "" : name.replace(/\(\)$/, "");
    return { file: `${project.repoRoot}/${file ?? ""}`, name: [className, title].filter(Boolean).join(" > ") };
  }
  return mergeRetries(parseJunit(project.read(reportFile), identify)).map((entry) => {
    const isClassFailure = entry.status === "failed" && CLASS_FAILURE.test(entry.name);
    return isClassFailure ? { ...entry, status: "suiteError" } : entry;
  });
}

/** `buildError` says what failed apart from the tests, such as the compiler. */
export function parseJvmReport(
  { path, folder, crash }: RawReport,
  project: Project,
  buildError: string | undefined,
): ReportEntry[] {
  const reportFiles = (readTextIfExists(`${path}.files`) ?? "").split("\n").filter(Boolean).sort();
  const entries = reportFiles.flatMap((file) => {
    try {
      return readReportFile(joinPaths(folder, file), project);
    } catch {
      // A process that is killed leaves half a report.
      return [crash];
    }
  });
  if (!buildError) return entries;
  const message = buildError.replaceAll(`${project.repoRoot}/`, "");
  return [...entries, { file: "", name: "", status: "suiteError", message }];
}
