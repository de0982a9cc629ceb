import assert from "node:assert/strict";
import { it } from "node:test";
import { detectCommands } from "../../src/testing/detect.ts";
import { tempProject } from "../gates/temp-project.ts";
import { manifest } from "./suite.ts";

const withVitest = { devDependencies: { vitest: "1" } };
const goModule = (folder: string, file: string) => ({ [`${folder}go.mod`]: "module m", [folder + file]: "" });

for (const [name, files, any, known = any, folder = ""] of [
  [
    "a script's own tool, with a runner installed",
    { "package.json": manifest("ts-scripts test", withVitest) },
    "npm test",
  ],
  ["a script with no sign of a runner", { "package.json": manifest("ava") }, "npm test", ""],
  [
    "such a script inside a known project",
    { "package.json": manifest("jest"), "app/package.json": manifest("ava"), "app/yarn.lock": "" },
    "yarn test",
    "",
    "app",
  ],
  [
    "such a script beside a known runner",
    { "package.json": manifest("eslint ."), ...goModule("", "a_test.go") },
    "go test ./...",
  ],
  [
    "such a script, which has tests of its own, beside a known runner",
    { "package.json": manifest("ava"), "test/a.js": "", ...goModule("", "a_test.go") },
    "npm test,go test ./...",
    "go test ./...",
  ],
  [
    "each module of a go.work, however it is written",
    { "go.work": 'go 1.22\r\nuse . // root\r\nuse (\r\n\t"./a"\r\n\tb\r\n\t// ./c\r\n)\r\nreplace x => ./x\r\n' },
    "go test ./... ./a/... ./b/...",
  ],
  ["a nested Go module with no tests", { ...goModule("", "a.go"), ...goModule("tools/", "tools.go") }, "go test ./..."],
  [
    "Go modules with none above them",
    { ...goModule("x/a/", "a_test.go"), ...goModule("x/b c/", "b_test.go"), ...goModule("y/", "y_test.go") },
    `(code=0; for module in ./a './b c'; do (cd "$module" && go test ./...) || code=1; done; exit $code)`,
    undefined,
    "x",
  ],
]) {
  it(`detects ${name}`, async () => {
    using project = tempProject(files);
    project.git("init", "-q");
    assert.equal((await detectCommands(project.path(folder))).join(), any);
    assert.equal((await detectCommands(project.path(folder), "known")).join(), known);
  });
}
