// The cost of recording. Usage: bench.js [WORKLOAD...]; ROUNDS sets how many times each command runs.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allLaunches, withCapture } from '../claims.ts';
import { recordingsFolder, run } from '../kit.ts';
import { assertBitForBit, recordedLarge, replay } from '../replays.ts';
import { BUFFER_WORKLOADS, judgeTogether } from './buffers.ts';
import { detachedFigures, standbyFigures } from './live.ts';
import { capturePath, figureOf, interleaved, judge, ROUNDS, recorded, report, requireNoGaps } from './measure.ts';
import { recorderThroughput } from './recorder.ts';

async function medianDurationNs(name: string): Promise<number> {
  const launches = await withCapture(capturePath(name), allLaunches);
  return figureOf(launches.map((it) => it.durationNs ?? Number.NaN)).median;
}

async function writing(kernelMicroseconds: number, bounds: { target: number; limit?: number }): Promise<void> {
  const command = ['./workload', `${kernelMicroseconds}`, '10000'];
  const figures = await interleaved(
    {
      bare: command,
      Symscope: recorded('full', command),
      'timings only': recorded('timings', command, ['--timings-only']),
      'synchronise and copy': ['./workload', `${kernelMicroseconds}`, '1000', 'copy'],
    },
    ROUNDS,
  );
  await requireNoGaps('full', 'counter');
  report(`${kernelMicroseconds || 'Empty'}${kernelMicroseconds ? ' µs' : ''} kernels that write symbols`, figures);
  judge('against bare', figures.Symscope.median / figures.bare.median, bounds);
  if (kernelMicroseconds === 0) {
    judge('against synchronise and copy', figures.Symscope.median / figures['synchronise and copy'].median, {
      limit: 0.1,
    });
    return;
  }
  const durations = (await medianDurationNs('full')) / (await medianDurationNs('timings'));
  judge('reported duration against timings only', Math.max(durations, 1 / durations), { target: 1.03 });
}

/** Its result must go somewhere, so it has a buffer, which the default recording reads. */
async function constants(): Promise<void> {
  const command = ['./workload_constants', '20', '10000'];
  const symbolsOnly = recorded('full', command, ['--symbols-only']);
  const figures = await interleaved({ bare: command, 'symbols only': symbolsOnly }, ROUNDS);
  await requireNoGaps('full', 'offsets[0]');
  report('20 µs kernels that only read constants', figures);
  judge('against bare', figures['symbols only'].median / figures.bare.median, { target: 1.03 });
}

async function smallBuffer(): Promise<void> {
  const command = ['./workload', '20', '10000', 'buffer'];
  const figures = await interleaved({ bare: command, Symscope: recorded('full', command) }, ROUNDS);
  await requireNoGaps('full', 'counter');
  report('20 µs kernels that write symbols and a small buffer', figures);
  judge('against bare', figures.Symscope.median / figures.bare.median, { limit: 1.6 });
}

async function huge(): Promise<void> {
  const command = ['./workload_huge', '0', '500'];
  const commands = {
    'device-to-device copy': [...command, 'deviceCopy'],
    'launch and diff': recorded('full', command),
  };
  const figures = await interleaved(commands, ROUNDS);
  await requireNoGaps('full', 'huge[0]');
  report('An unchanged 256 MiB symbol', figures);
  judge('against the copy', figures['launch and diff'].median / figures['device-to-device copy'].median, {
    target: 1.3,
  });
}

async function otherTools(): Promise<void> {
  const script = join(recordingsFolder, 'each-launch.gdb');
  writeFileSync(script, 'set cuda break_on_launch application\nrun\nwhile $_isvoid($_exitcode)\ncontinue\nend\n');
  const workload = (launches: number) => ['./workload', '20', `${launches}`];
  const tools: Record<string, string[]> = {
    'compute-sanitizer': workload(2000),
    ncu: ['--clock-control=none', '--metrics=gpu__time_duration.sum', ...workload(40)],
    'cuda-gdb': ['-batch', '-x', script, '--args', ...workload(6)],
  };
  for (const [tool, args] of Object.entries(tools)) {
    if ((await run([tool, '--version'])).status !== 0) console.log(`\nSkipped ${tool}: it is not installed`);
    else report(`20 µs kernels under ${tool}`, await interleaved({ [tool]: [tool, ...args] }, 1));
  }
}

async function standby(): Promise<void> {
  const figures = await standbyFigures(ROUNDS);
  report('20 µs kernels on standby', figures);
  judge('against bare', figures.standby.median / figures.bare.median, { limit: 1.01 });
}

async function detached(): Promise<void> {
  const figures = await detachedFigures(ROUNDS);
  report('20 µs kernels after a detach', figures);
  judge('against bare', figures['after a detach'].median / figures.bare.median, { limit: 1.02 });
}

async function replayTime(): Promise<void> {
  const capture = await recordedLarge();
  const samples: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const startMs = performance.now();
    const result = await replay('large', capture, 2);
    samples.push((performance.now() - startMs) * 1000);
    assertBitForBit(result);
  }
  const figure = figureOf(samples);
  report('Replaying a launch with 256 MiB of buffers', { 'the whole command': figure });
  judge('against 3 s', figure.median / 3e6, { target: 1 });
}

const WORKLOADS: Record<string, () => Promise<void>> = {
  '20us': () => writing(20, { target: 1.1, limit: 1.25 }),
  '100us': () => writing(100, { target: 1.025, limit: 1.06 }),
  empty: () => writing(0, { target: 2.5 }),
  constants,
  small: smallBuffer,
  huge,
  ...BUFFER_WORKLOADS,
  recorder: recorderThroughput,
  replay: replayTime,
  standby,
  detached,
  tools: otherTools,
};

console.log((await run(['nvidia-smi', '--query-gpu=name,driver_version', '--format=csv,noheader'])).stdout.trim());
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WORKLOADS)) {
  const workload = WORKLOADS[name];
  if (!workload)
    throw new Error(`There is no workload named ${name}. Choose from: ${Object.keys(WORKLOADS).join(' ')}`);
  await workload().catch((error: Error) => {
    console.error(`\n${name}: ${error.message}`);
    process.exitCode = 1;
  });
}
judgeTogether();
