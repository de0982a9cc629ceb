/** Create React App hands its arguments to jest's API, and would wait in watch mode. */
const ENTRY = /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/;

module.exports = ({ entry, args, openReport, handOn, valuesOf, without, setArguments }) => {
  const runsNoTest = without(args, /^--(clearCache|showConfig|listTests)$/).length < args.length;
  if (!ENTRY.test(entry) || runsNoTest) return;
  const kept = without(
    args,
    /^(-[bfu]|--(bail|ci|json|onlyFailures|watch|watchAll|updateSnapshot))$/,
    /^--outputFile$/,
  );
  const ci = `--ci=${process.env.GOALPOST_FORM !== "edited"}`;
  const report = openReport("jest");
  setArguments(kept, [ci, "--bail=0", "--watchAll=false", "--json", `--outputFile=${report}`]);
  if (args.includes("--json")) handOn(report, valuesOf(args, "--outputFile").at(-1));
  // jest reads its arguments at once. Tests that run in this process may read them later.
  setImmediate(() => setArguments(args, []));
};
