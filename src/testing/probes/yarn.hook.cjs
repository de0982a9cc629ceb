// `yarn workspaces foreach` stops at the first package that fails, and has no option against that. So it is made to run
// this file in each package, which runs the script and keeps a failure for the end.
const { spawnSync } = require("node:child_process");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

module.exports = ({ entry, args }) => {
  const start = args.findIndex((arg, index) => arg === "foreach" && args[index - 1] === "workspaces");
  const at = args.findIndex((arg, index) => /^test\b/.test(arg) && !/^--(from|include|exclude)$/.test(args[index - 1]));
  if (start < 0 || at < start || args.includes("exec") || !entry.includes("yarn")) return;
  const failure = join(__dirname, `yarn-${process.pid}.failed`);
  // Yarn leaves out the package whose script of that name has started it.
  const caller = process.env.npm_lifecycle_event === args[at] ? process.cwd() : "none";
  const before = args.slice(0, args[at - 1] === "run" ? at - 1 : at);
  process.argv.splice(2, Infinity, ...before, "exec", "node", __filename, entry, failure, caller, ...args.slice(at));
  process.on("exit", () => {
    if (existsSync(failure)) process.exitCode = 1;
  });
};

function runScript(yarn, failure, caller, script, ...args) {
  const { scripts = {} } = JSON.parse(readFileSync("package.json", "utf8").trim());
  if (caller === process.cwd() || !(script in scripts || script.includes(":"))) return;
  const { status } = spawnSync(process.execPath, [yarn, "run", script, ...args], { stdio: "inherit" });
  if (status !== 0) writeFileSync(failure, "");
}

// The preload has loaded this file already, so Node does not run it again as the main module.
if (process.argv[1] === __filename) {
  runScript(...process.argv.slice(2));
  process.exit();
}
