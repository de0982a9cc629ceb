// Each way from index.ts into the code that loads on demand. This is the entry point of the bundle, so below here:
// - A module that index.ts loads too exists twice. State that both sides need goes in `processWide`.
// - Of `import.meta`, only `url` works.
// - An import from pi or typebox must be among the PEERS of bundle/load.ts.
import { lazily } from "../lazily.ts";

export const flagCode = lazily(() => import("./flags.ts"));
export const transcriptCode = lazily(() => import("../ui/transcript.ts"));
export const trustCode = lazily(() => import("./worktree-trust.ts"));
export const sessionCode = lazily(() => import("./open-session.ts"));
export const goalListCode = lazily(() => import("../engine/goal-list.ts"));
