// What the window asks of a capture, under synthetic load: no GPU is involved.
//   node --import tsx test/bench/queries.ts [LAUNCHES]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDocument } from '../../electron/core/query/index.ts';
import { syntheticProgram } from '../support/replay.ts';

const MIB = 2 ** 20;
const SAMPLES = 100;
const TARGET_FIRST_VIEW_MS = 1000;
const TARGET_VALUE_MS = 50;

const folder = mkdtempSync(join(tmpdir(), 'symscope-bench-'));
const output = join(folder, 'bench.symcap');

function record(options: Record<string, number>) {
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const script = join(import.meta.dirname, '../support/record-once.ts');
  execFileSync(process.execPath, ['--import', 'tsx', script, output, syntheticProgram(), ...args]);
}

async function timeMs(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function measure(symbol: string) {
  const started = performance.now();
  const document = await openDocument(output);
  const { launches } = (await document.summary()).counts;
  await document.modules();
  await document.launches({ offset: 0, count: 50 });
  const firstViewMs = performance.now() - started;

  const subject = await document.resolve({ expression: symbol });
  const p95Ms = async (work: (launch: number) => Promise<unknown>) => {
    const samples = [];
    for (let sample = 0; sample < SAMPLES; sample++)
      samples.push(await timeMs(() => work(1 + ((sample * 2654435761) % launches))));
    return samples.sort((a, b) => a - b)[Math.floor(SAMPLES * 0.95) - 1] ?? 0;
  };
  const figures = {
    'first view': firstViewMs,
    'value p95': await p95Ms(async (launch) => {
      await document.value({ subject, at: { launch } });
      await document.valueRows({ subject, at: { launch }, offset: 0, count: 50 });
    }),
    'list p95': await p95Ms((launch) => document.launches({ offset: launch - 1, count: 50 })),
    'timing chart': await timeMs(() => document.timings({ buckets: 1000 })),
    'chart again': await timeMs(() => document.timings({ buckets: 1000 })),
    'filter by change': await timeMs(() =>
      document.launches({ offset: 0, count: 50, filter: { changed: subject.id } }),
    ),
    'heat map': await timeMs(() =>
      document.valueGrid({ subject, at: { launch: launches }, maxRows: 256, maxColumns: 256 }),
    ),
  };
  await document.close();
  if (figures['first view'] > TARGET_FIRST_VIEW_MS || figures['value p95'] > TARGET_VALUE_MS) process.exitCode = 1;
  const rounded = Object.entries(figures).map(([name, ms]) => [name, Math.round(ms * 10) / 10]);
  return { ...Object.fromEntries(rounded), 'peak MB so far': Math.round(process.resourceUsage().maxRSS / 1000) };
}

try {
  const launches = Number(process.argv[2] ?? 1_000_000);
  record({ launches });
  const manyLaunches = await measure('counter');
  record({ launches: 300, 'grid-bytes': 256 * MIB, 'change-bytes': MIB });
  const largeSymbol = await measure('grid');
  console.log(`Synthetic load, in ms. ${availableParallelism()} cores, load average ${loadavg()[0]?.toFixed(1)}.`);
  console.table({ [`${launches} launches`]: manyLaunches, '256 MiB, 1 MiB a launch': largeSymbol });
  console.log(
    `Targets: first view ${TARGET_FIRST_VIEW_MS} ms, value ${TARGET_VALUE_MS} ms: ${process.exitCode ? 'missed' : 'met'}.`,
  );
} finally {
  rmSync(folder, { recursive: true });
}
