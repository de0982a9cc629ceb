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
  report: "Show the receipt",
  help: "Show how to use /goal",
};
