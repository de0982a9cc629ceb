// What the one dynamic import loads. It comes in one piece, so that nothing that happens to these files overnight changes
// how a running goal's claims are judged.
export { registerFlags, watchStartUp } from "./flags.ts";
export { Session } from "./open-session.ts";
export { decideWorktreeTrust } from "./worktree/trust.ts";
