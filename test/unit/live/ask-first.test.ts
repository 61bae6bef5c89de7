// The question before an attach, on the FAKE driver, which can also stage what a real one rarely does.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { askFirst } from '../../../electron/core/live/ask-first.ts';
import { askWhetherIdle } from '../../../electron/core/platform/idle-check.ts';
import { ProcessTable } from '../../../electron/core/platform/processes.ts';
import { idleChecksEnd } from '../../gpu/live/idle-check.ts';
import type { Job } from '../../gpu/live/job.ts';
import { QUESTION_SCENES } from '../../gpu/live/question-scenes.ts';
import { checkTicks, type Stage } from '../../gpu/live/stage.ts';
import { refusalOf } from '../../support/command-line.ts';
import { hasFakeCuda } from '../../support/fake-cuda.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { onFakeDriver } from './stage.ts';

async function startWithFault(stage: Stage, fault: string, ...commands: string[]): Promise<Job> {
  const job = stage.run([stage.venue.program], { FAKE_CUDA_CHECKPOINT: fault });
  await job.ask(...commands);
  return job;
}

describe.skipIf(!hasFakeCuda)('on the fake driver', () => {
  for (const { title, play } of QUESTION_SCENES) test(title, () => onFakeDriver(play), 120_000);

  test('where the driver cannot be asked, an attach takes --allow-unchecked, which --force is not', () =>
    onFakeDriver(async (stage) => {
      const job = await startWithFault(stage, 'unsupported', 'busy');
      const capture = stage.capturePath();
      const words = ['attach', `${job.pid}`, '--duration', '0.3', '-o', capture];
      const refused = stage.symscope(...words, '--force');
      expect(await refused.ended()).toBe(2);
      expect(refused.stderr).toMatch(/^symscope: The driver cannot be asked .*error 801.*--allow-unchecked\.\n$/);
      expect([existsSync(capture), await job.ask('cupti')]).toEqual([false, 'absent']);

      const allowed = stage.symscope(...words, '--allow-unchecked');
      expect(await allowed.ended(), allowed.describe()).toBe(0);
      await job.finish();
      expect(await checkTicks(await stage.open(capture))).toBeGreaterThan(1);
    }));

  test('a lock that another tool takes at the last moment is left in place', () =>
    onFakeDriver(async (stage) => {
      const job = await startWithFault(stage, 'overtaken', 'ticks 1');
      await expect(stage.attach(job)).rejects.toThrow(/Another tool has locked/);
      await idleChecksEnd(job);
      const tool = await stage.start('ticks 1');
      expect(await tool.ask(`unlock ${job.pid}`)).toBe('0');
      expect(await job.finish()).toBe('1 3');
    }));

  test('a lock that the driver will not release is told of, with the way to free the process', () =>
    onFakeDriver(async (stage) => {
      const job = await startWithFault(stage, 'neverUnlocks', 'ticks 1');
      await expect(stage.attach(job, { allowUnchecked: true })).rejects.toThrow(`--action unlock --pid ${job.pid}`);
    }));
});

test.each([
  ['lacks the calls', 'libm.so.6', /driver 570 or later/],
  ['does not load', '/absent/libcuda.so.1', /absent\/libcuda/],
])('a driver that %s cannot be asked', async (_, driver, detail) => {
  expect(await askWhetherIdle({ pid: process.pid, limitMs: 100, driver })).toEqual({
    kind: 'unavailable',
    detail: expect.stringMatching(detail),
  });
});

test.each([
  ['VmSize:\t  8040 kB\n', /The driver cannot be asked/],
  ['', /ended during the attach/],
  ['VmSize:\t0 kB\n', /ended during the attach/],
])('the driver is not blamed for a process that has given up its memory: %j', async (memory, message) => {
  const root = scratchFolder();
  mkdirSync(join(root, `${process.pid}`));
  writeFileSync(join(root, `${process.pid}/status`), `State:\tD (disk sleep)\n${memory}`);
  await expect(askFirst(process.pid, {}, new ProcessTable(root))).rejects.toThrow(message);
});

test('an installation without the idle check says how to mend it', async () => {
  vi.stubEnv('SYMSCOPE_NATIVE_DIR', scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const answer = askWhetherIdle({ pid: process.pid, limitMs: 100, driver: 'libm.so.6' });
  await expect(answer).rejects.toThrow(/gpu-idle-check does not run.*npm run compile/);
});

test.each([
  ['its own', '/opt/my compat/libcuda.so.580.65', 'mnt:[1]', '/opt/my compat/libcuda.so.580.65'],
  ["the system's, if its own was replaced", '/usr/lib/libcuda.so.580.65 (deleted)', 'mnt:[1]', 'libcuda.so.1'],
  ["the system's, if it is in a container", '/shared/libcuda.so.1', 'mnt:[2]', 'libcuda.so.1'],
])('the driver to ask about a process is %s', (_, mapped, namespace, expected) => {
  const root = scratchFolder();
  for (const [name, mounts] of Object.entries({ self: 'mnt:[1]', 7: namespace })) {
    mkdirSync(join(root, name, 'ns'), { recursive: true });
    symlinkSync(mounts, join(root, name, 'ns/mnt'));
  }
  const lines = ['/usr/lib/libcudart.so.13', mapped].map((path) => `7f00-7f10 r--p 00000000 fe:00 12    ${path}\n`);
  writeFileSync(join(root, '7/maps'), lines.join(''));
  expect(new ProcessTable(root).driverFor(7)).toBe(expected);
});

test.each([
  ['0', /number of seconds/],
  ['3601', /at most 3600/],
])('--gpu-wait %s is refused', (seconds, reason) => {
  expect(refusalOf(['attach', `${process.pid}`, '--gpu-wait', seconds])).toMatch(reason);
});
