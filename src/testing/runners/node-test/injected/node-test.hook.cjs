// Gives node:test our reporter. Node has read its options before the preload calls this, so it is started again.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");

module.exports = ({ entry, openReport }) => {
  const isTestFile =
    entry && !entry.includes("/node_modules/") && /["']node:test["']/.test(fs.readFileSync(entry, "utf8"));
  if (!isTestFile && !process.execArgv.includes("--test")) return;
  const ownOptions = process.execArgv.filter((arg) => arg !== "--watch" && arg !== "--test-update-snapshots");
  const hasOption = (option) =>
    [...ownOptions, ...process.env.NODE_OPTIONS.split(" ")].some((arg) => arg.split("=")[0] === option);
  // With two reporters, each needs a destination. The rest of the command expects the default one, which was TAP
  // before Node 23.
  const printsTap = Number.parseInt(process.versions.node, 10) < 23 && !fs.fstatSync(1).isFile();
  if (!hasOption("--test-reporter")) ownOptions.push(`--test-reporter=${printsTap ? "tap" : "spec"}`);
  if (!hasOption("--test-reporter-destination")) ownOptions.push("--test-reporter-destination=stdout");
  const report = openReport("node-test");
  // Reporters are paired with destinations in their order, which starts with those of NODE_OPTIONS.
  const options = [
    `--require=${require.resolve("./node-test-exits.cjs")}`,
    ...ownOptions,
    `--test-reporter=${pathToFileURL(require.resolve("./node-test-reporter.cjs"))}`,
    `--test-reporter-destination=${report}`,
  ];
  const { status } = spawnSync(process.execPath, [...options, ...process.argv.slice(1)], {
    stdio: "inherit",
    env: { ...process.env, GOALPOST_EXITS: `${report}.exits` },
  });
  // A script may import node:test and declare no test.
  if (status === 0 && !fs.statSync(report, { throwIfNoEntry: false })?.size) fs.writeFileSync(report, "[]");
  process.exit(status ?? 1);
};
