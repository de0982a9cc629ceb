// Loaded into every Node process of a test command, through NODE_OPTIONS, so the project's script runs as it is, however
// it chains, nests or wraps its runner. Each *.hook.cjs beside this file is called with the process's entry file and
// arguments. If the process is its runner, it calls openReport and asks the runner to write there.
const { ChildProcess } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const { env } = process;
const reports = env.GOALPOST_REPORTS;
const ownOptions = env.GOALPOST_NODE_OPTIONS;

function openReport(runner) {
  const folder = fs.mkdtempSync(path.join(reports, `${runner}.`));
  fs.writeFileSync(path.join(folder, "cwd"), process.cwd());
  // A runner that the tests themselves start is no part of the suite.
  delete env.GOALPOST_REPORTS;
  env.NODE_OPTIONS = (env.NODE_OPTIONS || "").replaceAll(ownOptions, "").trim();
  env.PATH = env.PATH?.replace(__dirname + path.delimiter, "") ?? "";
  return path.join(folder, "report");
}

/** An option by one name for all its spellings: `--no-watch-all` and `--watchAll=false` are `--watchAll`. */
const optionOf = (arg = "") =>
  arg.startsWith("-")
    ? arg.replace(/^(--)no-|=.*/gs, "$1").replace(/(?<=\w)-(\w)/g, (_, next) => next.toUpperCase())
    : "";

/** The arguments less the options that `switches` or `valued` match, and less their values. */
function without(args, switches, valued = /(?!)/) {
  const isValueOf = (arg, before = "") =>
    !before.includes("=") &&
    (valued.test(optionOf(before)) || (switches.test(optionOf(before)) && /^(true|false|\d+)$/.test(arg)));
  const isDropped = (arg) => switches.test(optionOf(arg)) || valued.test(optionOf(arg));
  return args.filter((arg, index) => !isDropped(arg) && !isValueOf(arg, args[index - 1]));
}

const valuesOf = (args, option) =>
  args.flatMap((arg, index) => (optionOf(arg) === option ? (/=(.*)/s.exec(arg)?.[1] ?? args[index + 1] ?? []) : []));

/** The rest of the command may read the report that it asked for, in a file or on stdout. */
function handOn(report, file) {
  process.on("exit", () => {
    if (!fs.existsSync(report)) return;
    if (file) fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file ?? 1, fs.readFileSync(report));
  });
}

/** Each added option is one word, because a config file may read the arguments too, and take a value for a path. */
function setArguments(kept, added) {
  const end = kept.includes("--") ? kept.indexOf("--") : kept.length;
  process.argv.splice(2, Infinity, ...kept.slice(0, end), ...added, ...kept.slice(end));
}

/** A script that sets NODE_OPTIONS, itself or through cross-env, would otherwise drop this file. */
function stayInChildren() {
  const { spawn } = ChildProcess.prototype;
  const inScript = (arg) => arg.replace(/(?<=^|[\s;&(])NODE_OPTIONS=/g, '$&"$$GOALPOST_NODE_OPTIONS "');
  const inPair = (pair) =>
    pair.includes(ownOptions) ? pair : pair.replace(/^NODE_OPTIONS=/, (name) => `${name}${ownOptions} `);
  ChildProcess.prototype.spawn = function (options) {
    if (env.GOALPOST_REPORTS) {
      options.args = options.args?.map((arg, index, args) => (args[index - 1] === "-c" ? inScript(arg) : arg));
      options.envPairs = options.envPairs?.map(inPair);
    }
    return spawn.call(this, options);
  };
}

function entryFile(main) {
  try {
    return require.resolve(path.resolve(main)).replaceAll("\\", "/");
  } catch {
    return "";
  }
}

function start() {
  const [, main, ...args] = process.argv;
  const entry = args.includes("--version") || args.includes("--help") ? "" : entryFile(main);
  const hooks = fs.readdirSync(__dirname).filter((name) => name.endsWith(".hook.cjs"));
  const tools = { entry, args, openReport, handOn, valuesOf, without, setArguments };
  for (const name of hooks) if (env.GOALPOST_REPORTS) require(`./${name}`)(tools);
  if (env.GOALPOST_REPORTS) stayInChildren();
}

// A script that overwrites a variable drops the watchers of other-checkouts.ts, which only this file is added back to.
if (env.GOALPOST_WATCHERS) require(path.join(env.GOALPOST_WATCHERS, "watch.cjs"));
if (reports && require("node:worker_threads").isMainThread) start();
