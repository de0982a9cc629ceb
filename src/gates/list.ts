import { audit } from "./audit.ts";
import { checks } from "./checks.ts";
import type { Gate } from "./gate.ts";
import { protect } from "./protect/gate.ts";
import { tests } from "./tests/gate.ts";

/** Every gate, in the order in which they run. */
export const GATES: Gate[] = [protect, tests, checks, audit];
