// What the window asks of a capture, under synthetic load: no GPU is involved.
//   node --import tsx test/bench/queries.ts [LAUNCHES]
// Each capture is measured in a process of its own, by query-figures.ts. Ten times LAUNCHES shows how the costs grow.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Figures } from './query-figures.ts';
import { LARGE_SYMBOL, type Load, manyLaunches, recordSynthetic } from './query-loads.ts';

const TARGETS_MS = { 'first view': 1000, 'value p95': 50, 'pan and zoom p95': 16 };
const TARGET_PEAK_MB = 1000;
/** Tenfold, with room for the noise of a measurement. */
const TARGET_GROWTH = 12;

const folder = mkdtempSync(join(tmpdir(), 'symscope-bench-'));
const output = join(folder, 'bench.symcap');

function measure({ symbol, element, options }: Load): Figures {
  recordSynthetic(output, options);
  const script = join(import.meta.dirname, 'query-figures.ts');
  const args = ['--import', 'tsx', script, output, symbol, element];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

function missedTargets({ times, viewingPeakMb }: Figures) {
  const slow = Object.entries(TARGETS_MS).filter(
    ([name, ms]) => (times[name]?.wallMs ?? Number.POSITIVE_INFINITY) > ms,
  );
  return [...slow.map(([name]) => name), ...(viewingPeakMb > TARGET_PEAK_MB ? ['memory'] : [])];
}

/** By CPU time, which other work on the machine disturbs less. */
function missedGrowth(small: Figures, large: Figures) {
  const slow = Object.entries(small.times).filter(
    ([name, { cpuMs }]) => (large.times[name]?.cpuMs ?? 0) > cpuMs * TARGET_GROWTH,
  );
  return [...slow.map(([name]) => name), ...(large.peakMb > small.peakMb * TARGET_GROWTH ? ['memory'] : [])];
}

function column({ times, viewingPeakMb, peakMb, load }: Figures): Record<string, string | number> {
  const cells = Object.entries(times).map(([name, it]) => [name, `${it.wallMs.toFixed(1)} (${it.cpuMs.toFixed(1)})`]);
  return { ...Object.fromEntries(cells), 'peak MB, viewing': viewingPeakMb, 'peak MB': peakMb, 'load average': load };
}

try {
  const launches = Number(process.argv[2] ?? 1_000_000);
  const many = measure(manyLaunches(launches));
  const large = measure(LARGE_SYMBOL);
  const tenfold = measure(manyLaunches(10 * launches));
  const columns = Object.entries({
    [`${launches} launches`]: many,
    [`${10 * launches} launches`]: tenfold,
    '256 MiB, 1 MiB a launch': large,
  });
  console.log(
    `Synthetic load. Wall ms (CPU ms). ${availableParallelism()} cores, load average ${loadavg()[0]?.toFixed(1)}.`,
  );
  const rows = Object.keys(column(many)).map((name) => [
    name,
    Object.fromEntries(columns.map(([title, figures]) => [title, column(figures)[name]])),
  ]);
  console.table(Object.fromEntries(rows));
  const missed = [
    ...missedTargets(many).map((name) => `${name} with many launches`),
    ...missedTargets(large).map((name) => `${name} with a large symbol`),
    ...missedGrowth(many, tenfold).map((name) => `growth of ${name}`),
  ];
  console.log(missed.length === 0 ? 'All targets are met.' : `Missed: ${missed.join(', ')}.`);
  process.exitCode = missed.length === 0 ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
