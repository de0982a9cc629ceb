// Plain CommonJS, because the goalpost command needs it before anything is compiled.
const { lstatSync, readdirSync } = require("node:fs");

/**
 * A number that differs after any change at or below the path. It is a sum, since a clock can go back.
 * @param {string} path
 * @returns {number}
 */
function changeStamp(path) {
  const stats = lstatSync(path);
  const names = stats.isDirectory() ? readdirSync(path) : [];
  return names.reduce((sum, name) => sum + changeStamp(`${path}/${name}`), stats.ctimeMs);
}

module.exports = { changeStamp };
