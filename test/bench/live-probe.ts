// Runs inside the window, and notes when things reach the screen.
import type { Page } from 'playwright-core';

/** A number, and the time at which the frame that first held it had been painted. */
export type Sighting = [value: number, unixMs: number];

export interface Observations {
  sightings: Record<string, Sighting[]>;
  frameMs: number[];
  /** From a key going down to the end of the next paint. */
  inputMs: number[];
}

/** `selectors` name the elements whose numbers are watched. */
function observe({ selectors, durationMs }: { selectors: Record<string, string>; durationMs: number }) {
  const seen: Observations = { sightings: {}, frameMs: [], inputMs: [] };
  const keysDownMs: number[] = [];
  const endMs = performance.now() + durationMs;
  window.addEventListener('keydown', (event) => event.key !== 'Control' && keysDownMs.push(event.timeStamp), true);

  return new Promise<Observations>((resolve) => {
    let lastFrameMs: number | undefined;
    function onFrame(): void {
      const nowMs = performance.now();
      if (lastFrameMs !== undefined) seen.frameMs.push(nowMs - lastFrameMs);
      lastFrameMs = nowMs;
      const shown = Object.entries(selectors).map(
        ([name, it]) => [name, document.querySelector(it)?.textContent] as const,
      );
      const keys = keysDownMs.splice(0);
      // A message posted during a frame arrives once that frame has been painted.
      const channel = new MessageChannel();
      channel.port1.onmessage = () => {
        for (const downMs of keys) seen.inputMs.push(performance.now() - downMs);
        for (const [name, text] of shown) {
          const sightings = seen.sightings[name] ?? [];
          seen.sightings[name] = sightings;
          if (Number(text) > (sightings.at(-1)?.[0] ?? 0)) sightings.push([Number(text), Date.now()]);
        }
        if (nowMs >= endMs) resolve(seen);
      };
      channel.port2.postMessage(null);
      if (nowMs < endMs) requestAnimationFrame(onFrame);
    }
    requestAnimationFrame(onFrame);
  });
}

export async function observeWindow(page: Page, selectors: Record<string, string>, durationMs: number) {
  // tsx wraps functions in a helper of this name, which the page lacks.
  await page.evaluate('window.__name = (it) => it');
  return page.evaluate(observe, { selectors, durationMs });
}
