// `cargo test`, whose output the shim injected/cargo.sh keeps as a report.
import { joinPaths } from "../../../util/paths.ts";
import type { Project } from "../../project.ts";
import { runsProgram } from "../../steps.ts";
import type { Language } from "../language.ts";
import type { Runner } from "../runner.ts";
import { rustInlineTests, TEST_FILES } from "./inline-tests.ts";
import { parseCargoReport } from "./report.ts";

const rust: Language = {
  manifests: ["Cargo.toml"],
  sourceFiles: /\.rs$/,
  testFiles: TEST_FILES,
  dependencyFiles: /(^|\/)Cargo\.toml$/,
  buildFiles: /(^|\/)Cargo\.(toml|lock)$/,
  inlineTests: rustInlineTests,
};

function detect(folder: string, project: Project): string | undefined {
  const manifest = project.read(joinPaths(folder, "Cargo.toml"));
  if (!manifest) return undefined;
  // `--workspace` would override the members that the project has chosen to test.
  const testsAllMembers = /^\[workspace[\].]/m.test(manifest) && !/^\s*default-members\s*=/m.test(manifest);
  return testsAllMembers ? "cargo test --workspace" : "cargo test";
}

export const cargo: Runner = {
  id: "cargo",
  name: "cargo test",
  language: rust,
  detect,
  isRunBy: (step) => runsProgram(step, /^cargo$/) && step.words.some((word) => word === "test" || word === "t"),
  report: { instrumentation: { shims: ["cargo"] }, parse: parseCargoReport },
  files: { config: /^(\.cargo\/config(\.toml)?|\.config\/nextest\.toml|rust-toolchain(\.toml)?)$/ },
};
