// The real agent and recorder on FAKE machines that are not a server. test/native/fake_cuda/machine.h lists their traits.
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withCapture } from '../../gpu/claims.ts';
import {
  certaintyAt,
  checkAttachedIsLeftOut,
  checkPlayed,
  durationOfLastCopyNs,
  MANAGED_FLAGS,
  MANAGED_SCENES,
  noticesOfManaged,
} from '../../gpu/workstation-scenes.ts';
import { symscope } from '../../support/command-line.ts';
import {
  FAKE_DIGESTS,
  FAKE_LIBRARIES,
  FAKE_REFITTED,
  FAKE_TOOLKIT,
  FAKE_UNMANAGED,
  FAKE_WORKSTATION,
  hasFakeCuda,
} from '../../support/fake-cuda.ts';
import { scratchFolder } from '../../support/scratch.ts';

function play(command: string[], machine: string, { flags = [] as string[], env = {} } = {}) {
  const folder = scratchFolder();
  const [capture, truth] = [join(folder, 'run.symcap'), join(folder, 'run.truth')];
  const { status, stderr } = symscope(['record', '-o', capture, ...flags, '--', ...command], {
    env: { ...process.env, ...FAKE_TOOLKIT, FAKE_CUDA: machine, TRUTH_FILE: truth, ...env },
  });
  return { capture, truth, status, stderr };
}

async function cuptiOf(capture: string): Promise<string> {
  return basename((await withCapture(capture, (document) => document.summary())).processes[0]?.cuptiPath ?? '');
}

const PLAIN = [FAKE_UNMANAGED, 'peer'];
const BATCH = [FAKE_UNMANAGED, 'batch'];

describe.skipIf(!hasFakeCuda)('drivers and GPUs', { timeout: 120_000 }, () => {
  test('driver 550 gets code and a CUPTI that it can run', async () => {
    const played = play(PLAIN, 'driver=12040');
    expect(await checkPlayed(played)).toEqual([]);
    expect(await cuptiOf(played.capture)).toBe('libcupti.so.12');
  });

  test.each([
    ['sm=61', {}, /sm_61, and values need sm_75.*CUPTI 13 does not time it/],
    ['sm=70,driver=12040', {}, /sm_70, and values need sm_75 \(Turing\) or later\.$/m],
    ['no-pinning', {}, /Pinning host memory for the ring failed with CUDA_ERROR_OUT_OF_MEMORY/],
    ['no-jit', { SYMSCOPE_ASSUME: 'old-driver' }, /libnvidia-ptxjitcompiler.*CUDA_ERROR_JIT_COMPILER_NOT_FOUND/],
    ['', { SYMSCOPE_ASSUME: 'watchdgo' }, /SYMSCOPE_ASSUME has "watchdgo"/],
  ])('where there are no values, the run and each value give the true cause: %s %j', async (machine, env, cause) => {
    const { status, stderr, capture } = play(PLAIN, machine, { env });
    expect([status, stderr]).toEqual([0, expect.stringMatching(cause)]);
    expect(await certaintyAt(capture, 'seen', 1)).toMatchObject({
      level: 'not captured',
      reason: expect.stringMatching(cause),
    });
  });

  test('where the ring cannot be registered, it is relayed', async () => {
    expect(await checkPlayed(play(BATCH, 'no-register'))).toEqual(['ringRelayed']);
  });

  test('no snapshot could outlast a watchdog, whatever --ring-wait asks for', async () => {
    expect(await checkPlayed(play(PLAIN, 'watchdog'))).toEqual([]);
    expect(await checkPlayed(play(PLAIN, 'watchdog', { flags: ['--ring-wait', '5000'] }))).toEqual(['ringWaitCut']);
  });

  test.each(['peer-access', ''])('a peer copy is timed from its start to its end: "%s"', async (machine) => {
    expect(await durationOfLastCopyNs(play(PLAIN, machine).capture)).toBe(2_000_000);
  });
});

describe.skipIf(!hasFakeCuda)('where a kernel stays on every SM', { timeout: 120_000 }, () => {
  test.each(['kernels', 'update'])('a graph finds room, and keeps what the program has set: %s', async (scene) => {
    expect(await checkPlayed(play([FAKE_REFITTED, scene], ''))).toEqual([]);
  });
});

describe.skipIf(!hasFakeCuda)('where the GPU locks managed memory', { timeout: 120_000 }, () => {
  test.each(MANAGED_SCENES)('the program is unharmed, and its launches have values: %s', async (scene) => {
    const played = play([FAKE_WORKSTATION, scene], 'exclusive-managed', { flags: MANAGED_FLAGS });
    expect(await checkPlayed(played)).toEqual(noticesOfManaged(scene));
    if (scene === 'attached') await checkAttachedIsLeftOut(played.capture);
  });

  test('a program without managed memory loses nothing', async () => {
    expect(await checkPlayed(play(BATCH, 'exclusive-managed'))).toEqual([]);
  });

  test('on another GPU, attached memory is still read', async () => {
    const played = play([FAKE_WORKSTATION, 'attached'], '');
    expect(await checkPlayed(played)).toEqual([]);
    expect((await certaintyAt(played.capture, 'notes', 3)).level).toBe('exact');
  });
});

describe.skipIf(!hasFakeCuda)('CUPTI', { timeout: 120_000 }, () => {
  const OLD = join(FAKE_LIBRARIES, 'libcupti.so.12');

  test("a newer one is preferred to the first toolkit's", async () => {
    const toolkit = scratchFolder();
    mkdirSync(join(toolkit, 'lib'));
    symlinkSync(OLD, join(toolkit, 'lib', basename(OLD)));
    const played = play(BATCH, '', { env: { CUDAToolkit_ROOT: toolkit, CUDA_HOME: FAKE_TOOLKIT.CUDAToolkit_ROOT } });
    expect(await checkPlayed(played)).toEqual([]);
    expect(await cuptiOf(played.capture)).toBe('libcupti.so.13');
  });

  test('one that hides a copy is named with the call, no value is wrong, and check says what it lacks', async () => {
    const played = play(['env', `LD_PRELOAD=${OLD}`, ...BATCH], '');
    expect(await checkPlayed(played)).toEqual(['cuptiTooOld']);
    expect(played.stderr).toMatch(
      /libcupti\.so\.12 is older than .*unmanaged, and does not report cuMemcpyBatchAsync_v2\./,
    );
    expect(symscope(['check', played.capture]).stderr).toMatch(/does not report cuMemcpyBatchAsync_v2/);
  });

  test('one that is older only than the driver is no matter', () => {
    const steady = play(['env', `LD_PRELOAD=${OLD}`, FAKE_DIGESTS, 'types'], '');
    expect([steady.status, steady.stderr]).toEqual([0, expect.not.stringContaining('does not report')]);
  });

  test.each(['libcupti.so.11.8', 'libcupti.so.14'])('%s in the process is noticed', async (name) => {
    const folder = scratchFolder();
    execFileSync('cc', ['-shared', '-x', 'c', '/dev/null', '-o', join(folder, name)]);
    const played = play(['env', `LD_LIBRARY_PATH=${folder}`, `LD_PRELOAD=${name}`, ...PLAIN], '');
    expect(await checkPlayed(played)).toEqual(['cuptiForeign']);
    expect(played.stderr).toContain(name);
  });
});
