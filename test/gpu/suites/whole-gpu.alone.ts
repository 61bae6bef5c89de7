// These take all of the GPU's SMs, or measure its memory, so run.sh runs them after the other suites.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { allLaunches, checkRecorded, withCapture } from '../claims.ts';
import { once, type Run, record, run } from '../kit.ts';
import { prove, proveDigests } from '../proven.ts';

for (const filling of ['threads', 'cooperative', 'shared']) {
  test(`a flag reaches a kernel that fills the GPU: ${filling}`, async (t) => {
    const { stdout } = await prove(t, `full-gpu-${filling}`, ['./full_gpu', filling]);
    assert.equal(stdout.match(/stopped$/gm)?.length, 7, stdout);
  });
}

for (const filling of ['threads', 'registers', 'cache']) {
  test(`a kernel reaches one that leaves it just enough room: ${filling}`, async (t) => {
    const { stdout } = await prove(t, `crowded-gpu-${filling}`, ['./crowded_gpu', filling], { withoutBareRun: true });
    assert.equal(stdout, 'symbol: stopped\nbuffer: stopped\n');
  });
}

for (const scene of ['one', 'two', 'graph', 'branches', 'after-another']) {
  test(`a kernel that finds room beside resident ones without Symscope finds it with: ${scene}`, async (t) => {
    const command = ['./crowded_shapes', scene];
    const stoppedIn = ({ stdout }: Run) => stdout.split('\n').filter((line) => line.endsWith('stopped'));
    const bare = stoppedIn(await once(`crowded-shapes-${scene}.bare`, () => run(command)));
    const recorded = await record(`crowded-shapes-${scene}`, command);
    assert.equal(recorded.status, 0, recorded.stderr);
    t.diagnostic(`${bare.length} cases stop without Symscope`);
    assert.ok(bare.length >= 30);
    const stopped = stoppedIn(recorded);
    assert.deepEqual(
      bare.filter((line) => !stopped.includes(line)),
      [],
    );
    await checkRecorded(recorded);
  });
}

for (const scene of [
  'kernels',
  'update',
  'memset',
  'copy',
  'events',
  'write-value',
  'host',
  'any-node',
  'child',
  'user-object',
]) {
  test(`a graph runs beside a resident kernel, and keeps what the program has set: ${scene}`, async (t) => {
    const { capture } = await prove(t, `refitted-${scene}`, ['./refitted', scene]);
    const untimed = (await withCapture(capture, allLaunches)).filter((launch) => !launch.durationNs);
    assert.deepEqual(untimed, []);
  });
}

test('a shadow is given back to an allocation that needs its memory', async (t) => {
  const options = { flags: ['--buffers'], withoutBareRun: true };
  const { stdout } = await prove(t, 'take-all-memory', ['./unharmed', 'take-all-memory', '.'], options);
  assert.equal(stdout, 'cudaMalloc: 0\n');
});

test('a context that ends leaves nothing behind', async (t) => {
  const { stdout, stderr } = await prove(t, 'resets', ['./unharmed', 'resets', '.'], { withoutBareRun: true });
  t.diagnostic(stderr);
  assert.equal(stdout, 'flat\n', stderr);
});

test('40 GB of buffers are recorded by default, for 0.5% more GPU memory', async (t) => {
  const bare = await once('digests-huge.bare', () => run(['./digests', 'huge']));
  if (/cudaMalloc.* gave 2$/m.test(bare.stderr)) return t.skip('the GPU is too small');
  const recorded = await proveDigests(t, { scene: 'huge' });
  const [without = 0, within = 0] = [bare, recorded].map(({ stdout }) => Number(/^used=(\d+)$/m.exec(stdout)?.[1]));
  t.diagnostic(`${within - without} bytes more`);
  assert.ok(within - without <= 0.005 * 40e9);
});
