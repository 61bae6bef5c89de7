import { expect, test } from 'vitest';
import { guessType } from '../../../electron/core/types/index.ts';
import { bytesOf } from './helpers.ts';

const wave = Array.from({ length: 64 }, (_, i) => Math.sin(i));
const counting = Array.from({ length: 64 }, (_, i) => i);

test.each<[string, ArrayBufferView, string]>([
  ['a zero word', new Int32Array(1), 'int'],
  ['many zeros', new Int32Array(64), 'float[64]'],
  ['a counter', Int32Array.of(42), 'int'],
  ['minus one', Int32Array.of(-1, -1), 'int[2]'],
  ['small integers', Int32Array.from(counting, (i) => i - 9), 'int[64]'],
  ['64-bit counts', BigInt64Array.from(counting, BigInt), 'long long[64]'],
  ['hashes', Uint32Array.from(counting, (i) => Math.imul(i + 1, 0x9e3779b1)), 'unsigned int[64]'],
  ['one float', Float32Array.of(0.01), 'float'],
  ['a zero and a float', Float32Array.of(0, 1), 'float[2]'],
  ['a float and a zero', Float32Array.of(1, 0), 'float[2]'],
  ['floats', Float32Array.from(wave), 'float[64]'],
  ['whole floats', Float32Array.from(counting), 'float[64]'],
  ['floats gone bad', Float32Array.of(1, Number.NaN, Infinity, 2), 'float[4]'],
  ['late floats', new Float32Array(5000).fill(0.5, 4990), 'float[5000]'],
  ['one double', Float64Array.of(0.1), 'double'],
  ['a whole double', Float64Array.of(1), 'double'],
  ['doubles', Float64Array.from(wave), 'double[64]'],
  ['whole doubles', Float64Array.from(counting), 'double[64]'],
  ['pointers', BigUint64Array.of(0x7f3a4c000200n, 0n), 'void*[2]'],
  ['a pointer to the start of a region', BigUint64Array.of(0x7f3a00000000n), 'void*'],
  ['text', Buffer.from('hello world\0'), 'char[12]'],
  ['an odd size', Uint8Array.of(1, 2, 3), 'uint8_t[3]'],
])('%s', (_, array, name) => {
  expect(guessType(array.byteLength, bytesOf(array))).toMatchObject({
    isGuess: true,
    type: { name, sizeBytes: array.byteLength },
  });
});

test('a guess covers the symbol, whatever the sample', () => {
  for (let sizeBytes = 0; sizeBytes < 40; sizeBytes++) expect(guessType(sizeBytes).type.sizeBytes).toBe(sizeBytes);
  expect(guessType(4096, bytesOf(Float64Array.from(wave))).type.name).toBe('double[512]');
});
