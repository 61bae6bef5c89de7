// A recording that leaves launches out may find less than the whole one, but nothing else. On the FAKE driver.
import { describe, expect, test } from 'vitest';
import type { Finding } from '../../../electron/api/index.ts';
import { hasFakeCuda } from '../../support/fake-cuda.ts';
import { recordScene } from '../../support/fake-scenes.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { check } from './checking.ts';

const FILTERS = [
  ['--every', '2'],
  ['--launches', '1'],
  ['--launches', '3-'],
];

const alarmsOf = (findings: Finding[]) =>
  findings.filter(({ severity }) => severity !== 'note').map(({ rule }) => rule);
const blamesOf = (findings: Finding[]) =>
  findings.flatMap(({ message }) => message.match(/\S+ first becomes \w+ in launch \d+|The host made \S+/g) ?? []);

describe.skipIf(!hasFakeCuda)('on the fake driver', { timeout: 120_000 }, () => {
  test.for([
    ['nan_copied_on', 'broken'],
    ['half_overflows', 'broken'],
    ['loss_scaling', 'fixed'],
    ['pointer_stored_by_kernel', 'fixed'],
  ] as const)('%s, %s', async ([scene, form]) => {
    const folder = scratchFolder();
    const findingsWith = async (filter: string[]) =>
      (await check(await recordScene(folder, scene, form, filter))).findings;
    const whole = await findingsWith([]);
    for (const filter of FILTERS) {
      const part = await findingsWith(filter);
      expect(alarmsOf(whole), filter.join(' ')).toEqual(expect.arrayContaining(alarmsOf(part)));
      expect(blamesOf(whole), filter.join(' ')).toEqual(expect.arrayContaining(blamesOf(part)));
    }
  });
});
