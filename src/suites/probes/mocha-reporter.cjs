// A reporter for mocha. Its built-in ones cannot all write to a file, nor tell a hook from a test.
const { writeFileSync } = require("node:fs");

const report = process.env.GOALPOST_MOCHA_REPORT;

// Mocha has read its arguments by now. The tests run in this process, and must not see those that the preload added.
const added = process.argv.indexOf(`--reporter=${__filename}`);
if (added >= 0)
  process.argv = process.argv.filter((arg, index) => index !== added && !/^--(bail|watch)=false$/.test(arg));

module.exports = class Reporter {
  constructor(runner) {
    const results = [];
    const note = (test, status, error) =>
      results.push({
        file: test.file ?? test.parent?.file ?? "",
        name: test.titlePath().join(" > "),
        status,
        message: error && String(error.message ?? error),
      });
    runner.on("pass", (test) => note(test, "passed"));
    runner.on("pending", (test) => note(test, "skipped"));
    runner.on("fail", (test, error) => note(test, test.type === "test" ? "failed" : "broken", error));
    runner.once("end", () => writeFileSync(report, JSON.stringify(results)));
  }
};
