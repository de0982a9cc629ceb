// Few goals use these two gates, so their code loads when such a goal starts.
import { lazily } from "../lazily.ts";

export const protectCode = lazily(() => import("./protect.ts"));
export const auditCode = lazily(() => import("./audit.ts"));
