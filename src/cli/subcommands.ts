// All that loads the engine or the gates. It is bundled apart, so that `list` and `--help` do not wait for it.
import "./node-20.ts";

export { withCheckout } from "../workspace/lock.ts";
export { remove } from "./remove.ts";
export { diff, log, show } from "./show.ts";
export { defineVerify } from "./verify-command.ts";
