// Labelled rows in the theme's colours: the inline markers and the status view.
import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { plain } from "./format.ts";
import type { Marker } from "./markers.ts";

/** A component whose lines are cut to fit, because a line that is too wide crashes pi's terminal UI. */
export function fitted(lines: (width: number) => string[]): Component {
  let cache: { width: number; lines: string[] } | undefined;
  return {
    render(width) {
      if (cache?.width !== width)
        cache = { width, lines: lines(width).map((line) => truncateToWidth(line, width, "…")) };
      return cache.lines;
    },
    invalidate() {
      cache = undefined;
    },
  };
}

export const wrap = (text: string, width: number): string[] => wrapTextWithAnsi(plain(text), Math.max(1, width));

export function cardLines({ tone, title, rows }: Marker, theme: Theme, width: number): string[] {
  const inner = width - 2;
  const gutter = Math.max(0, ...rows.map(([label]) => label.length + 2));
  const body = rows.flatMap(([label, value]) =>
    wrap(value, inner - gutter).map(
      (line, index) => theme.fg("muted", plain(index ? "" : label).padEnd(gutter)) + theme.fg("text", line),
    ),
  );
  const heading = wrap(title, inner).map((line) => theme.bold(theme.fg(tone, line)));
  return [...heading, ...body].map((line) => `${theme.fg(tone, "▌")} ${line}`);
}
