import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../../../electron/core/capture/open-capture.ts';
import { u64 } from '../../support/raw-stream.ts';

/** A word of what symscope-synthetic writes to its grid. */
function gridWord(launch: bigint, index: bigint) {
  const noise = BigInt.asUintN(64, (launch * 0x9e3779b97f4a7c15n + index) * 0xd6e8feb86659fd93n);
  return ((noise ^ (noise >> 29n)) & 0x007fffff007fffffn) | 0x3f8000003f800000n;
}

// Written by the first recorder, from `symscope-synthetic --launches 300 --grid-bytes 64 --change-bytes 48`.
test('reads a capture of format version 1', () => {
  const capture = openCapture(join(import.meta.dirname, '../../fixtures/formats/version-1-synthetic.symcap'));
  onTestFinished(() => capture.close());
  const [counter = 0, grid = 0] = capture.entities('region').map(({ id }) => id);
  const op = capture.opOfLaunch(201);
  const step = capture.stepOf(op, 'after')?.index ?? 0;

  expect(capture.status()).toMatchObject({ formatVersion: 1, complete: true, end: { exitCode: 0 } });
  expect(capture.verify()).toEqual([]);
  expect(capture.lastLaunch).toBe(300);
  expect(capture.op(op).payload).toEqual(u64(201));
  expect(capture.timing(op)?.durationNs).toBe(200 + Number(gridWord(201n, 0n) % 100n));
  expect(capture.readRegion(counter, step)).toEqual(u64(201));
  expect(capture.readRegion(grid, step, 40, 16)).toEqual(u64(gridWord(201n, 5n), gridWord(200n, 6n)));
});
