// goalpost verify --github: the job's summary, and the annotations that GitHub shows beside a pull request's lines.
import { appendFileSync } from "node:fs";
import { devNull } from "node:os";
import { statIfExists } from "../util/files.ts";
import { defuseCommands } from "../util/job-commands.ts";
import { block } from "../util/markdown.ts";
import { exact, plain } from "../util/text.ts";
import { note } from "./terminal.ts";

export interface Place {
  /** From the repository's root. */
  file: string;
  line: number;
  endLine?: number;
}

export interface Annotation {
  level: "error" | "warning" | "notice";
  title: string;
  message: string;
  place?: Place | undefined;
}

const MAX_SUMMARY_BYTES = 2 ** 20;
const CUT_NOTICE = "> This summary is cut short, because GitHub takes at most 1 MiB.\n\n";
/** GitHub shows this many annotations of each level for one step, and drops the rest without a word. */
const MAX_OF_LEVEL = 10;
/** The files through which a step gives orders to its job. */
const JOB_FILES = ["GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE"];

const escapeMessage = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);

const escapeProperty = (text: string): string => text.replace(/[%\r\n:,]/g, encodeURIComponent);

export function formatAnnotation({ level, title, message, place }: Annotation): string {
  const properties = Object.entries({ ...place, title }).map(
    ([name, value]) => `${name}=${escapeProperty(plain(String(value)))}`,
  );
  return `::${level} ${defuseCommands(`${properties.join(",")}::${escapeMessage(plain(message))}`)}`;
}

/** If a level has too many annotations, its last one counts the rest. */
export function limitAnnotations(annotations: Annotation[]): Annotation[] {
  return [...Map.groupBy(annotations, ({ level }) => level)].flatMap(([level, ofLevel]) => {
    if (ofLevel.length <= MAX_OF_LEVEL) return ofLevel;
    const shown = ofLevel.slice(0, MAX_OF_LEVEL - 1);
    const message = `There are ${exact(ofLevel.length - shown.length)} or more others. See the job's summary.`;
    return [...shown, { level, title: `More ${level}s`, message }];
  });
}

/** The Markdown, or as many of its whole lines as fit in `room` bytes. */
export function fitSummary(markdown: string, room: number): string {
  const bytes = Buffer.from(markdown);
  if (bytes.length <= room) return markdown;
  if (room < CUT_NOTICE.length) return "";
  // The notice comes first, since the cut may leave a block of code open.
  const start = bytes.subarray(0, room - CUT_NOTICE.length);
  return CUT_NOTICE + String(start.subarray(0, start.lastIndexOf("\n") + 1));
}

/** The step of a GitHub Actions job that this process runs in. */
export class JobStep {
  private readonly summaryFile = process.env.GITHUB_STEP_SUMMARY;
  private readonly log: NodeJS.WriteStream;

  /** From here on, no command that we start can reach the job's files. A test runner would add a summary of each run. */
  constructor(log: NodeJS.WriteStream) {
    this.log = log;
    for (const name of JOB_FILES) if (process.env[name]) process.env[name] = devNull;
  }

  report(markdown: string, annotations: Annotation[]): void {
    for (const annotation of limitAnnotations(annotations)) this.log.write(`${formatAnnotation(annotation)}\n`);
    if (!this.summaryFile) {
      note("No summary was written, because GITHUB_STEP_SUMMARY is not set.");
      return;
    }
    // The verdict stands even if it cannot be shown there.
    try {
      const used = Number(statIfExists(this.summaryFile)?.size ?? 0);
      appendFileSync(this.summaryFile, fitSummary(used ? `\n${markdown}` : markdown, MAX_SUMMARY_BYTES - used));
    } catch (error) {
      note(`The summary could not be written: ${(error as Error).message}`);
    }
  }

  /** An error is reported as the step's result, and thrown again. */
  async reportIfFails(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const { message } = error as Error;
      const title = "The change could not be judged";
      this.report(`**${title}**\n\n${block(message)}\n`, [{ level: "error", title, message }]);
      throw error;
    }
  }
}
