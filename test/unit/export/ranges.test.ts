// Every query on an exported range, and on what --keep-last kept, against the whole capture.

import { randomBytes } from 'node:crypto';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Document } from '../../../electron/core/document/index.ts';
import { openDocument } from '../../../electron/core/document/index.ts';
import { assetsFolder } from '../../../electron/core/platform/paths.ts';
import { checkedRuns, OTHER_RUNS } from '../../gpu/expected-findings.ts';
import { analyse, recorded } from '../../support/documents.ts';
import { keepEnd } from '../../support/kept-end.ts';
import {
  dice,
  OPTIONS,
  programs,
  TIME_LIMIT_MS,
  troubledCalls,
  untroubledCalls,
} from '../../support/random-programs.ts';
import { recordedCapture } from '../../support/recorded-runs.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { type Name, simulate } from '../../support/simulated-gpu.ts';
import { f32, Sketch } from '../../support/sketch.ts';
import { check } from '../checks/checking.ts';
import { expectAgreement, type Questions, type Tally, type Truth } from './agreement.ts';

/** Both numbers are fractions of the run. Undefined if there is nothing to cut. */
type Cut = (whole: Document, from: number, length: number, outputPath: string) => Promise<string | undefined>;

const CUTS: Record<string, Cut> = {
  async 'an exported range'(whole, from, length, outputPath) {
    const { lastLaunch: count } = whole.capture.run.reader;
    const firstLaunch = 1 + Math.floor(from * count);
    const lastLaunch = firstLaunch + Math.floor(length * Math.min(60, count - firstLaunch + 1));
    if (count > 0) await whole.export({ kind: 'capture', firstLaunch, lastLaunch }, { outputPath, overwrite: true });
    return count > 0 ? outputPath : undefined;
  },
  async 'the kept end'(whole, from, _, outputPath) {
    const { path, lastSnapshot } = whole.capture.run.reader;
    return lastSnapshot > 0 ? keepEnd(path, 1 + Math.floor(from * lastSnapshot), outputPath) : undefined;
  },
};

const fraction = fc.noBias(fc.nat(99)).map((percent) => percent / 100);
const ANSWERS = ['values', 'changes', 'writers', 'neighbours', 'points', 'matches', 'searches', 'cells'];
const TRAINING = join(assetsFolder(), 'example/train.symcap');
const TENSORS = join(import.meta.dirname, '../../fixtures/formats/version-2-tensors.symcap');
const FIXTURES = 'plate-stable plate-unstable short every-16th events graphs children contexts'.split(' ');

describe.each(Object.entries(CUTS))('%s agrees with the whole, or says that it cannot know', (_, cut) => {
  async function cutAndAsk(whole: Document, from: number, length: number, questions: Questions) {
    const path = await cut(whole, from, length, join(questions.folder, 'part.symcap'));
    if (path) await expectAgreement(whole, path, questions);
  }

  /** Each at a few random places. */
  async function cutRecordings(paths: Iterable<string>, cutsEach: number, questions: Questions) {
    const disagreements: string[] = [];
    let { seed } = OPTIONS;
    for (const path of paths) {
      const whole = await openDocument(path);
      for (const [from, length] of fc.sample(fc.tuple(fraction, fraction), { seed: seed++, numRuns: cutsEach })) {
        await cutAndAsk(whole, from, length, questions).catch(({ message }: Error) =>
          disagreements.push(`${basename(path)} from ${from}, for ${length}: ${message}`),
        );
      }
      await whole.close();
    }
    expect(disagreements).toEqual([]);
  }

  const cutsEach = Math.ceil(OPTIONS.numRuns / 60);

  test('of real runs', { timeout: 3 * TIME_LIMIT_MS }, async () => {
    const [folder, tally] = [scratchFolder(), {} as Tally];
    const others = Object.keys(OTHER_RUNS).map((name) => recordedCapture(name, folder));
    await cutRecordings([...FIXTURES.map(recorded), ...others], cutsEach, { folder, tally });
    expect(Object.keys(tally)).toEqual(expect.arrayContaining([...ANSWERS, 'pointers']));
  });

  test('of PyTorch scripts', { timeout: 3 * TIME_LIMIT_MS }, async () => {
    const [folder, tally] = [scratchFolder(), {} as Tally];
    await cutRecordings([TRAINING], 4 * cutsEach, { folder, tally, isBrief: true });
    await cutRecordings([TRAINING, TENSORS], cutsEach, { folder, tally });
    expect(Object.keys(tally)).toEqual(expect.arrayContaining(['values', 'changes', 'pointers']));
  });

  test('of the programs that the rules are tested on', { timeout: 3 * TIME_LIMIT_MS }, async () => {
    const [folder, tally] = [scratchFolder(), {} as Tally];
    const paths = checkedRuns().map(({ name }) => recordedCapture(name, folder));
    await cutRecordings(paths, cutsEach, { folder, tally, isBrief: true });
    expect(tally.findings).toBeGreaterThan(10);
  });

  test('of random programs', { timeout: 2 * TIME_LIMIT_MS }, async () => {
    const [folder, tally] = [scratchFolder(), {} as Tally];
    const runs = fc.tuple(
      programs([...untroubledCalls, ...untroubledCalls, ...troubledCalls]),
      dice,
      fc.integer({ min: 1, max: 4 }),
    );
    const property = fc.asyncProperty(runs, fraction, fraction, async (run, from, length) => {
      const simulated = simulate(...run);
      const truth: Truth = (name, op, side) => simulated.truth.get(op)?.[side]?.[name as Name];
      const document = await openDocument(simulated.sketch.record({}, folder));
      await document.setTypeChoices({ declarations: 'unsigned a, b, c;', types: {} });
      await cutAndAsk(document, from, length, { folder, tally, truth }).finally(() => document.close());
    });
    await fc.assert(property, OPTIONS);
    expect(Object.keys(tally)).toEqual(expect.arrayContaining(ANSWERS));
  });
});

async function findingsIn(name: string, firstLaunch: number, lastLaunch: number) {
  const outputPath = join(scratchFolder(), 'part.symcap');
  await (await analyse(recorded(name))).export({ kind: 'capture', firstLaunch, lastLaunch }, { outputPath });
  return (await check(outputPath)).findings;
}

test('a range has no NaN that the run lacks, and the one that it has', async () => {
  expect(await findingsIn('plate-stable', 20, 57)).toEqual([]);
  expect(await findingsIn('plate-unstable', 20, 51)).toEqual([]);
  expect(await findingsIn('plate-unstable', 20, 57)).toEqual((await check(recorded('plate-unstable'))).findings);
});

test('a range that begins after the first NaN blames no launch for it, and does not pass', async () => {
  expect((await findingsIn('plate-unstable', 56, 60))[0]).toMatchObject({
    severity: 'warning',
    symbol: 'plate',
    launch: null,
    message: expect.stringContaining('is already NaN when it is first seen'),
  });
});

test.each(Object.entries(CUTS))('%s of a training that has gone NaN blames no later operation', async (_, cut) => {
  const whole = await analyse(TRAINING);
  for (const from of [0.7, 0.8, 0.86, 0.93]) {
    const { findings } = await check((await cut(whole, from, 1, join(scratchFolder(), 'part.symcap'))) as string);
    expect(findings.map(({ severity, launch, message }) => [severity, launch, message])).toEqual([
      ['warning', null, expect.stringContaining('is already NaN as the capture begins')],
    ]);
  }
});

test("the recorder's own --keep-last agrees with the whole", async () => {
  const sketch = new Sketch();
  const module = sketch.module({ noise: 16_384, level: 8 });
  const { noise, level } = module.symbols;
  const kernel = sketch.kernel('step', module);
  for (let launch = 1; launch <= 150; launch++) {
    const levels = f32(launch / 3, launch < 147 ? 1 / launch : Number.NaN);
    sketch.launch(kernel, {
      snapshots: launch === 1 ? 'both' : 'after',
      writes: [
        [noise, randomBytes(noise.bytes.length)],
        [level, levels],
      ],
    });
  }
  const whole = await analyse(sketch, { noise: 'unsigned', level: 'float[2]' });
  const tally: Tally = {};
  const kept = sketch.record({ keepLastBytes: 2 ** 20 });
  await expectAgreement(whole, kept, { folder: scratchFolder(), tally });
  expect(tally.findings).toBe(1);
  expect((await check(kept)).limits.join()).toContain('begins at launch');
});
