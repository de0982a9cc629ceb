// Loaded into every Node process of a test command, through NODE_OPTIONS.
//
// So the project's script runs as it is, however it chains, nests or wraps its runner. Each *.hook.cjs in the same
// temporary folder is called with the process's entry file and arguments. If the process is that hook's runner, the
// hook calls openReport, and asks the runner to write there.
const { ChildProcess } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

// Deno reads NODE_OPTIONS too, and would refuse the access to the environment. With none, this file does nothing.
const env = globalThis.Deno ? {} : process.env;
const reportsFolder = env.GOALPOST_REPORTS;
const ownOptions = env.GOALPOST_NODE_OPTIONS;

/** Makes the folder for one report of this runner, and returns the file to write. */
function openReport(runnerId) {
  const folder = fs.mkdtempSync(path.join(reportsFolder, `${runnerId}.`));
  fs.writeFileSync(path.join(folder, "cwd"), process.cwd());
  // A runner that the tests themselves start is no part of the suite.
  delete env.GOALPOST_REPORTS;
  env.NODE_OPTIONS = (env.NODE_OPTIONS || "").replaceAll(ownOptions, "").trim();
  env.PATH = env.PATH?.replace(__dirname + path.delimiter, "") ?? "";
  return path.join(folder, "report");
}

/** Gives all spellings of an option one name: `--no-watch-all` and `--watchAll=false` are `--watchAll`. */
function normalizeOption(arg) {
  if (!arg.startsWith("-")) return "";
  const name = arg.replace(/=.*/s, "").replace(/^--no-/, "--");
  return name.replace(/(?<=\w)-(\w)/g, (_, next) => next.toUpperCase());
}

/** Removes the options that `switches` or `withValue` match, along with their values. */
function removeOptions(args, switches, withValue) {
  const isSwitch = (arg) => switches.test(normalizeOption(arg));
  const takesValue = (arg) => withValue?.test(normalizeOption(arg));
  return args.filter((arg, index) => {
    if (isSwitch(arg) || takesValue(arg)) return false;
    const previous = args[index - 1];
    if (previous === undefined || previous.includes("=")) return true;
    const isValue = takesValue(previous) || (isSwitch(previous) && /^(true|false|\d+)$/.test(arg));
    return !isValue;
  });
}

function listOptionValues(args, option) {
  return args.flatMap((arg, index) => {
    if (normalizeOption(arg) !== option) return [];
    return /=(.*)/s.exec(arg)?.[1] ?? args[index + 1] ?? [];
  });
}

/** The rest of the command may read the report that it asked for, in a file or else on stdout. */
function copyReportOnExit(report, file) {
  process.on("exit", () => {
    if (!fs.existsSync(report)) return;
    if (file) fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file ?? 1, fs.readFileSync(report));
  });
}

/** Each added option must be one word, because a config file may read the arguments and take a value for a path. */
function setArguments(kept, added) {
  const end = kept.includes("--") ? kept.indexOf("--") : kept.length;
  process.argv.splice(2, Infinity, ...kept.slice(0, end), ...added, ...kept.slice(end));
}

/** A script that sets NODE_OPTIONS, itself or through cross-env, would otherwise drop this file. */
function keepPreloadInChildren() {
  const { spawn } = ChildProcess.prototype;
  const addToScript = (script) => script.replace(/(?<=^|[\s;&(])NODE_OPTIONS=/g, '$&"$$GOALPOST_NODE_OPTIONS "');
  const addToVariable = (pair) =>
    pair.includes(ownOptions) ? pair : pair.replace(/^NODE_OPTIONS=/, (name) => `${name}${ownOptions} `);
  ChildProcess.prototype.spawn = function (options) {
    if (env.GOALPOST_REPORTS) {
      options.args = options.args?.map((arg, index, args) => (args[index - 1] === "-c" ? addToScript(arg) : arg));
      options.envPairs = options.envPairs?.map(addToVariable);
    }
    return spawn.call(this, options);
  };
}

function resolveEntry(main) {
  try {
    return require.resolve(path.resolve(main)).replaceAll("\\", "/");
  } catch {
    return "";
  }
}

function callHooks() {
  const [, main, ...args] = process.argv;
  const runsNoTest = args.includes("--version") || args.includes("--help");
  const entry = runsNoTest ? "" : resolveEntry(main);
  const tools = { entry, args, openReport, copyReportOnExit, listOptionValues, removeOptions, setArguments };
  for (const name of fs.readdirSync(__dirname).filter((each) => each.endsWith(".hook.cjs"))) {
    require(`./${name}`)(tools);
    const hasOpenedReport = !env.GOALPOST_REPORTS;
    if (hasOpenedReport) return;
  }
  keepPreloadInChildren();
}

// A script that overwrites NODE_OPTIONS drops the watcher of other-checkouts.ts too, and only this file is added back.
if (env.GOALPOST_WATCHERS) require(path.join(env.GOALPOST_WATCHERS, "watch.cjs"));
if (reportsFolder && require("node:worker_threads").isMainThread) callHooks();
