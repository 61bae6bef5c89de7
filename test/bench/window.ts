// The real window at 1920×1080 on synthetic captures: no GPU is involved. After a build:
//   xvfb-run -a -s '-screen 0 1920x1200x24' node --import tsx test/bench/window.ts [LAUNCHES]
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { answerDialogs, launchApp, type RunningApp, resizeWindow } from '../e2e/launch-app.ts';
import { percentile } from './percentile.ts';
import { LARGE_SYMBOL, type Load, manyLaunches, recordSynthetic } from './query-loads.ts';
import { timelineFrames, timeUntilShown, watchAnswers, watchMemory } from './window-probes.ts';

const JUMPS = 100;
const HEAT_MAP_STEPS = 20;
const TARGETS = { 'first view, ms': 1000, 'values p95, ms': 50, 'frame work p95, ms': 16, 'peak memory, MB': 1000 };
/** Tenfold, with room for the noise of a measurement. An answer is bounded by the screen, so it may hardly grow. */
const TARGET_GROWTH = 12;
const TARGET_ANSWER_GROWTH = 1.5;
const ANSWER = 'largest answer, kB';

type Figures = Record<string, number>;

/** Launches scattered evenly over the run. `counter` must show its true value, so that no stale view can count. */
async function jumps(app: RunningApp, { symbol, options }: Load) {
  const timesMs: number[] = [];
  for (let jump = 1; jump <= JUMPS; jump++) {
    const launch = 1 + Math.floor(((jump * 0.618_034) % 1) * options.launches);
    const value = symbol === 'counter' ? `counter${launch - 1}${launch}` : '';
    const shown = { selector: '.value-table', text: `After #${launch}exact.*${value}` };
    timesMs.push(...(await timeUntilShown(app, launch, [shown])));
    await app.page.waitForTimeout(100);
  }
  return timesMs;
}

async function heatMap(app: RunningApp, launch: number): Promise<Figures> {
  const at = (shown: number) => [{ selector: '.heat-area', text: `After #${shown}exact` }];
  await app.page.keyboard.press('Control+4');
  const [firstMs = 0] = await timeUntilShown(app, launch, at(launch));
  const stepsMs: number[] = [];
  for (let next = launch + 1; next <= launch + HEAT_MAP_STEPS; next++)
    stepsMs.push(...(await timeUntilShown(app, next, at(next))));
  return { 'first heat map, ms': firstMs, 'heat map step p95, ms': percentile(stepsMs, 0.95) };
}

async function measure(load: Load, home: string): Promise<Figures> {
  const capture = join(home, 'synthetic.symcap');
  recordSynthetic(capture, load.options);
  const startedMs = performance.now();
  const app = await launchApp(home);
  try {
    const startMs = performance.now() - startedMs;
    await resizeWindow(app, 1920, 1080);
    await answerDialogs(app, { open: [capture] });
    const [peakMb, largestAnswer] = [await watchMemory(app), await watchAnswers(app)];
    const [listMs = 0, valueMs = 0, timelineMs = 0, marksMs = 0] = await timeUntilShown(app, 'open', [
      { selector: '#launch-list .row', text: 'synthetic' },
      { selector: '#value-view .row[role=option]' },
      { selector: '#timeline[data-ready=true]' },
      { selector: '.timeline-corner', text: `${load.symbol}.changes` },
    ]);
    // At once, as a user would: whatever the window still does in the background is in these figures.
    const valuesMs = await jumps(app, load);
    const { workMs, intervalsMs } = await timelineFrames(app);
    const figures = {
      'capture, MB': statSync(capture).size / 1e6,
      'start of the app, ms': startMs,
      'first view, ms': Math.max(listMs, valueMs),
      'first timeline, ms': timelineMs,
      'first change marks, ms': marksMs,
      'values median, ms': percentile(valuesMs, 0.5),
      'values p95, ms': percentile(valuesMs, 0.95),
      'values worst, ms': percentile(valuesMs, 1),
      'frame work median, ms': percentile(workMs, 0.5),
      'frame work p95, ms': percentile(workMs, 0.95),
      'frame interval p95, ms': percentile(intervalsMs, 0.95),
      [ANSWER]: (await largestAnswer()) / 1000,
      ...(load === LARGE_SYMBOL && (await heatMap(app, load.options.launches - HEAT_MAP_STEPS))),
    };
    if (app.errors.length > 0) throw new Error(app.errors.join('\n'));
    return { ...figures, 'peak memory, MB': peakMb(), 'load average': loadavg()[0] ?? 0 };
  } finally {
    await app.electron.close();
  }
}

function over(figures: Figures, limits: Figures) {
  return Object.entries(limits).flatMap(([name, limit]) => ((figures[name] ?? Number.NaN) <= limit ? [] : name));
}

function growthLimits(figures: Figures): Figures {
  const growing = [...Object.keys(TARGETS), 'first timeline, ms', 'first change marks, ms'];
  return {
    ...Object.fromEntries(growing.map((name) => [name, (figures[name] ?? 0) * TARGET_GROWTH])),
    [ANSWER]: (figures[ANSWER] ?? 0) * TARGET_ANSWER_GROWTH,
  };
}

const home = mkdtempSync(join(tmpdir(), 'symscope-bench-'));
try {
  const launches = Number(process.argv[2] ?? 1_000_000);
  const many = await measure(manyLaunches(launches), home);
  const large = await measure(LARGE_SYMBOL, home);
  const tenfold = await measure(manyLaunches(10 * launches), home);
  const columns = { [`${launches} launches`]: many, [`${10 * launches} launches`]: tenfold, '256 MiB symbol': large };
  const row = (name: string) =>
    Object.entries(columns).flatMap(([title, it]) => (name in it ? [[title, Number(it[name]?.toFixed(1))]] : []));
  console.log(`Synthetic load, in the real window. ${availableParallelism()} cores.`);
  console.table(Object.fromEntries(Object.keys(large).map((name) => [name, Object.fromEntries(row(name))])));
  const missed = [
    ...over(many, TARGETS).map((name) => `${name} with many launches`),
    ...over(large, TARGETS).map((name) => `${name} with a large symbol`),
    ...over(tenfold, growthLimits(many)).map((name) => `growth of ${name}`),
  ];
  console.log(missed.length === 0 ? 'All targets are met.' : `Missed: ${missed.join('; ')}.`);
  process.exitCode = missed.length === 0 ? 0 : 1;
} finally {
  rmSync(home, { recursive: true });
}
