// Makes vitest run every test once, and load our reporter. The preload calls this in each Node process.
module.exports = ({ entry, args, openReport, listOptionValues, removeOptions, setArguments }) => {
  if (!entry.endsWith("/vitest/vitest.mjs") || /^(list|init|bench)$/.test(args[0])) return;
  const kept = removeOptions(args, /^(-w|--(watch|run|ui))$/);
  if (kept[0] === "watch" || kept[0] === "dev") kept[0] = "run";
  const namesReporters = listOptionValues(args, "--reporter").length > 0;
  // Vite loads the reporter, and would make a second copy of anything that it imported itself.
  const importFile = (path) => import(require("node:url").pathToFileURL(path));
  globalThis[Symbol.for("goalpost.vitest")] = { entry, importFile, report: openReport("vitest"), namesReporters };
  setArguments(kept, ["--run", `--reporter=${require.resolve("./vitest-reporter.mjs")}`]);
};
