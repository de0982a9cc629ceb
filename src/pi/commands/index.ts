// All that starts a goal or judges a claim, loaded in one piece. A session whose goal has stopped needs none of it; and
// once a goal runs, nothing that happens to these files overnight changes how its claims are judged.

export { completeCommand, runCommand } from "./goal-command.ts";
export { afterTreeMove } from "./history.ts";
export { readFlags } from "./launch.ts";
export { offerResume } from "./start.ts";
export { runTool } from "./tools.ts";
