// Node has read its own options by now, so it is started again with the reporter among them.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");

module.exports = ({ entry, openReport }) => {
  const isTestFile =
    entry && !entry.includes("/node_modules/") && /["']node:test["']/.test(fs.readFileSync(entry, "utf8"));
  if (!isTestFile && !process.execArgv.includes("--test")) return;
  const own = process.execArgv.filter((arg) => arg !== "--watch" && arg !== "--test-update-snapshots");
  const given = (option) =>
    [...own, ...process.env.NODE_OPTIONS.split(" ")].some((arg) => arg.split("=")[0] === option);
  // With two reporters, each needs a destination. A filter expects the default, which was TAP before Node 23.
  const printsTap = Number.parseInt(process.versions.node, 10) < 23 && !fs.fstatSync(1).isFile();
  if (!given("--test-reporter")) own.push(`--test-reporter=${printsTap ? "tap" : "spec"}`);
  if (!given("--test-reporter-destination")) own.push("--test-reporter-destination=stdout");
  const report = openReport("node-test");
  // Reporters are paired with destinations in their order, which starts with those of NODE_OPTIONS.
  const options = [
    `--require=${require.resolve("./node-test-exits.cjs")}`,
    ...own,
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
