// Runs `symscope replay` from the bundle, for the suites on replays.
import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import type { ReplayResult } from '../../electron/api/index.ts';
import { findProgram } from '../../electron/core/platform/programs.ts';
import { once, type Run, record, run, symscope } from './kit.ts';

const recordings = new Map<string, Promise<string>>();

/** Gives the capture. Each is recorded once, however many tests ask for it. */
export function recorded(name: string, command: string[], flags: string[] = []): Promise<string> {
  const capture =
    recordings.get(name) ??
    record(`replay-${name}`, command, flags).then(({ capture: path, stderr }) => {
      assert.match(stderr, /^symscope: Recorded/m);
      return path;
    });
  recordings.set(name, capture);
  return capture;
}

/** Launch 2 has 256 MiB of buffers. */
export const recordedLarge = () => recorded('large', ['./replayed', 'large', '256'], ['--bytes-at', '2']);

export function replayRun(name: string, capture: string, launch: number, ...flags: string[]): Promise<Run> {
  return once(`replayed-${name}`, () =>
    run([symscope, 'replay', capture, '--json', '--launch', `${launch}`, ...flags]),
  );
}

export async function replay(...args: Parameters<typeof replayRun>): Promise<Run & ReplayResult> {
  const ran = await replayRun(...args);
  assert.ok(ran.status === 0 || ran.status === 1, ran.stderr);
  return { ...ran, ...JSON.parse(ran.stdout) };
}

export function withProgram(program: string, title: string, body: (t: TestContext) => Promise<void>): void {
  test(title, async (t) => {
    if (!(await once(`has-${program}`, async () => findProgram(program) !== undefined))) return t.skip(`no ${program}`);
    await body(t);
  });
}

/** Also that the kernel wrote something, without which any replay would agree. */
export function assertBitForBit(result: Run & ReplayResult): void {
  const { status, verdict, isBitForBit, values, stdout, stderr } = result;
  assert.deepEqual(
    [status, verdict, isBitForBit, values.some((it) => it.isWritten)],
    [0, 'same', true, true],
    stdout + stderr,
  );
}
