import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withCapture } from '../claims.ts';
import { json, record } from '../kit.ts';
import { prove } from '../proven.ts';

test('a -g build shows its real types, and the buffers behind its pointers, unaided', async (t) => {
  const { capture } = await prove(t, 'typed', ['./typed'], { flags: ['--buffers'] });
  const show = async (expression: string, side = '--after') => {
    const { value, certainty } = await json('show', capture, expression, '--launch', '2', side);
    assert.equal(certainty, 'exact', expression);
    return value;
  };
  const types = Object.fromEntries(
    (await json('symbols', capture)).map((it: Record<string, string>) => [it.name, it.type]),
  );
  assert.deepEqual([types.bodies, types.points, types.table], ['Body[3]', 'float3[2048]', 'int[4][6]']);
  const body = await show('bodies[0]');
  assert.deepEqual([body.mass, body.size, body.solid, body.layer], [2.5, { x: 1, y: 2, z: 3 }, 1, 17]);
  assert.match(String(body.type), /^8$|Box/);
  const point = (index: number) => ({ x: index / 2, y: (index % 4) * 10 + (index % 6), z: 3 + (index % 3) * 3 });
  assert.deepEqual(
    await show('points'),
    Array.from({ length: 2048 }, (_, index) => point(index)),
  );
  assert.deepEqual(await show('table[2]'), [20, 21, 22, 23, 24, 25]);
  assert.equal(await show('gain'), 1.5);
  assert.deepEqual(await show('scene.weights[0:4]'), [0.5, 1, 2, 4]);
  assert.deepEqual(await show('totals[0:4]', '--before'), [2, 4, 8, 16]);
  assert.deepEqual(await show('totals[0:4]'), [4, 8, 16, 32]);
  assert.equal(await show('*placed'), 2048);
  const { arguments: given } = await withCapture(capture, (document) => document.launch({ launch: 2 }));
  assert.deepEqual([given[0]?.name, given[0]?.text, given[1]?.pointer?.kind], ['spacing', '0.5', 'allocation']);
});

test('every kind of allocation is followed, through frees and reuse, within the budget', async (t) => {
  const { capture } = await prove(t, 'buffers', ['./buffers'], { flags: ['--buffers', '--buffer-budget', '16M'] });
  const { rows } = await withCapture(capture, (document) => document.buffers({ offset: 0, count: 100 }));
  assert.deepEqual(
    new Set(rows.map((it) => it.allocation)),
    new Set(['device', 'pitched', 'managed', 'pooled', 'mapped']),
  );
  assert.ok(new Set(rows.map((it) => it.address)).size < rows.length, 'no address was reused');
  assert.match(rows.at(-1)?.skipped ?? '', /budget/i);
});

// The window's tests and pictures use these two recordings.
test('a grid that turns to NaN is recorded with as many NaNs as the program counts', async () => {
  for (const variant of ['unstable', 'stable']) {
    const { capture, stdout } = await record(`plate-${variant}`, ['./plate', variant]);
    const cells: unknown[] = (await json('show', capture, 'plate')).value.flat();
    const broken = cells.filter((cell) => !Number.isFinite(cell)).length;
    assert.equal(stdout, `${broken} cells are NaN\n`);
    assert.equal(broken > 0, variant === 'unstable');
  }
});
