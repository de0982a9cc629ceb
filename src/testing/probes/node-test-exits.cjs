// node:test takes a process that exits with 0 for a pass, whatever it left undone. This notes which file ended it.
const { appendFileSync } = require("node:fs");
const { fileURLToPath } = require("node:url");

const notes = process.env.GOALPOST_EXITS;
if (notes && !process.execArgv.includes("--test")) {
  delete process.env.GOALPOST_EXITS;
  const { exit } = process;
  const file = process.argv[1];
  process.exit = (...args) => {
    const frame = new Error().stack.split("\n")[2] ?? "";
    const caller = /(?:\(|at (?:async )?(?=file:|\/))(.+?):\d+:\d+\)?$/.exec(frame)?.[1] ?? "";
    const skippedBy = caller.startsWith("file:") ? fileURLToPath(caller) : caller;
    if (!Number(args[0]) && !caller.startsWith("node:"))
      appendFileSync(notes, `${JSON.stringify({ file, skippedBy })}\n`);
    return exit.apply(process, args);
  };
}
