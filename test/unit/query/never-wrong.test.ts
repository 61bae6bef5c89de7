import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openDocument } from '../../../electron/core/query/index.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { type Call, type Name, SYMBOLS, simulate } from './simulated-gpu.ts';
import { seen } from './support.ts';

const RUNS = Number(process.env.SYMSCOPE_PROPERTY_RUNS ?? 60);
const OPTIONS = { numRuns: RUNS, seed: Number(process.env.SYMSCOPE_PROPERTY_SEED ?? 1) };
const TIME_LIMIT_MS = 30_000 + RUNS * 500;

const stream = fc.nat(3);
const writes = fc.subarray<Name>(['a', 'b']);
const is = <const Text>(text: Text) => fc.constant(text);
const launch = (trouble: fc.Arbitrary<'none' | 'lostChanges' | 'lostMark'>) =>
  fc.record({ call: is('launch'), stream, writes, chains: fc.boolean(), trouble });
const upload = (isSeen: boolean) =>
  fc.record({ call: is('upload'), stream, to: fc.constantFrom(...SYMBOLS), waits: fc.boolean(), isSeen: is(isSeen) });
const soundCalls: fc.Arbitrary<Call>[] = [
  launch(is('none')),
  launch(is('none')),
  upload(true),
  fc.record({ call: is('reader'), stream }),
  fc.record({ call: fc.constantFrom('record', 'wait'), stream, event: fc.nat(1) }),
  fc.record({ call: is('syncStream'), stream }),
  is({ call: 'syncContext' }),
];
const troubledCalls: fc.Arbitrary<Call>[] = [
  launch(fc.constantFrom('lostChanges', 'lostMark')),
  upload(false),
  fc.record({ call: is('filtered'), stream, writes }),
];
const programs = (calls: fc.Arbitrary<Call>[]) => fc.array(fc.oneof(...calls), { maxLength: 24, size: 'max' });
const dice = fc.array(fc.noBias(fc.nat(59)), { minLength: 1, maxLength: 80, size: 'max' });

/** Every value of the run, beside the truth. */
async function compare(run: ReturnType<typeof simulate>, folder: string) {
  const document = await openDocument(run.sketch.record({}, folder));
  const values = [];
  for (const name of SYMBOLS) {
    values.push({ at: `${name} at the end`, shown: await seen(document, name), truth: run.final[name] });
    for (const [op, sides] of run.truth) {
      for (const side of ['before', 'after'] as const) {
        values.push({
          at: `${name} ${side} op ${op}`,
          shown: await seen(document, name, op, side),
          truth: sides[side]?.[name],
        });
      }
    }
  }
  await document.close();
  return values;
}

test('no value that is called exact differs from the truth, whatever overlaps or is lost', {
  timeout: TIME_LIMIT_MS,
}, async () => {
  const folder = scratchFolder();
  let [exact, inexact] = [0, 0];
  const property = fc.asyncProperty(
    programs([...soundCalls, ...troubledCalls]),
    dice,
    fc.integer({ min: 1, max: 4 }),
    async (...run) => {
      const values = await compare(simulate(...run), folder);
      const exactValues = values.filter(({ shown }) => typeof shown === 'number');
      exact += exactValues.length;
      inexact += values.length - exactValues.length;
      expect(exactValues.filter(({ shown, truth }) => shown !== truth)).toEqual([]);
    },
  );
  await fc.assert(property, OPTIONS);
  expect(exact).toBeGreaterThan(inexact);
  expect(inexact).toBeGreaterThan(0);
});

test('every value is exact where the legacy stream orders all work and nothing is lost', {
  timeout: TIME_LIMIT_MS,
}, async () => {
  const folder = scratchFolder();
  const property = fc.asyncProperty(programs(soundCalls), dice, async (program, rolls) => {
    const values = await compare(simulate(program, rolls, 2), folder);
    expect(values.filter(({ shown, truth }) => shown !== truth)).toEqual([]);
  });
  await fc.assert(property, OPTIONS);
});
