// Logs which file called process.exit(0) in a test process. node:test takes that for a pass, whatever was left undone.
const { appendFileSync } = require("node:fs");
const { fileURLToPath } = require("node:url");

const logFile = process.env.GOALPOST_EXITS;
if (logFile && !process.execArgv.includes("--test")) {
  delete process.env.GOALPOST_EXITS;
  const { exit } = process;
  const file = process.argv[1];
  process.exit = (...args) => {
    const frame = new Error().stack.split("\n")[2] ?? "";
    const caller = /(?:\(|at (?:async )?(?=file:|\/))(.+?):\d+:\d+\)?$/.exec(frame)?.[1] ?? "";
    const skippedBy = caller.startsWith("file:") ? fileURLToPath(caller) : caller;
    if (!Number(args[0]) && !caller.startsWith("node:"))
      appendFileSync(logFile, `${JSON.stringify({ file, skippedBy })}\n`);
    return exit.apply(process, args);
  };
}
