// Paints one frame of the timeline. The window draws without the GPU, so it keeps to whole-pixel rectangles.
import type { TimelineItem, TimeRange } from '../../electron/api/index.ts';
import { kernelColourIndex, type Palette } from '../ui/canvas.ts';
import { formatDuration } from '../ui/format.ts';
import { HEADER_HEIGHT_PX, type LaneRow, RULER_HEIGHT_PX } from './lane-rows.ts';
import { type Hit, itemsOf, rowToY, type Scene } from './scene.ts';
import { spanNs, ticksOf, timeToX } from './time-window.ts';

const LABEL_FONT = '11px "Inter Variable", sans-serif';
const NAME_FONT = '10.5px "JetBrains Mono Variable", monospace';
const NAME_CHARACTER_PX = 6.3;
const LEAST_NAME_CHARACTERS = 4;
const HATCH_SPACING_PX = 6;

interface Painter {
  context: CanvasRenderingContext2D;
  scene: Scene;
  palette: Palette;
}

/** Clipped to just beyond the canvas, and never narrower than a pixel. */
function extentPx({ startNs, endNs }: TimeRange, { window, widthPx }: Scene): { left: number; width: number } {
  const toX = (timeNs: number): number => Math.max(-4, Math.min(widthPx + 4, timeToX(timeNs, window, widthPx)));
  const left = Math.round(toX(startNs));
  return { left, width: Math.max(1, Math.round(toX(endNs)) - left) };
}

function colourOf({ kind }: TimelineItem, name: string, palette: Palette): string {
  if (kind === 'kernel') return palette.kernels[kernelColourIndex(name)] ?? palette.accent;
  if (kind === 'range') return palette.nvtx;
  if (kind === 'gap') return palette['error-soft'];
  return kind === 'failure' ? palette.error : palette.transfer;
}

function hatch({ context, palette }: Painter, left: number, top: number, width: number, height: number): void {
  context.save();
  context.beginPath();
  context.rect(left, top, width, height);
  context.clip();
  context.beginPath();
  for (let x = left - height; x < left + width; x += HATCH_SPACING_PX) {
    context.moveTo(x, top + height);
    context.lineTo(x + height, top);
  }
  context.globalAlpha = 0.4;
  context.strokeStyle = palette.error;
  context.stroke();
  context.restore();
}

function drawLane(painter: Painter, row: LaneRow): void {
  const { context, scene, palette } = painter;
  const [top, height] = [rowToY(row, scene) + 2, row.heightPx - 3];
  let colour = '';
  for (const item of itemsOf(row, scene)) {
    if (item.endNs < scene.window.startNs || item.startNs > scene.window.endNs) continue;
    const extent = extentPx(item, scene);
    const { left } = extent;
    const isTrouble = item.kind === 'failure' || item.kind === 'gap';
    // Work that stands alone is parted from its neighbour by a pixel.
    const width = Math.max(
      isTrouble ? 3 : item.count === 1 ? 2 : 1,
      extent.width - (item.count === 1 && extent.width > 3 ? 1 : 0),
    );
    const name = scene.items?.names[item.name] ?? '';
    const wanted = colourOf(item, name, palette);
    if (wanted !== colour) context.fillStyle = colour = wanted;
    // Merged work is as tall as its lane was busy.
    const busy = item.count > 1 && item.busyNs > 0 && !isTrouble ? Math.min(1, item.busyNs / spanNs(item)) : 1;
    const filled = Math.round(height * (0.3 + 0.7 * busy));
    context.fillRect(left, top + height - filled, width, filled);
    if (item.kind === 'gap') hatch(painter, left, top, width, height);

    const room = Math.floor((width - 8 + Math.min(0, left)) / NAME_CHARACTER_PX);
    if (item.count > 1 || room < LEAST_NAME_CHARACTERS) continue;
    context.fillStyle = colour = item.kind === 'range' || item.kind === 'gap' ? palette.text : palette['on-fill'];
    context.fillText(
      name.length > room ? `${name.slice(0, room - 1)}…` : name,
      Math.max(0, left) + 4,
      top + height / 2 + 1,
    );
  }
}

function outline({ context, scene }: Painter, row: LaneRow, range: TimeRange, colour: string, lineWidth: number): void {
  const { left, width } = extentPx(range, scene);
  const inset = lineWidth / 2;
  Object.assign(context, { strokeStyle: colour, lineWidth });
  context.strokeRect(left - inset, rowToY(row, scene) + 2 - inset, width + lineWidth, row.heightPx - 3 + lineWidth);
  context.lineWidth = 1;
}

function drawMarks({ context, scene, palette }: Painter): void {
  const toX = (timeNs: number): number => Math.round(timeToX(timeNs, scene.window, scene.widthPx));
  const middle = (RULER_HEIGHT_PX + HEADER_HEIGHT_PX) / 2;
  context.fillStyle = palette.changed;
  for (const { timeNs } of scene.marks) context.fillRect(toX(timeNs), middle - 4, 2, 8);

  Object.assign(context, { font: `700 ${LABEL_FONT}`, textAlign: 'center', strokeStyle: palette.canvas, lineWidth: 3 });
  // The gravest come first in the list, and are painted last.
  for (const { finding, timeNs } of scene.findings.toReversed()) {
    const x = toX(timeNs);
    context.beginPath();
    if (finding.severity === 'warning') {
      context.moveTo(x, middle - 7);
      context.lineTo(x + 8, middle + 6);
      context.lineTo(x - 8, middle + 6);
      context.closePath();
    } else context.arc(x, middle, 6.5, 0, 2 * Math.PI);
    context.stroke();
    context.fillStyle = { error: palette.error, warning: palette.text, note: palette.muted }[finding.severity];
    context.fill();
    context.fillStyle = palette.canvas;
    context.fillText(finding.severity === 'note' ? 'i' : '!', x, middle + 1);
  }
  Object.assign(context, { font: LABEL_FONT, textAlign: 'left', lineWidth: 1 });
}

function drawRange({ context, scene, palette }: Painter, range: TimeRange): void {
  const { left, width } = extentPx(range, scene);
  context.fillStyle = palette.accent;
  context.globalAlpha = 0.12;
  context.fillRect(left, 0, width, scene.heightPx);
  context.globalAlpha = 1;
  context.fillRect(left, 0, 1, scene.heightPx);
  context.fillRect(left + width, 0, 1, scene.heightPx);
  if (left > scene.widthPx || left + width < 0) return;
  const text = formatDuration(spanNs(range));
  const labelPx = context.measureText(text).width + 10;
  const labelLeft = Math.max(0, Math.min(scene.widthPx - labelPx, left + (width - labelPx) / 2));
  context.fillRect(labelLeft, 2, labelPx, RULER_HEIGHT_PX - 5);
  context.fillStyle = palette['on-accent'];
  context.fillText(text, labelLeft + 5, RULER_HEIGHT_PX / 2);
}

export function drawTimeline(
  context: CanvasRenderingContext2D,
  scene: Scene,
  hover: Hit | null,
  palette: Palette,
): void {
  const painter = { context, scene, palette };
  const { window, widthPx, heightPx, selected } = scene;
  const band = (colour: string, top: number, height: number): void => {
    context.fillStyle = colour;
    context.fillRect(0, top, widthPx, height);
  };
  const ticks = ticksOf(window, widthPx).map(({ timeNs, label }) => ({
    x: Math.round(timeToX(timeNs, window, widthPx)),
    label,
  }));
  context.textBaseline = 'middle';

  band(palette.canvas, 0, heightPx);
  context.fillStyle = palette.line;
  for (const { x } of ticks) context.fillRect(x, 0, 1, heightPx);
  context.font = NAME_FONT;
  for (const row of scene.rows) {
    if (row.lane) drawLane(painter, row);
    else band(palette.chrome, rowToY(row, scene), row.heightPx);
  }
  if (hover?.kind === 'item') outline(painter, hover.row, hover.item, palette.text, 1);
  const selectedRow = selected && scene.rows.find((row) => row.lane?.id === selected.lane);
  if (selected && selectedRow) outline(painter, selectedRow, selected, palette.text, 2);

  band(palette.canvas, 0, HEADER_HEIGHT_PX);
  band(palette.line, RULER_HEIGHT_PX - 1, 1);
  band(palette.line, HEADER_HEIGHT_PX - 1, 1);
  context.font = LABEL_FONT;
  for (const { x, label } of ticks) {
    context.fillStyle = palette['line-strong'];
    context.fillRect(x, 4, 1, RULER_HEIGHT_PX - 4);
    context.fillStyle = palette.muted;
    if (x >= 0 && x + 5 + context.measureText(label).width < widthPx)
      context.fillText(label, x + 5, RULER_HEIGHT_PX / 2);
  }
  if (selected) {
    context.fillStyle = palette.text;
    context.globalAlpha = 0.55;
    context.fillRect(extentPx(selected, scene).left, RULER_HEIGHT_PX, 1, heightPx);
    context.globalAlpha = 1;
  }
  drawMarks(painter);
  if (scene.range) drawRange(painter, scene.range);
}
