// What stands in for the old context when an item starts afresh. The brief follows it, with the open items.
import type { Goal } from "../goal/state.ts";
import { defuse, fence } from "../util/fence.ts";
import { keepTail, oneLine, plain, truncate } from "../util/text.ts";
import { checklistFiles, KEPT_EVIDENCE_CHARS } from "./brief.ts";
import { withoutChecklist } from "./checklist.ts";

const ALL_EVIDENCE_CHARS = 20_000;

export interface UserMessage {
  text: string;
  /** The reply with which the model had just ended its run. */
  after?: string;
}

function evidenceText({ checklist }: Goal): string {
  const items = checklist.flatMap(({ id, description, evidence }) => {
    const text = truncate(plain(evidence ?? ""), KEPT_EVIDENCE_CHARS).replaceAll("\n", "\n  ");
    return text ? [`- ${id}: ${oneLine(description, 120)}\n  ${text}`] : [];
  });
  let room = ALL_EVIDENCE_CHARS;
  const overflows = ({ length }: string): boolean => {
    room -= length;
    return room < 0;
  };
  const omitted = 1 + items.findLastIndex(overflows);
  return `The finished items, with your evidence${omitted ? `, less the first ${omitted}` : ""}:\n${fence("claim", items.slice(omitted).join("\n"))}`;
}

/** An answer such as "the second one" means nothing without its question. */
function messageText({ text, after = "" }: UserMessage): string {
  const question = keepTail(after, { lines: 20, chars: 1000 });
  return (question && `You had said:\n${fence("claim", question)}\n`) + fence("user", text);
}

/** A failure needs more of its output than a success, which may still hide one, as `npm test | tail` does. */
export function unseenResult(tool: string, args: Record<string, unknown>, output: string, isError: boolean): string {
  const subject = args.command ?? args.path;
  const call = typeof subject === "string" ? `${tool} ${defuse(JSON.stringify(oneLine(subject)))}` : tool;
  return isError
    ? `${call} failed:\n${fence("output", keepTail(output, { lines: 30, chars: 2000 }))}`
    : `${call} ended with:\n${fence("output", keepTail(output, { lines: 10, chars: 500 }))}`;
}

export function freshStart(goal: Goal, messages: UserMessage[], answers: string[]): string {
  const reread = checklistFiles(goal).map((file) => `Read ${file} again first. `);
  const news = answers.map(withoutChecklist).filter(Boolean);
  return [
    `Your context was cleared when you checked an item, to keep it small. Your work is in the files, so read a file again before you edit it. ${reread.join("")}Go on with the next open item.`,
    evidenceText(goal),
    ...(messages.length
      ? [
          `The user's messages for this goal, oldest first. None is new. They still apply, but do not redo what is already done:\n${messages.map(messageText).join("\n")}`,
        ]
      : []),
    ...(news.length
      ? [
          `Results of your last response, which you have not seen. If one shows that an item is not done, first give it to check_goal in reopened_item_ids:\n${news.join("\n")}`,
        ]
      : []),
  ].join("\n\n");
}
