// A terminal's text and colours, as a PNG.
import { visibleWidth } from "@earendil-works/pi-tui";
import { Resvg } from "@resvg/resvg-js";
import Anser from "anser";

const CELL = { width: 9, height: 19 };
const MARGIN = 14;
const DARK = { paper: "#17181c", ink: "#dcdcdc" };

export function screenshot(ansi: string, columns: number, { paper, ink } = DARK): Buffer {
  const shapes: string[] = [];
  let column = 0;
  let row = 0;
  for (const run of Anser.ansiToJson(ansi, { remove_empty: true })) {
    const weight = run.decorations.includes("bold") ? "bold" : "normal";
    for (const { segment } of new Intl.Segmenter().segment(run.content)) {
      if (segment === "\n") {
        column = 0;
        row++;
        continue;
      }
      const x = MARGIN + column * CELL.width;
      const y = MARGIN + row * CELL.height;
      const cells = visibleWidth(segment);
      const fill = run.fg ? `rgb(${run.fg})` : ink;
      if (run.bg)
        shapes.push(`<path d="M${x} ${y}h${cells * CELL.width}v${CELL.height}H${x}z" fill="rgb(${run.bg})"/>`);
      if (segment.trim())
        shapes.push(
          `<text x="${x}" y="${y + 14}" fill="${fill}" font-weight="${weight}">${Anser.escapeForHtml(segment)}</text>`,
        );
      column += cells;
    }
  }
  const size = `width="${columns * CELL.width + 2 * MARGIN}" height="${row * CELL.height + 2 * MARGIN}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="DejaVu Sans Mono, Menlo, monospace" font-size="15">${shapes.join("")}</svg>`;
  return new Resvg(svg, { background: paper }).render().asPng();
}
