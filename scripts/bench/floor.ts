// The yardstick: a goal loop with no rules, no state and no gates, which says only "Continue."
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

export default function (pi: ExtensionAPI): void {
  let objective: string | undefined;
  const nudge = { type: "custom_message", customType: "nudge", content: "Continue.", display: false } as const;
  pi.on("agent_before_settle", (event) => (objective ? { continue: true, entries: [...event.entries, nudge] } : {}));
  pi.registerCommand("goal", {
    async handler(text) {
      objective = text;
      pi.sendUserMessage(text);
    },
  });
  pi.registerTool({
    name: "update_goal",
    label: "update_goal",
    description: "Finish.",
    parameters: Type.Object({}),
    async execute() {
      objective = undefined;
      return { content: [{ type: "text", text: "Finished." }], details: undefined };
    },
  });
}
