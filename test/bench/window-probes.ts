// Measurements of the real window, for window.ts. Times are taken inside the page, so Playwright's delays are not in them.
import { readFileSync } from 'node:fs';
import type { RunningApp } from '../e2e/launch-app.ts';

const FRAME_MARK = 'bench-frame';

interface Showing {
  selector: string;
  /** A regular expression that the element's text must match. */
  text?: string;
}

/** Either presses Ctrl+O or goes to a launch. Gives the time until each of `shown` has been painted. */
export function timeUntilShown({ page }: RunningApp, action: 'open' | number, shown: Showing[]): Promise<number[]> {
  return page.evaluate(
    async ({ action, shown }) => {
      const startMs = performance.now();
      if (action === 'open') {
        window.dispatchEvent(new KeyboardEvent('keydown', { key: 'o', code: 'KeyO', ctrlKey: true }));
      } else {
        const input = document.querySelector('#launch-number') as HTMLInputElement;
        input.value = String(action);
        input.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true }));
      }
      return Promise.all(
        shown.map(async ({ selector, text = '' }) => {
          for (;;) {
            await new Promise(requestAnimationFrame);
            const element = document.querySelector(selector);
            if (element && new RegExp(text).test(element.textContent)) break;
            if (performance.now() - startMs > 120_000) throw new Error(`${selector} never showed ${text}`);
          }
          // A task posted from a frame's callback runs once that frame is painted.
          await new Promise((resolve) => setTimeout(resolve));
          return performance.now() - startMs;
        }),
      );
    },
    { action, shown },
  );
}

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  ts: number;
  dur?: number;
}

/**
 * Turns the wheel on the timeline once a frame: in, sideways and out again. Gives, for each frame, the time between
 * it and the next, and all the work of the page's thread in that time, from Chromium's own trace.
 */
export async function timelineFrames({ page }: RunningApp): Promise<{ workMs: number[]; intervalsMs: number[] }> {
  const devtools = await page.context().newCDPSession(page);
  const events: TraceEvent[] = [];
  devtools.on('Tracing.dataCollected', ({ value }) => events.push(...(value as unknown as TraceEvent[])));
  await devtools.send('Tracing.start', {
    traceConfig: { includedCategories: ['disabled-by-default-devtools.timeline', 'blink.user_timing'] },
  });
  await page.evaluate(async (mark) => {
    const canvas = document.querySelector('#timeline canvas') as HTMLCanvasElement;
    const { left, top, width } = canvas.getBoundingClientRect();
    const at = { clientX: left + 0.4 * width, clientY: top + 60, cancelable: true };
    for (const turn of [{ deltaY: -30 }, { deltaX: 25 }, { deltaY: -40 }, { deltaX: -25 }, { deltaY: 70 }]) {
      for (let frame = 0; frame < 60; frame++) {
        await new Promise(requestAnimationFrame);
        performance.mark(mark);
        canvas.dispatchEvent(new WheelEvent('wheel', { ...at, ...turn }));
      }
    }
  }, FRAME_MARK);
  const complete = new Promise((resolve) => devtools.once('Tracing.tracingComplete', resolve));
  await devtools.send('Tracing.end');
  await complete;

  const marks = events.filter(({ name }) => name === FRAME_MARK).sort((a, b) => a.ts - b.ts);
  const tasks = events.filter(
    ({ name, pid, tid }) => name === 'RunTask' && pid === marks[0]?.pid && tid === marks[0].tid,
  );
  if (tasks.length === 0) throw new Error('The trace has no tasks');
  const frames = marks.slice(1).map(({ ts: end }, index) => ({ start: marks[index]?.ts ?? end, end }));
  const workIn = ({ start, end }: (typeof frames)[number]) =>
    tasks.reduce((sum, { ts, dur = 0 }) => sum + Math.max(0, Math.min(end, ts + dur) - Math.max(start, ts)), 0);
  return {
    workMs: frames.map((frame) => workIn(frame) / 1000),
    intervalsMs: frames.map(({ start, end }) => (end - start) / 1000),
  };
}

/** Samples all the app's processes until stopped. Pages that they share count once (PSS). */
export async function watchMemory({ electron }: RunningApp): Promise<() => number> {
  const pids = await electron.evaluate(({ app }) => app.getAppMetrics().map(({ pid }) => pid));
  const kibOf = (pid: number) => Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1]);
  let peakKib = 0;
  const sample = () => {
    peakKib = Math.max(
      peakKib,
      pids.reduce((sum, pid) => sum + kibOf(pid), 0),
    );
  };
  const timer = setInterval(sample, 500).unref();
  return () => {
    clearInterval(timer);
    sample();
    return (peakKib * 1024) / 1e6;
  };
}

/** Watches the answers that pass from the host to the page. The function gives the largest so far, in bytes. */
export async function watchAnswers({ electron }: RunningApp): Promise<() => Promise<number>> {
  const largest = await electron.evaluateHandle(() => {
    const { prototype } = process.getBuiltinModule('node:worker_threads').Worker;
    const { emit } = prototype;
    const seen = { bytes: 0 };
    Object.assign(prototype, {
      emit(name: string, message?: { json?: string }) {
        seen.bytes = Math.max(seen.bytes, message?.json?.length ?? 0);
        return Reflect.apply(emit, this, [name, message]);
      },
    });
    return seen;
  });
  return () => largest.evaluate(({ bytes }) => bytes);
}
