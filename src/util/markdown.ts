// Text from the user or a model goes into Markdown as code spans, blocks or escaped prose, where it is only text.
import { oneLine, plain } from "./text.ts";

const ticksFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

export function span(text: string): string {
  const line = oneLine(text, 2000);
  const [ticks, pad] = [ticksFor(line, 1), line.includes("`") ? " " : ""];
  return ticks + pad + line + pad + ticks;
}

export function block(text: string): string {
  const ticks = ticksFor(plain(text), 3);
  return `${ticks}text\n${plain(text)}\n${ticks}`;
}

const CODE = /(?<!`)`[^`]+`(?!`)/;
/** A word that GitHub acts on, escaped or not: it calls a person, closes an issue or becomes a link. */
const LIVE = /[^\s`]*(?:@\w|#\d|\bGH-\d|:\/\/|\bwww\.)[^\s`]*(?<![.,;:])/;
const MARK = /[\\`*[\]<>~$]|&(?=#?\w+;)|(?<![a-z\d])_|_(?![a-z\d])|#$|^[-+#]|(?<=^\d+)[.)]/;
const NOT_PROSE = new RegExp(`(${CODE.source})|(${LIVE.source})|${MARK.source}`, "gi");

/** Words as they read, on one line. Their code spans stay, and nothing else in them is markup. */
export const prose = (text: string, chars = 2000): string =>
  oneLine(text, chars).replace(NOT_PROSE, (mark, code, live) => code ?? (live ? span(live) : `\\${mark}`));
