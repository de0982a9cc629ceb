// Loaded into every Node process of a test command, through NODE_OPTIONS. When the process is a test runner, this asks
// it for a report. So the project's script runs as it is, however it chains, nests or wraps the runner.
const { ChildProcess, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { env } = process;
const reports = env.GOALPOST_REPORTS;
const ownOptions = env.GOALPOST_NODE_OPTIONS;
const probe = (name) => path.join(__dirname, name);

function openReport(runner) {
  const folder = fs.mkdtempSync(path.join(reports, `${runner}.`));
  fs.writeFileSync(path.join(folder, "cwd"), process.cwd());
  // A runner that the tests themselves start is no part of the suite.
  delete env.GOALPOST_REPORTS;
  env.NODE_OPTIONS = (env.NODE_OPTIONS || "").replaceAll(ownOptions, "").trim();
  return path.join(folder, "report");
}

/** The arguments less the options that `switches` match, and less those that `valued` match and their values. */
function without(args, switches, valued) {
  const isDropped = (arg, index) =>
    switches.test(arg.split("=")[0]) || valued.test(arg.split("=")[0]) || valued.test(args[index - 1] || "");
  return args.filter((arg, index) => !isDropped(arg, index));
}

/** Each added option is one word, because a config file may read the arguments too, and take a value for a path. */
function setArguments(kept, added) {
  const end = kept.includes("--") ? kept.indexOf("--") : kept.length;
  process.argv.splice(2, Infinity, ...kept.slice(0, end), ...added, ...kept.slice(end));
}

function jest(args) {
  const switches = /^(-b|--(bail|ci|json|watch|watchAll))$/;
  const isBailCount = (arg, index) => /^\d+$/.test(arg) && /^(-b|--bail)$/.test(args[index - 1]);
  const kept = without(
    args.filter((arg, index) => !isBailCount(arg, index)),
    switches,
    /^--(outputFile|output-file)$/,
  ).filter((arg) => !/^(-u|--updateSnapshot)$/.test(arg));
  const ci = `--ci=${env.GOALPOST_FORM !== "edited"}`;
  setArguments(kept, [ci, "--bail=0", "--watchAll=false", "--json", `--outputFile=${openReport("jest")}`]);
  // jest reads its arguments at once. Tests that run in this process may read them later.
  setImmediate(() => setArguments(args, []));
}

function vitest(args) {
  const kept = without(args, /^(-w|--(watch|run|ui))$/, /^--outputFile(\.json)?$/);
  const reporters = ["default", "json", probe("vitest-reporter.mjs")].map((name) => `--reporter=${name}`);
  if (kept[0] === "watch" || kept[0] === "dev") kept[0] = "run";
  setArguments(kept, ["--run", ...reporters, `--outputFile.json=${openReport("vitest")}`]);
}

function mocha(args) {
  const kept = without(args, /^(-b|-w|--(bail|watch))$/, /^(-R|--reporter)$/);
  env.GOALPOST_MOCHA_REPORT = openReport("mocha");
  setArguments(kept, ["--bail=false", "--watch=false", `--reporter=${probe("mocha-reporter.cjs")}`]);
}

/** Node has read its own options by now, so it is started again with the reporter among them. */
function nodeTest(args) {
  const own = process.execArgv.filter((arg) => arg !== "--watch" && arg !== "--test-update-snapshots");
  const given = (option) => [...own, ...env.NODE_OPTIONS.split(" ")].some((arg) => arg.split("=")[0] === option);
  // With two reporters, each needs a destination.
  if (!given("--test-reporter")) own.push("--test-reporter=spec");
  if (!given("--test-reporter-destination")) own.push("--test-reporter-destination=stdout");
  const report = openReport("node-test");
  const options = [
    `--require=${probe("node-test-exits.cjs")}`,
    `--test-reporter=${pathToFileURL(probe("node-test-reporter.cjs"))}`,
    `--test-reporter-destination=${report}`,
  ];
  const { status } = spawnSync(process.execPath, [...options, ...own, ...args], {
    stdio: "inherit",
    env: { ...env, GOALPOST_EXITS: `${report}.exits` },
  });
  // A script may import node:test and declare no test.
  if (status === 0 && !fs.statSync(report, { throwIfNoEntry: false })?.size) fs.writeFileSync(report, "[]");
  process.exit(status ?? 1);
}

/** Tape is a library, and its output is often piped to a formatter, so that is copied as soon as it is loaded. */
function awaitTape() {
  const load = Module.prototype.require;
  Module.prototype.require = function (...args) {
    if (env.GOALPOST_REPORTS && /node_modules[\\/]tape[\\/]index\.js$/.test(this?.filename)) {
      const report = fs.openSync(openReport("tape"), "a");
      const { write } = process.stdout;
      const { writeSync } = fs;
      process.stdout.write = function (chunk, ...rest) {
        writeSync(report, chunk);
        return write.call(this, chunk, ...rest);
      };
    }
    return load.apply(this, args);
  };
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

/** pnpm stops at the first package that fails, and the tests of the others would be left out of the baseline. */
function pnpm(args) {
  const isRecursive = args.some((arg) => /^(-r|-F|--recursive|--filter)(=|$)/.test(arg));
  if (isRecursive && args.some((arg) => /^test\b/.test(arg))) process.argv.splice(2, 0, "--no-bail");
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
  if (process.execArgv.includes("--test")) return nodeTest(process.argv.slice(1));
  const runsNoTest =
    /^(list|init|bench)$/.test(args[0]) ||
    args.some((arg) => /^--(version|help|clearCache|showConfig|listTests)$/.test(arg));
  const entry = runsNoTest ? "" : entryFile(main);
  if (/\/pnpm(\.[cm]?js)?$/.test(entry)) pnpm(args);
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(entry)) return jest(args);
  if (/\/vitest\/vitest\.mjs$/.test(entry)) return vitest(args);
  if (/\/mocha\/bin\/_?mocha(\.js)?$/.test(entry)) return mocha(args);
  const isProjectFile = entry && !entry.includes("/node_modules/");
  if (isProjectFile && /["']node:test["']/.test(fs.readFileSync(entry, "utf8"))) return nodeTest([main, ...args]);
  awaitTape();
  stayInChildren();
}

if (reports && require("node:worker_threads").isMainThread) start();
