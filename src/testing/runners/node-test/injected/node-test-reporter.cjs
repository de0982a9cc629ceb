// A reporter for node:test. The built-in ones do not say, in every version, which file a test is from.
const { resolve } = require("node:path");

/** A suite's own event matters only if the suite is skipped, or has failed for another reason than its tests. */
function isWorthReporting(event) {
  const { type, error } = event.details ?? {};
  if (type !== "suite" || isSkipped(event)) return true;
  return Boolean(error) && error.failureType !== "subtestsFailed";
}

function isSkipped({ skip, todo }) {
  return [skip, todo].some((mark) => mark !== undefined && mark !== false);
}

/** Node reports a whole file as a test, named by its path, if it fails to load or declares no test. */
function isWholeFile({ nesting, name, file }) {
  return nesting === 0 && resolve(name) === resolve(file ?? name);
}

function readStatus(event) {
  if (isSkipped(event)) return "skipped";
  if (!event.details?.error) return "passed";
  return isWholeFile(event) || event.details.type === "suite" ? "suiteError" : "failed";
}

function toEntry(event, openTitles, stderrByFile) {
  const status = readStatus(event);
  const error = event.details?.error;
  const message = error ? String(error.cause?.message ?? error.message) : undefined;
  if (!isWholeFile(event)) {
    const name = [...openTitles.slice(0, event.nesting), event.name].join(" > ");
    return { file: event.file ?? "", name, status, message };
  }
  // The error says only that the file failed. The cause is on its stderr.
  const stderr = stderrByFile.get(resolve(event.name));
  return { file: event.file ?? event.name, name: "", status, message: stderr || message };
}

module.exports = async function* report(events) {
  const entries = [];
  const openTitles = [];
  const stderrByFile = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") openTitles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") {
      const file = resolve(data.file);
      stderrByFile.set(file, ((stderrByFile.get(file) ?? "") + data.message).slice(-4000));
    }
    const hasEnded = type === "test:pass" || type === "test:fail";
    if (hasEnded && isWorthReporting(data)) entries.push(toEntry(data, openTitles, stderrByFile));
  }
  yield JSON.stringify(entries);
};
