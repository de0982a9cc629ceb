// Each way from index.ts into the code that an idle session does without. This is the entry point of the bundle.
import { lazily } from "../lazily.ts";

export const flagCode = lazily(() => import("./flags.ts"));
export const transcriptCode = lazily(() => import("../ui/transcript.ts"));
export const trustCode = lazily(() => import("./worktree-trust.ts"));
export const sessionCode = lazily(() => import("./open-session.ts"));
export const goalListCode = lazily(() => import("../engine/goal-list.ts"));
