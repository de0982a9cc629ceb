// Makes jest run every test once, and write its JSON report. The preload calls this in each Node process.

/** Create React App hands its arguments to jest's API, and would wait in watch mode. */
const ENTRY = /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/;

module.exports = ({ entry, args, openReport, copyReportOnExit, listOptionValues, removeOptions, setArguments }) => {
  const runsNoTest = removeOptions(args, /^--(clearCache|showConfig|listTests)$/).length < args.length;
  if (!ENTRY.test(entry) || runsNoTest) return;
  const kept = removeOptions(
    args,
    /^(-[bfu]|--(bail|ci|json|onlyFailures|watch|watchAll|updateSnapshot))$/,
    /^--outputFile$/,
  );
  // With --ci, jest writes no new snapshot.
  const ci = `--ci=${process.env.GOALPOST_TEST_VERSION !== "edited"}`;
  const report = openReport("jest");
  setArguments(kept, [ci, "--bail=0", "--watchAll=false", "--json", `--outputFile=${report}`]);
  if (args.includes("--json")) copyReportOnExit(report, listOptionValues(args, "--outputFile").at(-1));
  // jest reads its arguments at once. Tests that run in this process may read them later.
  setImmediate(() => setArguments(args, []));
};
