import { audit } from "./audit.ts";
import { checks } from "./checks.ts";
import type { Gate } from "./gate.ts";
import { metric } from "./metric/gate.ts";
import { plan } from "./plan/gate.ts";
import { protect } from "./protect/gate.ts";
import { tests } from "./tests/gate.ts";

/** Every gate, in the order in which they run. */
export const GATES: Gate[] = [protect, plan, tests, checks, metric, audit];
