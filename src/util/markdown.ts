// Text from the user or a model goes into Markdown as code spans, blocks or escaped prose, where it is only text.
// Markdown is for other people to read, so the values that commands give to variables are hidden on the way.
import { hideSecrets } from "./secrets.ts";
import { oneLine, plain } from "./text.ts";

/** More backticks than the text has in a row, so that nothing in it can close them. */
function chooseBackticks(text: string, least: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function span(text: string): string {
  const line = oneLine(hideSecrets(text), 2000);
  const backticks = chooseBackticks(line, 1);
  const padding = line.includes("`") ? " " : "";
  return backticks + padding + line + padding + backticks;
}

/** A code block of exactly this text. */
export function fenceCode(code: string, language: string): string {
  const backticks = chooseBackticks(code, 3);
  return `${backticks}${language}\n${code}\n${backticks}`;
}

export const block = (text: string): string => fenceCode(hideSecrets(plain(text)), "text");

const CODE_SPAN = /(?<!`)`[^`]+`(?!`)/;
/** A word that GitHub acts on, escaped or not: it calls a person, closes an issue or becomes a link. */
const ACTIVE_WORD = /[^\s`]*(?:@\w|#\d|\bGH-\d|:\/\/|\bwww\.)[^\s`]*(?<![.,;:])/;
/** A character that Markdown would read as markup where it stands. */
const MARKUP = /[\\`*[\]<>~$]|&(?=#?\w+;)|(?<![a-z\d])_|_(?![a-z\d])|#$|^[-+#]|(?<=^\d+)[.)]/;
const NOT_PROSE = new RegExp(`(${CODE_SPAN.source})|(${ACTIVE_WORD.source})|${MARKUP.source}`, "gi");

const NOT_TEXT = new RegExp(`(${ACTIVE_WORD.source})|${MARKUP.source}`, "gim");

/** Text of any number of lines, in which nothing is markup, not even a backtick. */
export function escapeText(text: string): string {
  return hideSecrets(text).replace(NOT_TEXT, (match, activeWord) => (activeWord ? span(activeWord) : `\\${match}`));
}

/** Words as they read, on one line. Their code spans stay, and nothing else in them is markup. */
export function prose(text: string, chars = 2000): string {
  return oneLine(hideSecrets(text), chars).replace(NOT_PROSE, (match, codeSpan, activeWord) => {
    if (codeSpan) return codeSpan;
    return activeWord ? span(activeWord) : `\\${match}`;
  });
}
