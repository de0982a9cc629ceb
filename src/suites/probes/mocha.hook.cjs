module.exports = ({ entry, args, openReport, without, setArguments }) => {
  if (!/\/mocha\/bin\/_?mocha(\.js)?$/.test(entry)) return;
  const kept = without(args, /^(-b|-w|--(bail|watch))$/, /^(-R|--reporter)$/);
  process.env.GOALPOST_MOCHA_REPORT = openReport("mocha");
  setArguments(kept, ["--bail=false", "--watch=false", `--reporter=${require.resolve("./mocha-reporter.cjs")}`]);
};
