// A reporter for node:test. Its built-in ones do not say, in every version, which file a test is from.
const { resolve } = require("node:path");

module.exports = async function* report(events) {
  const results = [];
  const titles = [];
  const printed = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") {
      const file = resolve(data.file);
      printed.set(file, ((printed.get(file) ?? "") + data.message).slice(-4000));
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const isSuite = data.details?.type === "suite";
    const isSkipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
    if (isSuite && !isSkipped && (!error || error.failureType === "subtestsFailed")) continue;
    const isFile = data.nesting === 0 && resolve(data.name) === resolve(data.file ?? data.name);
    results.push({
      file: data.file ?? (isFile ? data.name : ""),
      name: isFile ? "" : [...titles.slice(0, data.nesting), data.name].join(" > "),
      status: isSkipped ? "skipped" : !error ? "passed" : isFile || isSuite ? "broken" : "failed",
      message: error && ((isFile && printed.get(resolve(data.name))) || String(error.cause?.message ?? error.message)),
    });
  }
  yield JSON.stringify(results);
};
