module.exports = ({ entry, args, openReport, without, setArguments }) => {
  if (!entry.endsWith("/vitest/vitest.mjs")) return;
  const kept = without(args, /^(-w|--(watch|run|ui))$/, /^--outputFile(\.json)?$/);
  const reporters = ["default", "json", require.resolve("./vitest-reporter.mjs")].map((name) => `--reporter=${name}`);
  if (kept[0] === "watch" || kept[0] === "dev") kept[0] = "run";
  setArguments(kept, ["--run", ...reporters, `--outputFile.json=${openReport("vitest")}`]);
};
