module.exports = ({ entry, args, openReport, without, setArguments }) => {
  if (!/\/jest(-cli)?\/bin\/jest\.js$/.test(entry)) return;
  const switches = /^(-b|--(bail|ci|json|watch|watchAll))$/;
  const isBailCount = (arg, index) => /^\d+$/.test(arg) && /^(-b|--bail)$/.test(args[index - 1]);
  const kept = without(
    args.filter((arg, index) => !isBailCount(arg, index)),
    switches,
    /^--(outputFile|output-file)$/,
  ).filter((arg) => !/^(-u|--updateSnapshot)$/.test(arg));
  const ci = `--ci=${process.env.GOALPOST_FORM !== "edited"}`;
  const report = openReport("jest");
  setArguments(kept, [ci, "--bail=0", "--watchAll=false", "--json", `--outputFile=${report}`]);
  // jest reads its arguments at once. Tests that run in this process may read them later.
  setImmediate(() => setArguments(args, []));
};
