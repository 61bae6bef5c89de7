// How long the lists and charts of a growing capture rest between redraws. The newest values cannot be painted
// during one, so a machine on which it drops frames does it less often.
const LEAST_REST_MS = 250;
const MOST_REST_MS = 1500;
const REST_PER_LATE_MS = 25;
/** A redraw has a frame for the news, one for the answers that it asks for, and one for what follows from those. */
const REDRAW_FRAMES = 3;
const FRAME_MS = 1000 / 60;

let restMs = LEAST_REST_MS;

async function timeRedraw(): Promise<void> {
  const startMs = performance.now();
  for (let frame = 0; frame < REDRAW_FRAMES; frame++) await new Promise(requestAnimationFrame);
  const lateMs = Math.max(0, performance.now() - startMs - REDRAW_FRAMES * FRAME_MS);
  const wantedMs = Math.min(MOST_REST_MS, LEAST_REST_MS + REST_PER_LATE_MS * lateMs);
  restMs = Math.max(wantedMs, (3 * restMs + wantedMs) / 4);
}

/** Call as a redraw begins. */
export function restAfterRedrawMs(): number {
  void timeRedraw();
  return restMs;
}
