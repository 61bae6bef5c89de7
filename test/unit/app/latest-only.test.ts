import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { latestOnly } from '../../../renderer/host/latest-only.ts';

test('of the jobs that arrive during one, only the last runs', async () => {
  const enqueue = latestOnly();
  const ran: number[] = [];
  for (const job of [1, 2, 3, 4]) enqueue(async () => void ran.push(job));
  await setImmediate();
  enqueue(async () => void ran.push(5));
  expect(ran).toEqual([1, 4, 5]);
});
