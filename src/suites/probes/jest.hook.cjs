const { existsSync, readFileSync, writeFileSync } = require("node:fs");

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
  if (args.includes("--json")) {
    // The rest of the command may read the report that it asked for.
    const wanted = /^--output(?:F|-f)ile[=\n](.+)/m.exec(args.join("\n"))?.[1] ?? 1;
    process.on("exit", () => existsSync(report) && writeFileSync(wanted, readFileSync(report)));
  }
  // jest reads its arguments at once. Tests that run in this process may read them later.
  setImmediate(() => setArguments(args, []));
};
