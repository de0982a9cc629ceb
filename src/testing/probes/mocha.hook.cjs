const { dirname } = require("node:path");

module.exports = ({ entry, args, openReport, without, setArguments }) => {
  if (!/\/mocha\/bin\/_?mocha(\.js)?$/.test(entry)) return;
  const kept = without(args, /^(-b|-w|--(bail|watch))$/);
  process.env.GOALPOST_MOCHA = JSON.stringify({ home: dirname(dirname(entry)), report: openReport("mocha") });
  setArguments(kept, ["--bail=false", "--watch=false", `--require=${require.resolve("./mocha-listener.cjs")}`]);
};
