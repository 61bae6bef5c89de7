// The arithmetic of the time axis.
import type { TimeRange } from '../../electron/api/index.ts';
import { formatTime } from '../ui/format.ts';

const LEAST_SPAN_NS = 100;
const TICK_SPACING_PX = 110;
const TILE_PX = 128;

export function spanNs({ startNs, endNs }: TimeRange): number {
  return endNs - startNs;
}

export function timeToX(timeNs: number, window: TimeRange, widthPx: number): number {
  return ((timeNs - window.startNs) / spanNs(window)) * widthPx;
}

export function xToTime(x: number, window: TimeRange, widthPx: number): number {
  return window.startNs + (x / widthPx) * spanNs(window);
}

export function padded(range: TimeRange, share: number): TimeRange {
  const marginNs = Math.max(spanNs(range) * share, LEAST_SPAN_NS / 2);
  return { startNs: range.startNs - marginNs, endNs: range.endNs + marginNs };
}

/** Null when it shows the whole, which then keeps up with a growing capture. */
export function keptWithin(window: TimeRange, whole: TimeRange): TimeRange | null {
  const span = spanNs(window);
  if (span >= spanNs(whole)) return null;
  const startNs = Math.max(whole.startNs, Math.min(window.startNs, whole.endNs - span));
  return { startNs, endNs: startNs + span };
}

/** `anchorNs` stays where it is on screen. A factor above 1 shows more. */
export function zoomed(window: TimeRange, factor: number, anchorNs: number): TimeRange {
  const scale = Math.max(factor, LEAST_SPAN_NS / spanNs(window));
  return {
    startNs: anchorNs + (window.startNs - anchorNs) * scale,
    endNs: anchorNs + (window.endNs - anchorNs) * scale,
  };
}

export function panned(window: TimeRange, share: number): TimeRange {
  const shiftNs = share * spanNs(window);
  return { startNs: window.startNs + shiftNs, endNs: window.endNs + shiftNs };
}

/**
 * What to ask for in order to draw a window: a little more, on a fixed grid. Small moves then need no request, and
 * merged work does not shimmer as it is panned.
 */
export function fetchedWindow(window: TimeRange, widthPx: number): TimeRange & { widthPx: number } {
  const pixelNs = 2 ** (Math.ceil(2 * Math.log2(spanNs(window) / widthPx)) / 2);
  const tileNs = pixelNs * TILE_PX;
  const [first, end] = [Math.floor(window.startNs / tileNs) - 1, Math.ceil(window.endNs / tileNs) + 1];
  return { startNs: first * tileNs, endNs: end * tileNs, widthPx: Math.min(8192, (end - first) * TILE_PX) };
}

export function ticksOf(window: TimeRange, widthPx: number): { timeNs: number; label: string }[] {
  const rough = Math.max(1, (spanNs(window) * TICK_SPACING_PX) / widthPx);
  const power = 10 ** Math.floor(Math.log10(rough));
  const stepNs = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const ticks = [];
  for (let tick = Math.max(0, Math.floor(window.startNs / stepNs)); tick * stepNs <= window.endNs; tick++)
    ticks.push({ timeNs: tick * stepNs, label: formatTime(tick * stepNs, stepNs, window.endNs) });
  return ticks;
}
