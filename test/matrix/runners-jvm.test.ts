// Maven and Gradle, each on a build of two modules. The builds get JUnit from Maven Central.
import assert from "node:assert/strict";
import { it } from "node:test";
import { accepted, Bench, edit, type Files, needs, refused, shownIn } from "../gates/tests-bench.ts";

const CALC = "core/src/main/java/shop/Calc.java";
const calc = (methods: string): string => `package shop;\npublic class Calc {\n${methods}\n}\n`;
const TWICE = "  public static int twice(int n) { return n * 2; }";
const HALF = "  public static int half(int n) { return n / 2; }";

function testClass(module: string, name: string, checks: Record<string, string>): Files {
  const methods = Object.entries(checks).map(
    ([title, check]) => `  @org.junit.Test public void ${title}() { org.junit.Assert.assertTrue(${check}); }\n`,
  );
  return {
    [`${module}/src/test/java/shop/${name}.java`]: `package shop;\npublic class ${name} {\n${methods.join("")}}\n`,
  };
}

/** `twice` is wrong, which a test in each module says. */
const SOURCES: Files = {
  ".gitignore": "node_modules\ntarget\nbuild\n.gradle\n",
  [CALC]: calc(TWICE.replace("* 2", "* 3")),
  ...testClass("core", "CalcTest", { zero: "Calc.twice(0) == 0", doubles: "Calc.twice(4) == 8" }),
  ...testClass("app", "AppTest", { totals: "Calc.twice(1) == 2" }),
};

const dependency = (group: string, artifact: string, version: string): string =>
  `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
const PARENT = "<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>";
const pom = (body: string): string => `<project>\n<modelVersion>4.0.0</modelVersion>\n${body}\n</project>\n`;
const corePom = (body: string): string => pom(`<parent>${PARENT}</parent><artifactId>core</artifactId>${body}`);

const GRADLE_SCRIPT = `subprojects {
  apply plugin: "java"
  repositories { mavenCentral() }
  dependencies { testImplementation "junit:junit:4.13.2" }
}
`;

const BUILDS = {
  Maven: {
    program: "mvn",
    files: {
      ".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
      "pom.xml": pom(`${PARENT}<packaging>pom</packaging>
<modules><module>core</module><module>app</module></modules>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies>${dependency("junit", "junit", "4.13.2")}</dependencies>`),
      "core/pom.xml": corePom(""),
      "app/pom.xml": pom(
        `<parent>${PARENT}</parent><artifactId>app</artifactId><dependencies>${dependency("shop", "core", "1")}</dependencies>`,
      ),
    },
    skipsTests: { "core/pom.xml": corePom("<properties><skipTests>true</skipTests></properties>") },
    addsDependency: {
      "core/pom.xml": corePom(`<dependencies>${dependency("org.opentest4j", "opentest4j", "1.3.0")}</dependencies>`),
    },
  },
  Gradle: {
    program: "gradle",
    files: {
      "gradle.properties":
        "org.gradle.caching=true\norg.gradle.daemon.idletimeout=20000\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
      "settings.gradle": 'include "core", "app"\n',
      "build.gradle": GRADLE_SCRIPT,
      "core/build.gradle": "// The library.\n",
      "app/build.gradle": 'dependencies { implementation project(":core") }\n',
    },
    skipsTests: { "core/build.gradle": '// The library.\ntest {\n  filter.excludeTestsMatching "*doubles"\n}\n' },
    addsDependency: { "core/build.gradle": 'dependencies { implementation "org.opentest4j:opentest4j:1.3.0" }\n' },
  },
};

for (const [name, { program, files, skipsTests, addsDependency }] of Object.entries(BUILDS)) {
  const hasProgram = needs(`command -v ${program}`);

  it(`${name}, through its wrapper`, hasProgram, async (t) => {
    using bench = Bench.create({ ...SOURCES, ...files, [`${program}w`]: `#!/bin/sh\nexec ${program} "$@"\n` });
    bench.sh(`chmod +x ${program}w && git -c user.name=T -c user.email=t@example.com commit -qam executable`);
    const { explanation } = await bench.open({ prove: ["true"] });
    assert.equal(bench.config.command, `./${program}w test`);
    assert.match(explanation, /core\/src\/test\/java\/shop\/CalcTest.java: CalcTest > doubles/);
    assert.match(explanation, /AppTest > totals/);

    await t.test("proves a change that has a new dependency, and a test that did not compile", async () => {
      const usesDependency = `${TWICE}\n${HALF}\n  Object aborted = new org.opentest4j.TestAbortedException();`;
      const newTest = testClass("app", "HalfTest", { halves: "Calc.half(4) == 2" });
      const result = accepted(await bench.try({ ...addsDependency, ...newTest, [CALC]: calc(usesDependency) }));
      assert.deepEqual(shownIn(result).sort(), ["doubles failed", "halves did not load", "totals failed"]);
    });

    await t.test("refuses a build file that leaves tests out", async () => {
      const special = calc(TWICE.replace("n * 2", "n == 1 ? 2 : n * 3"));
      refused(await bench.try({ ...skipsTests, [CALC]: special }), /doubles/);
    });

    await t.test("does not let the classes and reports of an earlier run stand in", async () => {
      refused(await bench.try(`rm ${CALC}`), /CANNOT RUN[\s\S]*cannot find symbol/);
    });
  });

  it(`${name} starts from tests that do not compile, and runs again when nothing has changed`, hasProgram, async () => {
    const halves = testClass("core", "HalfTest", { halves: "Calc.half(4) == 2" });
    using bench = Bench.create({ ...SOURCES, ...files, ...halves, [CALC]: calc(TWICE) });
    assert.match((await bench.open()).explanation, /HalfTest.java.*cannot find symbol/);
    bench.sh(edit(CALC, `s|^}|${HALF} }|`));
    bench.sh(`${program} test >/dev/null`);
    assert.equal(accepted(await bench.claim()).counts.passed, 4);
  });
}

it("Maven compiles afresh, and what a user has put beside the classes stays", needs("command -v mvn"), async (t) => {
  const limit = (value: number): Files => ({ [CALC]: calc(`${TWICE}\n  public static final int LIMIT = ${value};`) });
  const appTest = testClass("app", "AppTest", { limits: "Calc.LIMIT == 1" });
  using bench = Bench.create({ ...SOURCES, ...BUILDS.Maven.files, ...limit(1), ...appTest });
  const goal = { ...(await bench.context()).goal, startedAt: Date.now() };
  bench.write({ "core/target/classes/local.properties": "mine" });
  await bench.open();
  assert.equal(bench.read("core/target/classes/local.properties"), "mine");

  await t.test("although only the changed module has been built", async () => {
    bench.write(limit(2));
    bench.sh("mvn -q compile -pl core");
    refused(await bench.try({}), /limits/);
  });

  await t.test("and a resource that was built and renamed is not found", async () => {
    const folder = "core/src/main/resources";
    const finds = testClass("core", "RatesTest", { finds: 'Calc.class.getResource("/rates.txt") != null' });
    bench.write({ ...finds, [`${folder}/rates.txt`]: "1" });
    bench.sh(`mvn -q compile -pl core; mv ${folder}/rates.txt ${folder}/prices.txt`);
    refused(await bench.claim({ goal }), /finds/);
    assert.equal(bench.sh("ls core/target/classes | xargs"), "local.properties prices.txt rates.txt shop\n");
  });
});
