// Text from the user or a model goes into Markdown as code spans, blocks or escaped prose, where it is only text.
import { oneLine, plain } from "./text.ts";

/** More backticks than the text has in a row, so that nothing in it can close them. */
function chooseBackticks(text: string, least: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function span(text: string): string {
  const line = oneLine(text, 2000);
  const backticks = chooseBackticks(line, 1);
  const padding = line.includes("`") ? " " : "";
  return backticks + padding + line + padding + backticks;
}

export function block(text: string): string {
  const backticks = chooseBackticks(plain(text), 3);
  return `${backticks}text\n${plain(text)}\n${backticks}`;
}

const CODE_SPAN = /(?<!`)`[^`]+`(?!`)/;
/** A word that GitHub acts on, escaped or not: it calls a person, closes an issue or becomes a link. */
const ACTIVE_WORD = /[^\s`]*(?:@\w|#\d|\bGH-\d|:\/\/|\bwww\.)[^\s`]*(?<![.,;:])/;
/** A character that Markdown would read as markup where it stands. */
const MARKUP = /[\\`*[\]<>~$]|&(?=#?\w+;)|(?<![a-z\d])_|_(?![a-z\d])|#$|^[-+#]|(?<=^\d+)[.)]/;
const NOT_PROSE = new RegExp(`(${CODE_SPAN.source})|(${ACTIVE_WORD.source})|${MARKUP.source}`, "gi");

/** Words as they read, on one line. Their code spans stay, and nothing else in them is markup. */
export function prose(text: string, chars = 2000): string {
  return oneLine(text, chars).replace(NOT_PROSE, (match, codeSpan, activeWord) => {
    if (codeSpan) return codeSpan;
    return activeWord ? span(activeWord) : `\\${match}`;
  });
}
