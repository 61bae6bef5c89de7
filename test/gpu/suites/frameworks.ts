import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, type TestContext, test } from 'node:test';
import { allLaunches, checkClaims, withCapture } from '../claims.ts';
import { bundleLibraries, once, record, recordingsFolder, run, symscope } from '../kit.ts';
import { assertClean, prove } from '../proven.ts';

const TORCH_FLAGS = ['--buffers', '--buffer-kernel', 'scale'];

function needing(module: string, title: string, body: (t: TestContext) => Promise<unknown>): void {
  test(title, async (t) => {
    const find = `import importlib.util as u, sys; sys.exit(u.find_spec('${module}') is None)`;
    if ((await once(`has-${module}`, () => run(['python3', '-c', find]))).status !== 0) return t.skip(`no ${module}`);
    await body(t);
  });
}

describe('frameworks', { concurrency: true }, () => {
  needing('cupy', 'CuPy, with NVRTC', (t) => prove(t, 'cupy', ['python3', 'with_cupy.py']));
  needing('torch', 'PyTorch with a custom kernel', (t) =>
    prove(t, 'torch', ['python3', 'with_torch.py'], { flags: TORCH_FLAGS }),
  );
  needing('triton', 'Triton', (t) => prove(t, 'triton', ['python3', 'with_triton.py'], { flags: ['--buffers'] }));
  needing('jax', 'JAX', (t) => prove(t, 'jax', ['python3', 'with_jax.py'], { flags: ['--buffers'] }));

  needing('torchvision', 'a ResNet trains, and every launch is timed', async (t) => {
    const { capture, status, stderr } = await record('resnet', ['python3', 'resnet.py']);
    assert.equal(status, 0, stderr);
    const launches = await withCapture(capture, allLaunches);
    await assertClean(capture);
    t.diagnostic(`${launches.length} launches`);
    assert.ok(launches.length > 1000 && launches.every((it) => it.durationNs && it.kernel));
  });

  needing('torch', 'a profiler that wants CUPTI is told of, and the program runs on', async () => {
    const { status, stdout, stderr } = await record('profiler', ['python3', 'with_profiler.py']);
    assert.deepEqual([status, stdout], [0, '3000.0\n'], stderr);
    assert.match(stderr, /^symscope: torch.profiler gets no GPU data/m);
  });

  needing('cupy', 'a profiler that holds CUPTI is told of, and the program runs on', async () => {
    const command = ['python3', 'holding_cupti.py', join(bundleLibraries, 'libcupti.so.13')];
    const { status, stdout, stderr } = await record('cupti-held', command);
    assert.deepEqual([status, stdout], [0, '45\n'], stderr);
    assert.match(stderr, /^symscope: Another profiler.* holds CUPTI/m);
  });

  needing('torch', 'under torchrun each rank gets its own capture', async () => {
    const path = (rank: number | string, ending: string) => join(recordingsFolder, `rank-${rank}.${ending}`);
    const { status, stderr } = await once('ranks', () => {
      for (const rank of [0, 1]) rmSync(path(rank, 'truth'), { force: true });
      const launcher = ['python3', '-m', 'torch.distributed.run', '--nproc-per-node=2', '--master-addr=127.0.0.1'];
      const program = ['sh', '-c', 'TRUTH_FILE=$0/rank-$RANK.truth exec python3 with_torch.py', recordingsFolder];
      const recorder = [symscope, 'record', '--force', '-o', path('%r', 'symcap'), ...TORCH_FLAGS];
      return run([...launcher, '--no-python', ...recorder, '--', ...program]);
    });
    assert.equal(status, 0, stderr);
    for (const rank of [0, 1]) {
      await checkClaims(path(rank, 'symcap'), readFileSync(path(rank, 'truth'), 'utf8'));
      await assertClean(path(rank, 'symcap'));
      const { processes } = await withCapture(path(rank, 'symcap'), (document) => document.summary());
      assert.equal(processes[0]?.rank, rank);
    }
  });
});
