/** The subcommands of /goal with their help. The parser, the help and tab completion all read this table. */
export const SUBCOMMANDS = {
  status: "Show the goal",
  pause: "Stop continuing, and keep the goal",
  resume: "Continue; takes options too",
  "resume cancel": "Drop a scheduled wake",
  clear: "Drop the goal (also: stop, cancel)",
  edit: "Edit the objective",
  copy: "Copy the objective",
  queue: "Show the queued goals",
  "queue clear": "Empty the queue",
  log: "List the snapshots of the files",
  diff: "Show what changed (also: diff 3, diff 3..5)",
  restore: "Put the files back (restore 3, restore best)",
  report: "Show the receipt",
  help: "Show how to use /goal",
};
