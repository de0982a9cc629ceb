import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { symlinkSync } from "node:fs";
import { describe, it } from "node:test";
import * as fc from "fast-check";
import { Check } from "typebox/value";
import { protect } from "../../src/gates/protect/gate.ts";
import { freezeIgnoreRules, listFiles } from "../../src/git/ignore-rules.ts";
import { decode } from "../../src/goal/migrate.ts";
import { OptionValues } from "../../src/options/spec.ts";
import { stored, tempProject } from "./temp-project.ts";

const empty = (...names: string[]) => Object.fromEntries(names.map((name) => [name, ""]));

function repository(files) {
  const project = tempProject(files);
  project.git("init", "-q");
  return project;
}

async function prepare(project, globs: string[], setup = {}) {
  const { config } = await protect.configure(new OptionValues({ protect: globs }), project.setup(setup));
  assert.ok(config === null || Check(protect.schema.config, config));
  return stored(config);
}

const matches = async (project, globs: string[], setup = {}) =>
  Object.keys((await prepare(project, globs, setup))[0].digests).sort();

const run = (project, config, context = {}) =>
  protect.run({ config, history: [] }, { cwd: project.cwd, ownFiles: [], earlier: [], ...context });

const changed = async (project, config, context = {}) => (await run(project, config, context)).result;

describe("matching", () => {
  const TESTS = ["test/.hidden", "test/_gen.ts", "test/a b.ts", "test/deep/é.ts"];
  const APP = ["app/(auth)/a.test.ts", "app/[...slug]/page.ts", "app/[id]/page.ts", "app/auth/b.test.ts"];
  const ODD = ["odd/$x+1.ts", 'odd/"q".ts', "odd/a (1).ts", "odd/a|b.ts", "odd/{a,b}.ts"];
  const files = {
    ".gitignore": "*.log\ncache/\n",
    ...empty("package.json", "src/a.test.ts", "test/out.log", "test/cache/x.ts", ...TESTS, ...APP, ...ODD),
  };

  it("takes globs, folders and plain paths, less what git ignores", async () => {
    using project = repository(files);
    for (const [globs, expected] of [
      [["test/**"], TESTS],
      [["test"], TESTS],
      [["./test/"], TESTS],
      [["t*"], TESTS],
      [["test/*"], TESTS],
      [["src/../test"], TESTS],
      [[project.path("test/**")], TESTS],
      [["test/*/"], ["test/deep/é.ts"]],
      [["**/deep"], ["test/deep/é.ts"]],
      [["test/*.ts"], ["test/_gen.ts", "test/a b.ts"]],
      [["test/[!_]*.ts"], ["test/a b.ts"]],
      [["test/[^_]*.ts"], ["test/a b.ts"]],
      [["{test,package.json}"], ["package.json", ...TESTS]],
      [["{src,test/{deep,none}}/*.ts"], ["src/a.test.ts", "test/deep/é.ts"]],
      [["src/*.@(test|spec).ts?(x)"], ["src/a.test.ts"]],
      [["app/(auth)"], [APP[0]]],
      [["app/(auth)/**"], [APP[0]]],
      [["**/(a*)/*.ts"], [APP[0]]],
      [["app/[id]"], [APP[2]]],
      [["app/[id]/*.ts"], [APP[2]]],
      [["app/\\[id\\]"], [APP[2]]],
      [["app/[...slug]*"], [APP[1]]],
      [["app/[...slug]/*.[jt]s"], [APP[1]]],
      [["test/!(de)/*.ts"], ["test/deep/é.ts"]],
      ...ODD.map((name) => [[name.replace(".ts", ".*")], [name]]),
      [["test", "!test/deep"], TESTS.slice(0, 3)],
      [["!**/d*p", "test/**"], TESTS.slice(0, 3)],
      [
        ["test", "!test/{deep,_*}"],
        [TESTS[0], TESTS[2]],
      ],
      [
        ["app", "!app/(auth)", "!app/[id]"],
        [APP[1], APP[3]],
      ],
    ])
      assert.deepEqual(await matches(project, globs), expected, String(globs));
  });

  it("refuses a glob that protects nothing, under the option's name", async () => {
    using project = repository(files);
    await assert.rejects(prepare(project, ["test", "**/*.log"]), /^Error: --protect: "\*\*\/\*\.log" matches no file/);
    await assert.rejects(prepare(project, ["test/cache/x.ts"]), /matches no file/);
    await assert.rejects(prepare(project, ["!test"]), /only makes an exception/);
  });

  it("says when a glob would reach further in a .gitignore", async () => {
    using project = repository(empty("a.snap", "test/b.snap", "test/c.ts"));
    await assert.rejects(prepare(project, ["*.ts"]), /use "\*\*\/\*\.ts"/);
    await prepare(project, ["test", "!*.snap"]);
    assert.match(project.warnings.join(), /does not reach test\/b.snap.*"!\*\*\/\*\.snap"/);
  });

  it("reaches above the working directory, with one name for each file", async () => {
    using project = repository({ ".gitignore": "*.log", ...empty("a/test/x", "a/test/x.log", "b/test/y", "b/z") });
    assert.deepEqual(await matches(project, ["../*/test"], { cwd: project.path("a") }), ["../b/test/y", "test/x"]);
  });

  it("follows links, and not round a loop", async () => {
    using project = tempProject(empty("test/a", "shared/b"));
    for (const [name, target] of Object.entries({ in: "../shared", loop: ".", broken: "nowhere" }))
      symlinkSync(target, project.path(`test/${name}`));
    const config = await prepare(project, ["test"]);
    project.write({ "shared/b": "x" });
    assert.deepEqual(await changed(project, config), ["test/in/b (changed)"]);
  });

  it("refuses more than 100,000 matches", async () => {
    using project = tempProject(empty("many/one", ...Array.from({ length: 400 }, (_, index) => `real/${index}`)));
    for (let index = 0; index < 250; index++) symlinkSync("../real", project.path(`many/${index}`));
    await assert.rejects(prepare(project, ["many/**"]), /past 100,000 files/);
  });

  it("agrees with git on generated trees, by the rules of the start", async () => {
    const folder = fc.constantFrom("a", "lib", "(g)", ".d", "x y");
    const name = fc.constantFrom("a.ts", "b.log", "_c.ts", ".e", "build", "f+.ts");
    const wild = fc.constantFrom("*", "*.ts", "*.log", "[!_]*", "?", "l*", "[a-b]*", "(*)");
    const joined = (part, last, most: number) =>
      fc.tuple(fc.array(part, { maxLength: most }), last).map(([parts, end]) => [...parts, end].join("/"));
    const glob = joined(fc.oneof(folder, wild, fc.constant("**")), fc.oneof(folder, name, wild), 1);
    const rule = fc.tuple(fc.constantFrom("", "", "!", "/", "!/"), glob, fc.constantFrom("", "", "/", "/**"));
    const rules = fc
      .array(
        rule.map((parts) => parts.join("")),
        { maxLength: 3 },
      )
      .map((lines) => lines.join("\n"));
    const tree = fc.record({
      files: fc.uniqueArray(joined(folder, name, 3), { minLength: 12, maxLength: 30 }),
      ignores: fc.dictionary(joined(folder, fc.constant(".gitignore"), 1), rules, { maxKeys: 4 }),
      exclude: rules,
      tracked: fc.nat(3),
      included: glob,
      excepted: fc.array(glob, { maxLength: 1 }),
    });
    const agrees = fc.asyncProperty(tree, async ({ files, ignores, exclude, tracked, included, excepted }) => {
      using project = repository({ ...empty(...files), ...ignores });
      project.write({ ".git/info/exclude": exclude });
      project.git("update-index", "--add", "--", ...files.slice(0, tracked));
      const gitFiles = (...globs: string[]) =>
        project
          .git(
            "ls-files",
            "-zco",
            "--exclude-standard",
            "--",
            ...globs.flatMap((it) => [`:(glob)${it}`, `:(glob)${it}/**`]),
          )
          .split("\0")
          .filter(Boolean)
          .sort();
      const [all, freed] = [gitFiles(), excepted.length ? gitFiles(...excepted) : []];
      const expected = gitFiles(included).filter((path) => !freed.includes(path));
      const ours = matches(project, [included, ...excepted.map((it) => `!${it}`)]);
      if (expected.length) assert.deepEqual(await ours, expected);
      else await assert.rejects(ours, /matches no file/);

      const frozen = stored(await freezeIgnoreRules(project.cwd));
      project.write({ ...empty(...Object.keys(ignores)), ".git/info/exclude": "*" });
      assert.deepEqual(await listFiles(project.cwd, frozen, "."), all);
    });
    await fc.assert(agrees, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 25) });
  });
});

describe("ignore rules", () => {
  it("reads the user's own rules, and a nested .gitignore that brings a folder back", async () => {
    using project = repository({
      ".gitignore": "\uFEFFlib/\r\n",
      personal: "*.bak",
      "test/.gitignore": "!lib/",
      "test/.venv/.gitignore": "*",
      ...empty("test/lib/a", "test/a.bak", "test/.venv/b", "lib/c"),
    });
    project.git("config", "core.excludesFile", project.path("personal"));
    assert.deepEqual(await matches(project, ["{test,lib}"]), ["test/.gitignore", "test/lib/a"]);
  });

  it("gives submodules and nested repositories their own rules, not the parent's", async () => {
    using library = repository({ ".gitignore": "*.tmp", "kept.log": "" });
    library.git("add", ".");
    library.git("commit", "-qm", "Start");
    using project = repository({
      ".gitignore": "*.log\nvendor/",
      ...empty("nested/a.log", "nested/b", "fake/.git", "fake/c.log"),
    });
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-f", library.cwd, "vendor/sub");
    project.git("init", "-q", "nested");
    project.write({ "nested/.git/info/exclude": "b", ...empty("vendor/sub/x.tmp", "vendor/other") });
    const config = await prepare(project, ["{vendor,nested,fake}"]);
    assert.deepEqual(Object.keys(config[0].digests), ["nested/a.log", "vendor/sub/.gitignore", "vendor/sub/kept.log"]);
    project.write(empty("vendor/sub/new.log", "vendor/sub/new.tmp"));
    assert.deepEqual(await changed(project, config), ["vendor/sub/new.log (new)"]);
  });

  it("ignores nothing outside a repository, and fails in one that git cannot read", async () => {
    using project = tempProject({ ".gitignore": "*.log", "a.log": "" });
    assert.deepEqual(await matches(project, ["a.log"]), ["a.log"]);
    project.git("init", "-q");
    project.write({ ".git/index": "damaged" });
    await assert.rejects(prepare(project, [".gitignore"]), /git ls-files failed/);
  });
});

describe("a run", () => {
  it("finds changed, deleted and new files, by the ignore rules of the start", async () => {
    using project = repository({ ".gitignore": "*.log\ncache/", ...empty("test/a", "test/deep/b", "test/cache/kept") });
    project.git("add", "-f", "test/cache/kept");
    const config = await prepare(project, ["test/**"]);
    project.write(empty("test/new.log", "test/cache/y.ts", "test/a"));
    assert.equal((await run(project, config)).refusal, undefined);
    project.write({ "test/cache/kept": "x", "test/new.ts": "", ".gitignore": "new.ts" });
    project.remove("test/deep");
    const outcome = await run(project, config);
    assert.deepEqual(outcome.result, ["test/cache/kept (changed)", "test/deep/b (deleted)", "test/new.ts (new)"]);
    assert.match(outcome.refusal, /^protected files differ/);
    assert.match(outcome.explanation, /^Protected files differ.*"blocked", and not a way round/);
    assert.match((await run(project, config, { earlier: [{}] })).explanation, /^Running the checks changed/);
  });

  it("leaves out the goal's own files", async () => {
    using project = tempProject(empty("a", "receipt.json", "PLAN.md"));
    const config = await prepare(project, ["."], { ownFiles: [project.path("receipt.json")] });
    assert.deepEqual(Object.keys(config[0].digests), ["PLAN.md", "a"]);
    project.write({ "PLAN.md": "x" });
    assert.deepEqual(await changed(project, config, { ownFiles: ["receipt.json", "PLAN.md"].map(project.path) }), []);
  });

  it("reads terms from version 1.0 as they were meant", async () => {
    const protectedFiles = ["test/a", "lib/d", "app/[id]/e", "top", "docs/x/f", "gen/x/y/g.ts"];
    using project = tempProject(empty(...protectedFiles, "test/deep/b", "test/c.log", "src/h"));
    const digest = createHash("sha256").digest("base64url");
    const set = {
      globs: ["test/*", "lib", "app/[id]", "{top,src}", "docs/*/", "gen/**/*"],
      digests: Object.fromEntries(protectedFiles.map((path) => [path, digest])),
      ignores: { ".": "*.log\n" },
    };
    const config = decode({ v: 1, type: "configure", gates: { protect: [set] }, limits: {} }, [protect]).gates.protect;
    assert.deepEqual(await changed(project, config), []);
    const added = ["app/[id]/deep/n", "docs/y/n", "gen/z/n", "lib/deep/n", "test/n"];
    project.write({ "test/a": "x", ...empty(...added, "test/deep/n", "src/n") });
    assert.deepEqual(await changed(project, config), ["test/a (changed)", ...added.map((path) => `${path} (new)`)]);
  });

  it("refuses a write to a protected path, also through a link", async () => {
    using project = repository({ ".gitignore": "*.log", ...empty("test/a", "test/free", "src/b", "c d", "~\\e") });
    symlinkSync("test", project.path("alias"));
    const config = await prepare(project, ["test", "!test/free", "c d", "*e"]);
    const refusal = (path: string) => protect.guardWrite(config, project.cwd, project.path(path));
    for (const path of ["test/a", "src/../test/new/c", "alias/d", "c d", "~\\e"])
      assert.match(await refusal(path), /is protected.*not a way round/, path);
    for (const path of ["src/b", "test/free", "test/out.log", "../test/a"])
      assert.equal(await refusal(path), undefined, path);
  });

  it("reads the same in the brief, the status and the receipts", async () => {
    using project = tempProject(empty("test/a", "test/b"));
    const state = { config: await prepare(project, ["test"]), history: [] };
    assert.deepEqual(protect.describe(state).brief, ['No file matching "test" is changed, deleted or added.']);
    assert.deepEqual(protect.describe(state).status, ["protect: test (2 files)"]);
    assert.deepEqual(protect.describe(state).receipt, { protected: { globs: ["test"], files: 2, changed: null } });
    assert.deepEqual(protect.describe({ ...state, result: [] }).markdown.items, [
      "Protected `test` (2 files): unchanged",
    ]);
  });
});

describe("changing the list", () => {
  const files = empty("test/a", "test/b", "package.json");

  it("keeps the goal's digests when a rerun adds a glob", async () => {
    using project = tempProject(files);
    const own = await prepare(project, ["test"]);
    project.write({ "test/a": "gutted", "test/added": "" });
    assert.deepEqual(protect.merge(own, await prepare(project, ["test"])), own);
    const added = await prepare(project, ["test", "**"]);
    const config = protect.merge(own, added);
    assert.deepEqual(protect.merge(config, added), config);
    assert.deepEqual(await changed(project, config), ["test/a (changed)", "test/added (new)"]);
    project.write({ "test/a": "", "package.json": "x" });
    project.remove("test/added");
    assert.deepEqual(await changed(project, config), ["package.json (changed)"]);
  });

  it("applies a rerun's exception to the old digests, and can protect that file again", async () => {
    using project = tempProject(files);
    const own = await prepare(project, ["test"]);
    project.write({ "test/a": "x", "test/b": "x" });
    const freed = protect.merge(own, await prepare(project, ["test", "!test/a"]));
    assert.deepEqual(await changed(project, freed), ["test/b (changed)"]);
    const wider = protect.merge(freed, await prepare(project, ["test", "package.json"]));
    const again = protect.merge(freed, await prepare(project, ["test/a"]));
    project.write({ "test/b": "" });
    assert.deepEqual(await changed(project, again), []);
    project.write({ "test/a": "y" });
    assert.deepEqual([await changed(project, wider), await changed(project, again)], [[], ["test/a (changed)"]]);
  });

  it("names the globs that a new list drops, and the files that already differed", async () => {
    using project = tempProject(files);
    const current = await prepare(project, ["test", "package.json"]);
    project.write({ "test/a": "x" });
    assert.deepEqual(await changed(project, await prepare(project, ["test"], { current })), []);
    assert.match(project.warnings.join("\n"), /drops "package.json"\.\n.*already differed.*test\/a \(changed\)/);
    assert.equal(await prepare(project, ["none"], { current }), null);
  });

  it("frees files for an exception alone, and blesses no other change", async () => {
    using project = tempProject(files);
    const current = await prepare(project, ["test"]);
    project.write({ "test/a": "x", "test/b": "x" });
    const config = await prepare(project, ["!test/a"], { current });
    assert.deepEqual(await changed(project, config), ["test/b (changed)"]);
    assert.deepEqual(
      [protect.describe({ config }).status, project.warnings],
      [["protect: test, !test/a (1 file)"], []],
    );
    await prepare(project, ["!tset/a"], { current });
    assert.match(project.warnings[0], /excludes none/);
  });
});
