// Text from the user or a model goes into Markdown as code spans and blocks, where it is only text.
import { oneLine, plain } from "./format.ts";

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
