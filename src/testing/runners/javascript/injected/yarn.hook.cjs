// Keeps `yarn workspaces foreach` from stopping at the first package that fails, for which it has no option.
// Yarn is made to run this file in each package. It runs the script, and records a failure for the final exit code.
const { spawnSync } = require("node:child_process");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

module.exports = ({ entry, args }) => {
  const foreachIndex = args.findIndex((arg, index) => arg === "foreach" && args[index - 1] === "workspaces");
  const scriptIndex = args.findIndex(
    (arg, index) => /^test\b/.test(arg) && !/^--(from|include|exclude)$/.test(args[index - 1]),
  );
  if (foreachIndex < 0 || scriptIndex < foreachIndex || args.includes("exec") || !entry.includes("yarn")) return;
  const failureFile = join(__dirname, `yarn-${process.pid}.failed`);
  // Yarn leaves out the package whose script of that name has started it.
  const caller = process.env.npm_lifecycle_event === args[scriptIndex] ? process.cwd() : "none";
  const before = args.slice(0, args[scriptIndex - 1] === "run" ? scriptIndex - 1 : scriptIndex);
  process.argv.splice(
    2,
    Infinity,
    ...before,
    "exec",
    "node",
    __filename,
    entry,
    failureFile,
    caller,
    ...args.slice(scriptIndex),
  );
  process.on("exit", () => {
    if (existsSync(failureFile)) process.exitCode = 1;
  });
};

function runScript(yarn, failureFile, caller, script, ...args) {
  const { scripts = {} } = JSON.parse(readFileSync("package.json", "utf8").trim());
  if (caller === process.cwd() || !(script in scripts || script.includes(":"))) return;
  const { status } = spawnSync(process.execPath, [yarn, "run", script, ...args], { stdio: "inherit" });
  if (status !== 0) writeFileSync(failureFile, "");
}

// The preload has loaded this file already, so Node does not run it again as the main module.
if (process.argv[1] === __filename) {
  runScript(...process.argv.slice(2));
  process.exit();
}
