module.exports = ({ entry, args, openReport, without, setArguments }) => {
  if (!entry.endsWith("/vitest/vitest.mjs")) return;
  const kept = without(args, /^(-w|--(watch|run|ui))$/, /^--outputFile(\.json)?$/);
  // A filter after the command must not get a report that it did not ask for.
  const shown = args.some((arg) => /^--reporter\b/.test(arg)) ? [] : ["default"];
  const reporters = [...shown, "json", require.resolve("./vitest-reporter.mjs")].map((name) => `--reporter=${name}`);
  if (kept[0] === "watch" || kept[0] === "dev") kept[0] = "run";
  setArguments(kept, ["--run", ...reporters, `--outputFile.json=${openReport("vitest")}`]);
};
