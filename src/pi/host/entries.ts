// How our entries and the model's responses stand in pi's session.
import type { AssistantMessage } from "@earendil-works/pi-ai";

/** The `customType` of our events, and of our hidden messages to the model. */
export const ENTRY_TYPE = "goalpost";

export const hasFailed = ({ stopReason }: AssistantMessage): boolean =>
  stopReason === "error" || stopReason === "aborted";
