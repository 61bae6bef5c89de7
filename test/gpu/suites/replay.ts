import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, type TestContext, test } from 'node:test';
import { allLaunches, withCapture } from '../claims.ts';
import { json, once, programsFolder, recordingsFolder, run, symscope } from '../kit.ts';
import { assertBitForBit, recorded, replay, replayRun, withProgram } from '../replays.ts';

const scene = (name: string, ...args: string[]) => recorded([name, ...args].join('-'), ['./replayed', name, ...args]);
const kinds = () => recorded('kinds', ['./replayed', 'kinds'], ['--buffers']);
const pyTorch = (name: string, ...flags: string[]) => recorded(name, ['python3', 'replayed_torch.py'], flags);

function withTriton(title: string, body: (t: TestContext) => Promise<void>): void {
  test(title, async (t) => {
    const find = "import importlib.util as u, sys; sys.exit(u.find_spec('triton') is None)";
    if ((await once('replay-has-triton', () => run(['python3', '-c', find]))).status !== 0) return t.skip('no triton');
    await body(t);
  });
}

describe('replay', { concurrency: 10 }, () => {
  withTriton('from a default recording: a PyTorch operation and a Triton kernel', async (t) => {
    const capture = await pyTorch('torch');
    const launches = await withCapture(capture, allLaunches);
    t.diagnostic(`${statSync(capture).size} bytes`);
    for (const name of ['CUDAFunctorOnSelf_add', 'blend']) {
      const launch = launches.find(({ kernel }) => kernel.includes(name)) ?? assert.fail(`no ${name}`);
      const saved = join(recordingsFolder, `replayed-${name}.symcap`);
      assertBitForBit(await replay(`torch-${name}`, capture, launch.index, '-fo', saved));
      assertBitForBit(await replay(`torch-saved-${name}`, saved, 1));
    }
  });

  withTriton("with --buffers: each of PyTorch's launches, and cuBLAS's", async (t) => {
    const capture = await pyTorch('torch-buffers', '--buffers');
    const launches = await withCapture(capture, allLaunches);
    const results = await Promise.all(launches.map(({ index }) => replay(`torch-${index}`, capture, index)));
    t.diagnostic(results.map(({ kernel }) => kernel.replace(/<.*/, '')).join(', '));
    assert.ok(results.length >= 9);
    results.forEach(assertBitForBit);
  });

  test('a stencil with constants, and the same each time', async (t) => {
    const result = await replay('stencil', await scene('stencil'), 2, '--repeat', '20');
    assertBitForBit(result);
    assert.deepEqual([result.runs, result.varyingRuns], [20, 0]);
    t.diagnostic(
      `${result.durationNs} ns, ${JSON.stringify(result.durationsNs)}; recorded ${result.recordedDurationNs}`,
    );
  });

  test('a kernel that follows pointers, at the recorded addresses and at any', async () => {
    assertBitForBit(await replay('list', await scene('list'), 1));
    assertBitForBit(await replay('list-anywhere', await scene('list'), 1, '--any-address'));
  });

  test('a node of a graph', async () => assertBitForBit(await replay('graph', await scene('graph'), 5)));

  for (const [index, kind] of [
    'function pointers',
    'a cluster',
    'a grid-wide barrier',
    'pooled memory',
    'managed memory',
  ].entries()) {
    test(`a launch with ${kind}`, async () => assertBitForBit(await replay(`kind-${index}`, await kinds(), index + 1)));
  }

  test('a cooperative node of a graph', async () => assertBitForBit(await replay('kind-node', await kinds(), 7)));
  test('a deep recursion', async () => assertBitForBit(await replay('kind-stack', await kinds(), 8)));

  test('a texture and pinned memory are refused', async () => {
    assert.match((await replayRun('texture', await kinds(), 6)).stderr, /cannot be replayed: it uses a texture/);
    assert.match((await replayRun('pinned', await scene('pinned'), 1)).stderr, /out points to pinned host memory/);
  });

  for (const code of ['replayed_mended', 'replayed_mended.ptx']) {
    test(`${code} differs at the two edges and nowhere else`, async () => {
      const saved = join(recordingsFolder, `replayed-${code}.symcap`);
      const { status, differences } = await replay(code, await scene('stencil'), 1, '--code', code, '-fo', saved);
      const found = differences.map(({ symbol, rows, value }) => [symbol, rows.join(' '), value]);
      assert.deepEqual([status, found], [1, [['out', '0,0 999,999', { a: '1', b: '1.25' }]]]);
      assert.equal((await json('show', saved, 'out[999]', '--launch', '1', '--after')).value, 999.75);
    });
  }

  test('a constant and the shape are changed', async () => {
    const capture = await scene('stencil');
    assertBitForBit(await replay('shape', capture, 1, '--grid', '10', '--block', '100'));
    const { differences } = await replay('set', capture, 1, '--set', 'weights.side=0');
    assert.deepEqual(
      differences.map(({ symbol, value, differingCount }) => [symbol, value.b, differingCount]),
      [['out', '0.5', 1000]],
    );
  });

  test('racing atomics vary', async (t) => {
    const { varyingRuns, variations } = await replay('race', await scene('race'), 1, '--repeat', '20');
    t.diagnostic(`${varyingRuns} of 20 runs differ from the first`);
    assert.deepEqual([varyingRuns > 0, variations.map(({ symbol }) => symbol)], [true, ['order']]);
  });

  test('a fault and a hang are results, and a recorded fault comes again', async () => {
    const capture = await scene('misbehave', '0');
    const fault = await replay('fault', capture, 1, '--set', 'how=3');
    assert.deepEqual([fault.status, fault.outcome, fault.verdict], [1, 'fault', 'different']);
    const hang = await replay('hang', capture, 1, '--set', 'how=2', '--timeout', '0.3');
    assert.deepEqual([hang.status, hang.outcome], [1, 'hang']);
    const again = await replay('fault-again', await scene('misbehave', '3'), 1);
    assert.deepEqual([again.outcome, again.verdict], ['fault', 'same']);
  });

  withProgram('cuda-gdb', 'cuda-gdb prints a local and shared memory', async () => {
    const source = readFileSync(join(programsFolder, 'replayed_kernels.h'), 'utf8').split('\n');
    const line = 1 + source.findIndex((text) => text.includes('out[index] = weights'));
    // Only the thread that stops there is sure to have got that far.
    const prints = ['index', 'neighbours', 'centres[index % 256]'].map((name) => `print ${name}`);
    const commands = [`break replayed_kernels.h:${line}`, 'continue', ...prints, 'delete', 'continue'];
    const debug = ['--code', 'replayed_debug.cubin', '--grid', '2', '--under', 'cuda-gdb', '--', '-batch'];
    const { stderr, outcome } = await replay(
      'gdb',
      await scene('stencil'),
      1,
      ...debug,
      ...commands.flatMap((it) => ['-ex', it]),
    );
    const printed = /^\$1 = (\d+)\n\$2 = (\d+)\n\$3 = (\d+)$/m.exec(stderr) ?? assert.fail(stderr);
    const [index = 0, ...values] = printed.slice(1).map(Number);
    // The input is 1, 2, 3 and so on.
    assert.deepEqual(values, [2 * (index + 1), index + 1]);
    assert.equal(outcome, 'finished');
  });

  withProgram('compute-sanitizer', "compute-sanitizer sees a buffer's exact end", async () => {
    const capture = await scene('stencil');
    assertBitForBit(await replay('memcheck', capture, 1, '--under', 'compute-sanitizer'));
    const past = await replay('memcheck-past', capture, 1, '--set', 'count=1001', '--under', 'compute-sanitizer');
    assert.match(past.stderr, /Invalid __global__ read of size 4/);
    assert.equal(past.status, 1);
  });

  for (const [name, capture, launch] of [
    ['list', () => scene('list'), 1],
    ['function pointers', kinds, 1],
    ['cluster', kinds, 2],
  ] as const) {
    withProgram('nvcc', `an extracted folder builds and passes by itself: ${name}`, async (t) => {
      const folder = mkdtempSync(join(tmpdir(), 'reproducer-'));
      t.after(() => rmSync(folder, { recursive: true }));
      const { status, stdout, stderr } = await once(`extracted-${name}`, async () => {
        const extracted = await run([symscope, 'extract', await capture(), '--launch', `${launch}`, '-o', folder]);
        const [, command = 'false'] = /To run it: (.*)/.exec(extracted.stderr) ?? assert.fail(extracted.stderr);
        return run(['sh', '-c', command]);
      });
      assert.deepEqual([status, stdout.trim().split('\n').at(-1)], [0, 'PASSED'], stdout + stderr);
    });
  }
});
