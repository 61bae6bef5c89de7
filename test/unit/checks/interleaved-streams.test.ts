// Who is blamed for a change of a buffer where the snapshots of several streams interleave, on a made-up GPU.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Document, openDocument } from '../../../electron/core/document/index.ts';
import { interleave, OWNERS, SIZE_BYTES, type Step } from '../../support/interleaved-streams.ts';
import { dice, OPTIONS, TIME_LIMIT_MS } from '../../support/random-programs.ts';
import { scratchFolder } from '../../support/scratch.ts';

const CALLS: Step['call'][] = ['launch', 'chained', 'wide', 'upload', 'unseenUpload', 'sync'];
const TYPES = Object.fromEntries([1, 2, 3, 4].map((number) => [`buffer${number}`, `float[${SIZE_BYTES / 4}]`]));
const programs = fc.array(fc.record({ call: fc.constantFrom(...CALLS), owner: fc.constantFrom(...OWNERS) }), {
  minLength: 4,
  maxLength: 20,
  size: 'max',
});

async function forEachRun(
  mistake: 'nan' | 'stray',
  verify: (document: Document, truth: ReturnType<typeof interleave>) => Promise<void>,
) {
  const folder = scratchFolder();
  let spoiledRuns = 0;
  const property = fc.asyncProperty(programs, dice, fc.nat(20), async (...run) => {
    const truth = interleave(...run, mistake);
    const document = await openDocument(truth.sketch.record({}, folder));
    try {
      await document.setTypeChoices({ declarations: '', types: TYPES });
      await verify(document, truth);
    } finally {
      await document.close();
    }
    spoiledRuns += Number(truth.spoiled !== undefined);
  });
  await fc.assert(property, OPTIONS);
  expect(spoiledRuns).toBeGreaterThan(0);
}

test('the only finding, and Find, name the launch that made the NaN', { timeout: TIME_LIMIT_MS }, () =>
  forEachRun('nan', async (document, { spoiled }) => {
    const { findings } = await document.findings();
    const blame = spoiled && `buffer${spoiled.owner + 1}[0] first becomes NaN in launch ${spoiled.launch} (step)`;
    expect(findings).toMatchObject(blame ? [{ severity: 'warning', message: expect.stringContaining(blame) }] : []);
    const { match } = await document.findFirst({ condition: 'nan' });
    // An earlier launch that was still running may rightly be the first after which it holds.
    if (match?.certainty !== 'overlapped') expect(match?.launch).toBe(spoiled?.launch);
  }),
);

test('a stray write is found, and pinned on no other launch', { timeout: TIME_LIMIT_MS }, () =>
  forEachRun('stray', async (document, { spoiled }) => {
    const { findings } = await document.findings();
    expect(findings.map(({ rule }) => rule)).toEqual(spoiled ? ['overrun'] : []);
    if (!spoiled) return;
    const [, first, last = first] =
      /^(?:Launch|One of the launches from) (\d+) \(step\)(?: to (\d+))?/.exec(findings[0]?.message ?? '') ?? [];
    expect(spoiled.launch).toBeGreaterThanOrEqual(Number(first));
    expect(spoiled.launch).toBeLessThanOrEqual(Number(last));
  }),
);

test('a history names the op that made each change, or doubts it', { timeout: TIME_LIMIT_MS }, () =>
  forEachRun('nan', async (document, { writers }) => {
    for (const owner of OWNERS) {
      const subject = await document.resolve({ expression: `buffer${owner + 1}` });
      const { rows } = await document.digestChanges({ subject, offset: 0, count: 100 });
      const sure = rows.filter(({ by, certainty }) => by !== 'unknown' && certainty === 'exact');
      expect(sure.map(({ op }) => op)).toEqual(
        sure.map(({ digest }) => writers.get(`${owner} ${Number(`0x${digest.hash}`)}`)),
      );
    }
  }),
);

test('two runs that differ only in how their streams interleave have no difference', {
  timeout: TIME_LIMIT_MS,
}, async () => {
  const folders = [scratchFolder(), scratchFolder()];
  const verdicts = new Set<string>();
  const property = fc.asyncProperty(programs, dice, dice, fc.nat(20), async (program, first, second, spoiler) => {
    const open = (rolls: number[], folder?: string) =>
      openDocument(interleave(program, rolls, spoiler, 'nan').sketch.record({}, folder));
    const [a, b] = [await open(first, folders[0]), await open(second, folders[1])];
    const { verdict, firstDifference } = await a.compareWith(b);
    await Promise.all([a.close(), b.close()]);
    verdicts.add(verdict);
    expect(verdict, JSON.stringify(firstDifference)).not.toBe('different');
  });
  await fc.assert(property, OPTIONS);
  expect(verdicts).toContain('same');
});
