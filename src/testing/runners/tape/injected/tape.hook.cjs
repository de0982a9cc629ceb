// Copies stdout into a report from the moment that tape is loaded, since tape's TAP is often piped to a formatter.
const { openSync, writeSync } = require("node:fs");
const Module = require("node:module");

module.exports = ({ openReport }) => {
  const load = Module.prototype.require;
  Module.prototype.require = function (...args) {
    if (process.env.GOALPOST_REPORTS && /node_modules[\\/]tape[\\/]index\.js$/.test(this?.filename)) {
      const report = openSync(openReport("tape"), "a");
      const { write } = process.stdout;
      process.stdout.write = function (chunk, ...rest) {
        writeSync(report, chunk);
        return write.call(this, chunk, ...rest);
      };
    }
    return load.apply(this, args);
  };
};
