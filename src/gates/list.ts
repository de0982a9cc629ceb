// The one list of the gates.
import { audit } from "./audit.ts";
import { checks } from "./checks.ts";
import type { Gate } from "./gate.ts";
import { metric } from "./metric/gate.ts";
import { protect } from "./protect/gate.ts";
import { tests } from "./tests/gate.ts";

/** Every gate, in the order in which they are shown. They run in this order too, but those of the kind `files` go first. */
export const GATES: Gate[] = [tests, checks, protect, metric, audit];
