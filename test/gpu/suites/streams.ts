import assert from 'node:assert/strict';
import { test } from 'node:test';
import { prove } from '../proven.ts';

test('streams ordered by events are exact', async (t) => {
  await prove(t, 'events', ['./streams', 'events', '3000']);
});

test('a kernel that waits on another stream does not deadlock, also when serialised', async (t) => {
  await prove(t, 'waiting', ['./streams', 'waiting']);
  await prove(t, 'waiting-serialized', ['./streams', 'waiting'], { flags: ['--serialize'] });
});

test('8 threads launch 100,000 kernels, and every exact value is right', async (t) => {
  const { tally } = await prove(t, 'threads', ['./streams', 'threads', '100000']);
  assert.ok(tally.overlapped > 0);
});
