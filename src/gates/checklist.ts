import { openItems } from "../goal/state.ts";
import { REFUSALS } from "../prompts/replies.ts";
import { someOf } from "../text.ts";
import type { Gate } from "./gate.ts";

export const checklistDone: Gate = ({ goal, evidence }) => {
  if (!evidence.trim()) return { refusal: { reason: "it gave no evidence", explanation: REFUSALS.noEvidence } };
  const open = openItems(goal).map((item) => item.id);
  if (!open.length) return {};
  return { refusal: { reason: `the checklist is open at ${someOf(open, 5)}`, explanation: REFUSALS.openItems(goal) } };
};
