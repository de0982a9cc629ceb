// The words that the agent writes for a commit and for the pull request.
import { plain, truncate } from "../../util/text.ts";
import { act, type GoalToolCall } from "./tool-call.ts";

const MOST_MESSAGE_CHARS = 10_000;
const MOST_DESCRIPTION_CHARS = 30_000;

function cleanText(text: string | undefined, mostChars: number): string | undefined {
  return truncate(plain(text ?? "").trim(), mostChars) || undefined;
}

export const cleanCommitMessage = (text: string | undefined): string | undefined => cleanText(text, MOST_MESSAGE_CHARS);

/** Keep them on the goal, so that a later claim or an approval in another session commits with them. */
export async function describeChange(
  call: GoalToolCall,
  args: { commit_message?: string; pr_description?: string },
): Promise<void> {
  const commitMessage = cleanCommitMessage(args.commit_message);
  const prDescription = cleanText(args.pr_description, MOST_DESCRIPTION_CHARS);
  if (!call.journal.goal?.branch || (!commitMessage && !prDescription)) return;
  await act(call, { type: "describe", commitMessage, prDescription });
}
