// Notes each of mocha's tests as it runs, beside the project's own reporter, whose output a filter may need.
const { openSync, writeSync } = require("node:fs");

function listen(runner, report) {
  const log = openSync(report, "a");
  const write = (line) => writeSync(log, `${JSON.stringify(line)}\n`);
  let count = 0;
  const note = (key, test, status, message) =>
    write([key, { file: test.file ?? test.parent?.file ?? "", name: test.titlePath().join(" > "), status, message }]);
  runner.on("test", (test) => note(count, test, "failed", "mocha ended during this test."));
  runner.on("pass", (test) => note(count++, test, "passed"));
  runner.on("pending", (test) => note(count++, test, "skipped"));
  runner.on("fail", (test, error) =>
    note(count++, test, test.type === "test" ? "failed" : "broken", String(error?.message ?? error)),
  );
  runner.once("end", () => write("end"));
  return runner;
}

// The workers of --parallel load this too, and tell their results to the main process.
if (process.env.GOALPOST_MOCHA) {
  const { home, report } = JSON.parse(process.env.GOALPOST_MOCHA);
  delete process.env.GOALPOST_MOCHA;
  // Mocha has read its arguments by now. The tests run in this process, and must not see those that were added.
  process.argv = process.argv.filter((arg) => !arg.includes(__filename) && !/^--(bail|watch)=false$/.test(arg));
  const loaded = require(home);
  const { prototype } = loaded.default ?? loaded;
  const { run } = prototype;
  prototype.run = function (...args) {
    prototype.run = run;
    return listen(run.apply(this, args), report);
  };
}
