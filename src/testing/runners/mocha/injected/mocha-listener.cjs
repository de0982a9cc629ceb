// Logs each of mocha's tests as it runs. The project's own reporter stays, because the command may read its output.
const { openSync, writeSync } = require("node:fs");

function listen(runner, report) {
  const descriptor = openSync(report, "a");
  const write = (line) => writeSync(descriptor, `${JSON.stringify(line)}\n`);
  let count = 0;
  function log(key, test, status, message) {
    const file = test.file ?? test.parent?.file ?? "";
    write([key, { file, name: test.titlePath().join(" > "), status, message }]);
  }
  // A test is logged as failed when it starts. Its real result has the same key, and so replaces that line.
  runner.on("test", (test) => log(count, test, "failed", "mocha ended during this test."));
  runner.on("pass", (test) => log(count++, test, "passed"));
  runner.on("pending", (test) => log(count++, test, "skipped"));
  runner.on("fail", (test, error) =>
    log(count++, test, test.type === "test" ? "failed" : "suiteError", String(error?.message ?? error)),
  );
  runner.once("end", () => write("end"));
  return runner;
}

// The workers of --parallel load this file too. They lack the variable, and send their results to the main process.
if (process.env.GOALPOST_MOCHA) {
  const { packageFolder, report } = JSON.parse(process.env.GOALPOST_MOCHA);
  delete process.env.GOALPOST_MOCHA;
  // Mocha has read its arguments by now. The tests run in this process, and must not see those that were added.
  process.argv = process.argv.filter((arg) => !arg.includes(__filename) && !/^--(bail|watch)=false$/.test(arg));
  const loaded = require(packageFolder);
  const { prototype } = loaded.default ?? loaded;
  const { run } = prototype;
  prototype.run = function (...args) {
    prototype.run = run;
    return listen(run.apply(this, args), report);
  };
}
