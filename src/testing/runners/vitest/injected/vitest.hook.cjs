// Makes vitest run every test once, and write its JSON report. The preload calls this in each Node process.
module.exports = ({ entry, args, openReport, copyReportOnExit, listOptionValues, removeOptions, setArguments }) => {
  if (!entry.endsWith("/vitest/vitest.mjs") || /^(list|init|bench)$/.test(args[0])) return;
  const kept = removeOptions(args, /^(-w|--(watch|run|ui))$/, /^--(reporter|outputFile(\.json)?)$/);
  if (kept[0] === "watch" || kept[0] === "dev") kept[0] = "run";
  // The rest of the command gets the reports that it asked for, and no others.
  const asked = listOptionValues(args, "--reporter");
  const others = asked.length ? asked.filter((name) => name !== "json") : ["default"];
  const file = listOptionValues(args, "--outputFile").at(-1);
  const report = openReport("vitest");
  if (asked.includes("json")) copyReportOnExit(report, listOptionValues(args, "--outputFile.json").at(-1) ?? file);
  setArguments(kept, [
    "--run",
    ...[...others, "json", require.resolve("./vitest-reporter.mjs")].map((name) => `--reporter=${name}`),
    ...(file ? others.map((name) => `--outputFile.${name}=${file}`) : []),
    `--outputFile.json=${report}`,
  ]);
};
