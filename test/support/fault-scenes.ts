// The faults of docs/faults.md. The same scenes run on the fake driver and on a GPU.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { DocumentSummary } from '../../electron/api/index.ts';
import { assertExactThrough, certaintyAfter, type Rig, SteadyRun, withFinishedCapture } from './steady-run.ts';

const PROMISED_MS = 1000;
/** More than the host ring holds. */
const FLOOD = 200_000;

const UNSHARE = [
  ['unshare', '--mount'],
  ['unshare', '--user', '--map-root-user', '--mount'],
].find(
  ([program = '', ...args]) => spawnSync(program, [...args, 'mount', '-t', 'tmpfs', 'x', '/dev/shm']).status === 0,
);

export interface FaultScene {
  name: string;
  /** Why it cannot run here. */
  skip?: string | undefined;
  stage: (rig: Rig) => Promise<void>;
}

const needsMount = UNSHARE ? undefined : 'this user may not mount a file system';

function summaryAfterChecking(rig: Rig, exactThrough: number): Promise<DocumentSummary> {
  return withFinishedCapture(rig.capture, async (document) => {
    await assertExactThrough(document, exactThrough);
    return document.summary();
  });
}

/** Each launch is listed or counted in a gap, each value is right or labelled, and the end is exact again. */
function lostLaunchesAfterChecking(rig: Rig, run: SteadyRun, exactThrough: number): Promise<number> {
  return withFinishedCapture(rig.capture, async (document) => {
    await assertExactThrough(document, exactThrough);
    const { state, counts, gaps } = await document.summary();
    const lost = gaps.reduce((sum, { lostLaunches }) => sum + lostLaunches, 0);
    assert.deepEqual([state, counts.launches + lost], ['complete', run.launched], JSON.stringify(gaps));
    for (let launch = exactThrough + 1; launch < counts.launches; launch += 2999)
      await certaintyAfter(document, launch);
    assert.equal(await certaintyAfter(document, counts.launches), 'exact');
    return lost;
  });
}

/** The recorder outlives the program, so nothing that had run is lost. */
function programEnds(name: string, ending: unknown, end: (run: SteadyRun) => Promise<unknown>): FaultScene {
  async function stage(rig: Rig): Promise<void> {
    const run = new SteadyRun(rig);
    await run.run(500);
    await end(run);
    assert.equal(await run.ending(), ending, run.stderr);
    const { state, counts, gapCount } = await summaryAfterChecking(rig, 500);
    assert.deepEqual([state, counts.launches, gapCount], ['complete', 500, 0]);
  }
  return { name, stage };
}

async function programHangs(rig: Rig): Promise<void> {
  const run = new SteadyRun(rig);
  await run.run(500);
  assert.equal(await run.order('hang'), 'hanging');
  await setTimeout(PROMISED_MS);
  assert.equal((await summaryAfterChecking(rig, 500)).counts.launches, 501);
  run.recorder.kill('SIGTERM');
  assert.equal(await run.ending(), 'SIGTERM', run.stderr);
  const { state, faults } = await summaryAfterChecking(rig, 500);
  assert.deepEqual([state, faults.map(({ launch, kernel }) => [launch, kernel])], ['complete', [[501, 'spin']]]);
}

async function recorderIsKilled(rig: Rig): Promise<void> {
  const run = new SteadyRun(rig);
  await run.run(500);
  await setTimeout(PROMISED_MS);
  const flood = run.run(FLOOD);
  await setTimeout(20);
  run.recorder.kill('SIGKILL');
  await flood;
  assert.equal(await run.finish(), 'SIGKILL');
  const { state, damagedBlocks } = await summaryAfterChecking(rig, 500);
  assert.deepEqual([state, damagedBlocks], ['incomplete', 0]);
}

async function recorderIsStopped(rig: Rig): Promise<void> {
  const run = new SteadyRun(rig);
  await run.run(500);
  run.recorder.kill('SIGSTOP');
  await run.run(FLOOD);
  run.recorder.kill('SIGCONT');
  await setTimeout(2 * PROMISED_MS);
  await run.run(100);
  assert.equal(await run.finish(), 0, run.stderr);
  assert.match(run.stderr, /gaps?, where work was not recorded/);
  assert.ok((await lostLaunchesAfterChecking(rig, run, 500)) > 0);
}

async function recorderIsSlow(rig: Rig): Promise<void> {
  const run = new SteadyRun(rig);
  await run.run(500);
  let isRunning = true;
  const flood = run.run(FLOOD).finally(() => {
    isRunning = false;
  });
  const throttle = async (): Promise<void> => {
    while (isRunning) {
      run.recorder.kill('SIGSTOP');
      await setTimeout(200);
      run.recorder.kill('SIGCONT');
      await setTimeout(100);
    }
  };
  await Promise.all([flood, throttle()]);
  await setTimeout(2 * PROMISED_MS);
  await run.run(100);
  assert.equal(await run.finish(), 0, run.stderr);
  // Whether anything is lost depends on what else the machine is doing.
  await lostLaunchesAfterChecking(rig, run, 500);
}

async function diskFills(rig: Rig): Promise<void> {
  const disk = `${rig.capture}.disk`;
  mkdirSync(disk, { recursive: true });
  // The small disk goes with its namespace, so the capture is copied out of it.
  const script = 'mount -t tmpfs -o size=128k x "$0" && "$@"; status=$?; cp "$0/run" "$COPY"; exit $status';
  const run = new SteadyRun(
    { ...rig, capture: join(disk, 'run'), env: { ...rig.env, COPY: rig.capture } },
    { outer: [...(UNSHARE ?? []), 'sh', '-c', script, disk] },
  );
  await run.run(100);
  await setTimeout(PROMISED_MS);
  await run.run(FLOOD / 2);
  assert.equal(await run.finish(), 0, run.stderr);
  assert.match(run.stderr, /No space left/);
  const { state, damagedBlocks } = await summaryAfterChecking(rig, 100);
  assert.deepEqual([state, damagedBlocks], ['incomplete', 0]);
}

async function sharedMemoryIsSmall(rig: Rig): Promise<void> {
  const script = 'mount -t tmpfs -o size=64m x /dev/shm && head -c 60M /dev/zero >/dev/shm/taken && exec "$@"';
  const run = new SteadyRun(rig, { outer: [...(UNSHARE ?? []), 'sh', '-c', script, 'sh'] });
  await run.run(20_000);
  assert.equal(await run.finish(), 0, run.stderr);
  assert.equal((await summaryAfterChecking(rig, 20_000)).state, 'complete');
}

async function fileSizesAreLimited(rig: Rig): Promise<void> {
  const run = new SteadyRun(rig, { inner: ['prlimit', `--fsize=${32 * 2 ** 20}`] });
  await run.run(100);
  assert.equal(await run.finish(), 0, run.stderr);
  assert.match(run.stderr, /ulimit -f.*timings but no values/);
}

async function keepLastIsKilled(rig: Rig): Promise<void> {
  const run = new SteadyRun(rig, { flags: ['--keep-last', '1M'] });
  await run.run(50_000);
  await setTimeout(PROMISED_MS);
  run.recorder.kill('SIGKILL');
  assert.equal(await run.finish(), 'SIGKILL');
  assert.deepEqual(
    readdirSync(dirname(rig.capture)).filter((name) => name.startsWith('.')),
    [],
  );
  await withFinishedCapture(rig.capture, async (document) => {
    assert.ok((await document.summary()).notices.some(({ code }) => code === 'dropped'));
    assert.equal(await certaintyAfter(document, 50_000), 'exact');
  });
}

export const FAULT_SCENES: FaultScene[] = [
  programEnds('the program is killed', 137, async (run) => process.kill(await run.pid, 'SIGKILL')),
  programEnds('the program crashes', 139, (run) => run.order('crash')),
  programEnds('Ctrl-C', 'SIGINT', async (run) => run.signalBoth('SIGINT')),
  { name: 'the program hangs', stage: programHangs },
  { name: 'the recorder is killed', stage: recorderIsKilled },
  { name: 'the recorder is killed under --keep-last', stage: keepLastIsKilled },
  { name: 'the recorder is stopped', stage: recorderIsStopped },
  { name: 'the recorder is slow', stage: recorderIsSlow },
  { name: 'the disk fills', skip: needsMount, stage: diskFills },
  { name: 'a 64 MB /dev/shm is nearly full', skip: needsMount, stage: sharedMemoryIsSmall },
  { name: 'ulimit -f is below the size of a ring', stage: fileSizesAreLimited },
];
