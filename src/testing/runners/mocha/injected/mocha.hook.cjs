// Makes mocha run every test once, and load our listener. The preload calls this in each Node process.
const { dirname } = require("node:path");

module.exports = ({ entry, args, openReport, removeOptions, setArguments }) => {
  if (!/\/mocha\/bin\/_?mocha(\.js)?$/.test(entry)) return;
  const kept = removeOptions(args, /^(-b|-w|--(bail|watch))$/);
  process.env.GOALPOST_MOCHA = JSON.stringify({ packageFolder: dirname(dirname(entry)), report: openReport("mocha") });
  setArguments(kept, ["--bail=false", "--watch=false", `--require=${require.resolve("./mocha-listener.cjs")}`]);
};
