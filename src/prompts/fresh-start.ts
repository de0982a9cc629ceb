// The message that replaces the model's context when an item starts afresh. The brief follows it, with the open items.
import type { Goal } from "../goal/state.ts";
import { defuse, fence } from "../util/fence.ts";
import { keepTail, oneLine, plain, truncate } from "../util/text.ts";
import { KEPT_EVIDENCE_CHARS } from "./brief.ts";
import { stripChecklist } from "./checklist.ts";

const ALL_EVIDENCE_CHARS = 20_000;

export interface UserMessage {
  text: string;
  /** The reply with which the model had just ended its run. */
  after?: string;
}

/** How many of the oldest items must go for the rest to fit. */
function countOmitted(items: string[]): number {
  let chars = items.join("").length;
  let omitted = 0;
  for (const item of items) {
    if (chars <= ALL_EVIDENCE_CHARS) break;
    chars -= item.length;
    omitted++;
  }
  return omitted;
}

function describeFinishedItems({ checklist }: Goal): string {
  const items = checklist.flatMap(({ id, description, evidence }) => {
    const text = truncate(plain(evidence ?? ""), KEPT_EVIDENCE_CHARS).replaceAll("\n", "\n  ");
    return text ? [`- ${id}: ${oneLine(description, 120)}\n  ${text}`] : [];
  });
  const omitted = countOmitted(items);
  const lessOmitted = omitted ? `, less the first ${omitted}` : "";
  return `The finished items, with your evidence${lessOmitted}:\n${fence("claim", items.slice(omitted).join("\n"))}`;
}

/** An answer such as "the second one" means nothing without its question. */
function quoteMessage({ text, after = "" }: UserMessage): string {
  const question = keepTail(after, { lines: 20, chars: 1000 });
  if (!question) return fence("user", text);
  return `You had said:\n${fence("claim", question)}\n${fence("user", text)}`;
}

/** A tool's result that the model has not seen. A success gets a few lines too, as `npm test | tail` can hide a failure. */
export function describeUnseenResult(
  tool: string,
  args: Record<string, unknown>,
  output: string,
  isError: boolean,
): string {
  const subject = args.command ?? args.path;
  const call = typeof subject === "string" ? `${tool} ${defuse(JSON.stringify(oneLine(subject)))}` : tool;
  return isError
    ? `${call} failed:\n${fence("output", keepTail(output, { lines: 30, chars: 2000 }))}`
    : `${call} ended with:\n${fence("output", keepTail(output, { lines: 10, chars: 500 }))}`;
}

export function writeFreshStart(goal: Goal, messages: UserMessage[], toolResults: string[]): string {
  const rereadPlan = goal.plan ? `Read ${JSON.stringify(goal.plan.path)} again first. ` : "";
  const paragraphs = [
    `Your context was cleared when you checked an item, to keep it small. Your work is in the files, so read a file again before you edit it. ${rereadPlan}Go on with the next open item.`,
    describeFinishedItems(goal),
  ];
  if (messages.length)
    paragraphs.push(
      `The user's messages for this goal, oldest first. None is new. They still apply, but do not redo what is already done:\n${messages.map(quoteMessage).join("\n")}`,
    );
  const unseen = toolResults.map(stripChecklist).filter(Boolean);
  if (unseen.length)
    paragraphs.push(
      `Results of your last response, which you have not seen. If one shows that an item is not done, first give it to check_goal in reopened_item_ids:\n${unseen.join("\n")}`,
    );
  return paragraphs.join("\n\n");
}
