// Makes turbo, nx and lerna run every package's tests, with their builds. Left alone, they replay a task from their
// cache, leave out packages that git shows no change in, and may hide the reporters' variables or stop at a failure.
const path = require("node:path");

/** From version 2.5, turbo can go on after a failure without testing a package whose build has failed. */
function chooseTurboContinue(entry) {
  const [major, minor] = require(path.join(entry, "../../package.json")).version.split(".").map(Number);
  return major > 2 || (major === 2 && minor >= 5) ? "--continue=dependencies-successful" : "--continue";
}

module.exports = ({ entry, args, removeOptions, setArguments }) => {
  if (!args.some((arg) => /(^|[=,:#])test/.test(arg))) return;
  if (entry.endsWith("/turbo/bin/turbo")) {
    const kept = removeOptions(args, /^--(force|continue|affected)$/, /^--(envMode|cache)$/);
    setArguments(kept, ["--env-mode=loose", "--force", chooseTurboContinue(entry)]);
  }
  const isNx = /\/nx\/(dist\/)?bin\/nx\.js$/.test(entry);
  const isLerna = /\/lerna\/(dist\/)?cli\.js$/.test(entry) && args.includes("run");
  if (isNx || isLerna) Object.assign(process.env, { NX_SKIP_NX_CACHE: "true", NX_DAEMON: "false", NX_TUI: "false" });
  if (isLerna) setArguments(removeOptions(args, /^--bail$/), ["--no-bail"]);
  if (isNx) {
    const kept = removeOptions(args, /^--nxBail$/, /^--(base|head)$/);
    setArguments(kept[0] === "affected" ? ["run-many", ...kept.slice(1)] : kept, []);
  }
};
