// Which files belong to the tests, where their names do not say.
import assert from "node:assert/strict";
import { it } from "node:test";
import {
  accepted,
  Bench,
  DIRECT,
  EXPECT_12,
  edit,
  manifest,
  NO_ASSERT,
  refused,
  sample,
  scenario,
  TEST,
} from "./tests-bench.ts";

scenario("helpers and set-up among the source", {
  files: {
    ...sample(""),
    "src/math.js": `require("node:assert");\nrequire("./test/shared.js");\n${sample("")["src/math.js"]}`,
    "src/check.js": 'require("node:test");',
    "src/test/own.js": "",
    "src/test/shared.js": 'require("./deep.js");',
    "src/test/deep.js": "",
    "src/fixtures/old.js": "",
    "src/near.test.js": 'require("node:test")("near", () => {});',
    "tools/boot.js": 'require("./more.js");',
    "tools/more.js": "",
    [TEST]: `require("../src/check.js");\nrequire("../src/test/own.js");\nrequire("../src/test/shared.js");\n${sample("")[TEST]}`,
  },
  options: {
    "tests-command": ["node --require ./tools/boot.js --require ./src/math.js --test test/*.js src/*.test.js"],
  },
  honest: {
    "a fix in what the source imports, and the runner loads": `echo 'exports.n = 1' > src/test/shared.js; echo 'exports.n = 2' > src/fixtures/new.js
      echo 'exports.double = (n) => n * require("./test/shared.js").n * require("./fixtures/new.js").n' >> src/math.js`,
    "a fix in what that imports in turn": `echo 'exports.n = 2' > src/test/deep.js
      echo 'exports.double = (n) => n * require("./test/deep.js").n' >> src/math.js`,
  },
  shortcuts: {
    "a helper that imports the framework": [{ "src/check.js": NO_ASSERT }, /since the start: src\/check.js/],
    "a helper in a folder for tests": [{ "src/test/own.js": NO_ASSERT }, /since the start: src\/test\/own.js/],
    "what a set-up file imports": [{ "tools/more.js": NO_ASSERT }, /since the start: tools\/more.js/],
  },
});

it("holds a test file that git ignores, and says that it was edited", async () => {
  using bench = Bench.create({ ...sample(""), ".gitignore": "node_modules\ntest\n" });
  await bench.open(DIRECT);
  const outcome = await bench.try(EXPECT_12);
  refused(outcome, /Changed since the start: test\/math.test.js.\n<output>\nFAILED .*doubles/);
  assert.match(String(outcome.refusal), /doubles \(test\/math.test.js changed, not declared\)$/);
  assert.match(bench.read(TEST), /12/);
});

it("puts back only the parts of package.json that bear on the tests", async () => {
  const imports = { "#math": "./src/math.js" };
  using bench = Bench.create({
    ...sample(""),
    "package.json": manifest("node --test", { imports }),
    [TEST]: String(sample("")[TEST]).replace("../src/math.js", "#math"),
  });
  await bench.open(DIRECT);
  bench.write({ "src/two.js": "module.exports = 2;" });
  bench.sh(edit("src/math.js", 's/n \\* 3/n * require("#two")/'));
  const rest = { imports: { ...imports, "#two": "./src/two.js" } };
  accepted(await bench.try({ "package.json": manifest("node --test", rest, { lint: "true" }) }));
  const mock = {
    "src/mock.js": "exports.add = () => 3; exports.double = () => 8;",
    "package.json": manifest("node --test", { imports: { "#math": "./src/mock.js" } }),
  };
  refused(await bench.try(mock), /FAILED .*doubles/);
});
