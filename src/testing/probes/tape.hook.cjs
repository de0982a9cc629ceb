// Tape is a library, and its output is often piped to a formatter, so that is copied as soon as it is loaded.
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
