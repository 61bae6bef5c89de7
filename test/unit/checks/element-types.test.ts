// The test for bytes of another type, on synthetic tables: those that programs really upload must pass.
import { expect, test } from 'vitest';
import { otherTypeOf } from '../../../electron/core/checks/element-types.ts';
import { f32, f64, i32 } from '../../support/sketch.ts';

const series = (length: number, value: (index: number) => number) => Array.from({ length }, (_, index) => value(index));
const noise = (index: number) => ((Math.sin(index * 12.9898 + 1) * 43758.5453) % 1) * 2;

const TABLES: Record<string, number[]> = {
  gaussian: series(64, (index) => Math.exp(-((index - 32) ** 2) / 16)),
  twiddles: series(64, (index) => (index % 2 ? Math.sin : Math.cos)((Math.PI * (index >> 1)) / 16)),
  identity: series(16, (index) => Number(index % 5 === 0)),
  powers: series(24, (index) => 2 ** (index - 12)),
  stencil: [0.05, 0.2, 0.05, 0.2, -1, 0.2, 0.05, 0.2, 0.05],
  physics: [6.626e-34, 2.998, 1.381e-23, 0.5, 6.022e23, 1.5],
  'rates and exponents': series(32, (index) => (index % 2 ? 1.5 + index / 8 : 10 ** -(16 + index / 2))),
  imaginary: [0, 1, 0, 2, 0, -1],
  limits: [-3.4e38, 1, 1e-30, 2, Number.POSITIVE_INFINITY, 0],
  random: series(256, noise),
};

test.for(Object.entries(TABLES))('%s passes as floats and as doubles', ([, values]) => {
  expect([otherTypeOf('float32', f32(...values)), otherTypeOf('float64', f64(...values))]).toEqual([
    undefined,
    undefined,
  ]);
});

test('random tables of any small size pass as their own type', () => {
  const flagged = series(2000, (seed) => {
    const values = series(2 + (seed % 14), (index) => noise(seed * 16 + index));
    return Number(Boolean(otherTypeOf('float32', f32(...values)) ?? otherTypeOf('float64', f64(...values))));
  });
  expect(flagged.filter(Boolean)).toEqual([]);
});

test.for(['stencil', 'random'])('%s is caught as the other type', (name) => {
  const values = TABLES[name] ?? [];
  expect(otherTypeOf('float32', f64(...values))?.name).toBe('doubles');
  expect(otherTypeOf('float64', f32(...values))?.name).toBe('floats');
});

test('integers and floats are told apart, and masks are not floats', () => {
  expect(otherTypeOf('float32', i32(640))).toEqual({ name: 'integers', values: ['640'] });
  expect(otherTypeOf('int32', f32(0.5, 2.5, 10))).toEqual({ name: 'floats', values: ['0.5', '2.5', '10'] });
  expect(otherTypeOf('int32', i32(0x40000000, 0x3f800000, 0))).toBeUndefined();
  expect(otherTypeOf('int32', i32(1_000_000_007, 998_244_353))).toBeUndefined();
});
