// Which edits of a build file are part of the work, and which are undone for the run of the old tests.
import assert from "node:assert/strict";
import { it } from "node:test";
import { mergeRetries, parseJunit } from "../../src/testing/formats/junit.ts";
import { requireReport } from "../../src/testing/run-tests.ts";
import { findManifestFormat } from "../../src/testing/runners/list.ts";
import { suiteOf } from "./suite.ts";

const pom = (body: string): string => `<project><artifactId>a</artifactId>${body}</project>`;
const plugin = (name: string, body: string): string =>
  `<build><plugins><plugin><artifactId>maven-${name}-plugin</artifactId>${body}</plugin></plugins></build>`;
const DEPENDENCY =
  "<dependencies><dependency><artifactId>fresh</artifactId><scope>test</scope></dependency></dependencies>";

for (const [file, original, edited] of [
  ["pom.xml", pom(""), pom(`${DEPENDENCY}<properties><testng.version>7</testng.version></properties>`)],
  ["pom.xml", pom(""), pom(plugin("surefire", "<version>3.5.2</version>"))],
  ["build.gradle.kts", "", 'dependencies {\n  testImplementation(kotlin("test"))\n}\n// A test.\n'],
  ["deno.json", "{}", '{"imports": {"a": "./a.ts"}}'],
]) {
  it(`keeps ${edited.replaceAll("\n", " ")}`, () => {
    assert.equal(findManifestFormat(file)?.restoreTestConfig(original, edited), edited);
  });
}

for (const [file, original, edited] of [
  ["pom.xml", pom(""), pom(`${DEPENDENCY}<properties><maven.test.skip>hidden</maven.test.skip></properties>`)],
  [
    "pom.xml",
    pom(""),
    pom(DEPENDENCY + plugin("surefire", "<configuration><excludes>hidden</excludes></configuration>")),
  ],
  [
    "pom.xml",
    pom(""),
    pom(DEPENDENCY + plugin("compiler", "<configuration><testExcludes>hidden</testExcludes></configuration>")),
  ],
  ["build.gradle", "test {\n}\n", 'dependencies { api "fresh" }\ntest {\n  exclude "hidden"\n}\n'],
  [
    "build.gradle.kts",
    "",
    'subprojects {\n  apply(plugin = "fresh")\n  tasks.withType<Test> {\n    exclude("hidden")\n  }\n}\n',
  ],
  ["deno.jsonc", "{}", '{"imports": {"fresh": "./a.ts"}, "exclude": ["hidden"]} // A comment.'],
]) {
  it(`undoes only the exclusion in ${edited.replaceAll("\n", " ")}`, () => {
    const restored = findManifestFormat(file)?.restoreTestConfig(original, edited) ?? "";
    assert.deepEqual([restored.includes("fresh"), restored.includes("hidden")], [true, false]);
  });
}

it("makes one test of the attempts in JUnit XML, but not of tests that only share a name", () => {
  const merge = (name: string, ...bodies: string[]) => {
    const cases = bodies.map((body) => `<testcase classname="A" name="${name}">${body}</testcase>`);
    const entries = mergeRetries(parseJunit(`<testsuite>${cases.join("")}</testsuite>`));
    return entries.map((entry) => ("isFlaky" in entry ? "flaky" : entry.status)).join();
  };
  assert.equal(merge("a", "<failure/>", "<error/>", ""), "flaky");
  assert.equal(merge("a", "<flakyFailure/>"), "flaky");
  assert.equal(merge("a", "<failure/>", "<failure/>"), "failed");
  assert.equal(merge("a", "", "<failure/>", ""), "passed,failed,passed");
  assert.equal(merge("[1] 2", "<failure/>", ""), "failed,passed");
});

it("names the missing program in one line", async () => {
  using suite = suiteOf({});
  const command = "echo building && no-such-runner test";
  const run = await suite.run(command);
  assert.throws(() => requireReport(run, { command }, suite.project), {
    message: `\`${command}\` could not start, because no-such-runner is not installed, or is not on the PATH.`,
  });
});
