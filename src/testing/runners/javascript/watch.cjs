// Loaded into every Node process of a gate's command in a worktree. At the exit it notes which files the process ran.
// Nothing is patched: V8's debugger knows them all, whichever loader or test runner compiled them.
const { appendFileSync } = require("node:fs");
const { isAbsolute, join } = require("node:path");
const { fileURLToPath } = require("node:url");

// Deno reads NODE_OPTIONS too, and would refuse the access to the environment.
const env = globalThis.Deno ? {} : process.env;
const ownOption = `--require ${JSON.stringify(__filename)}`;
if (!env.NODE_OPTIONS?.includes(ownOption)) env.NODE_OPTIONS = `${ownOption} ${env.NODE_OPTIONS ?? ""}`;

process.on("exit", () => {
  try {
    const files = [];
    const session = new (require("node:inspector").Session)();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params: { url } }) => {
      if (url.startsWith("file:///")) files.push(fileURLToPath(url));
      else if (isAbsolute(url)) files.push(url);
    });
    session.post("Debugger.enable");
    session.disconnect();
    const own = files.filter((file) => !/[\\/]node_modules[\\/]/.test(file));
    appendFileSync(join(__dirname, "loaded"), own.map((file) => `${file}\n`).join(""));
  } catch {
    // A process that may not write there, or that outlives the run, must end as it would have.
  }
});
