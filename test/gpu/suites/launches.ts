import assert from 'node:assert/strict';
import { test } from 'node:test';
import { allLaunches, withCapture } from '../claims.ts';
import { prove } from '../proven.ts';

test('--serialize makes every value of 8 threads exact', async (t) => {
  await prove(t, 'serialized', ['./streams', 'serialized', '2000'], { flags: ['--serialize'] });
});

for (const program of ['launch_kinds', 'launch_kinds_per_thread', 'launch_kinds_nested']) {
  test(`every kind of launch: ${program}`, async (t) => {
    const { capture } = await prove(t, program, [`./${program}`]);
    await withCapture(capture, async (document) => {
      const [first, packed, cooperative, clustered, dependent] = await Promise.all(
        [1, 3, 5, 6, 8].map((launch) => document.launch({ launch })),
      );
      assert.deepEqual([first?.grid, first?.block, first?.sharedBytes], [[2, 3, 1], [4, 1, 2], 128]);
      assert.match(first?.stream ?? '', program.endsWith('per_thread') ? /per-thread/ : /default/);
      assert.equal(packed?.arguments[1]?.text, '7');
      assert.deepEqual(
        [cooperative?.cooperative, clustered?.cluster, dependent?.programmatic],
        [true, [2, 1, 1], true],
      );
    });
  });
}

test('graphs have values and timings for each kernel on every replay', async (t) => {
  const { capture, stdout } = await prove(t, 'graphs', ['./graphs']);
  const launches = await withCapture(capture, allLaunches);
  assert.match(stdout, new RegExp(`launches=${launches.length}\n`));
  const untimed = launches.filter((it) => !it.durationNs || it.durationEstimated).map((it) => it.index);
  assert.deepEqual(untimed, []);
});

for (const scene of ['reload', 'contexts', 'dlopen', 'reset', 'children']) {
  test(`lifetimes: ${scene}`, async (t) => {
    const { capture } = await prove(t, scene, ['./lifetimes', scene, '.']);
    const { processes, gpus } = await withCapture(capture, (document) => document.summary());
    assert.equal(processes.length, scene === 'children' ? 3 : 1);
    t.diagnostic(`${gpus.length} contexts on ${new Set(gpus.map((it) => it.device)).size} GPU`);
  });
}
