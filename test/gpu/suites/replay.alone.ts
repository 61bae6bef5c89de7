import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertBitForBit, recorded, recordedLarge, replay, withProgram } from '../replays.ts';

test('a launch with 256 MiB of buffers is replayed bit for bit', async () => {
  assertBitForBit(await replay('large', await recordedLarge(), 2));
});

// It can fail to profile while other programs use the GPU.
withProgram('ncu', 'ncu measures just that launch', async () => {
  const options = ['--under', 'ncu', '--', '--clock-control', 'none', '--metrics', 'smsp__inst_executed.sum'];
  const result = await replay('ncu', await recorded('ncu', ['./replayed', 'stencil']), 1, ...options);
  assertBitForBit(result);
  assert.equal(result.stderr.match(/smsp__inst_executed\.sum +inst +[\d,]+/g)?.length, 1, result.stderr);
});
