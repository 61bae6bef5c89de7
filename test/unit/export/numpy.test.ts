import { expect, test } from 'vitest';
import { hex } from '../types/helpers.ts';
import { exported, item, python } from './helpers.ts';

test('a slice of a grid that spans several chunks', async () => {
  const grid = Float32Array.from({ length: 1000 * 700 }, (_, i) => i);
  const { path, notes } = await exported('npy', item('grid', 'float[1000][700]', grid, '[1:, ::3]'));
  const check =
    'a = np.load(path); print(a.dtype, a.shape, (a == np.arange(700000).reshape(1000, 700)[1:, ::3]).all())';
  expect(python(check, path)).toBe('float32 (999, 234) True');
  expect(notes).toEqual([]);
});

test('a struct keeps its offsets', async () => {
  const header = 'struct P { char tag; double größe; short v[2][1]; char2 at; };';
  const bytes = hex('07 ffffffffffffff 000000000000f83f 0100 0200 0304 ffff');
  const { path } = await exported('npy', item('p', 'P[1]', bytes, '', header));
  const check = `a = np.load(path)
print(json.dumps([a.itemsize, {n: a.dtype.fields[n][1] for n in a.dtype.names}, a['größe'][0], a['v'].tolist(), a['at']['y'].tolist()]))`;
  expect(JSON.parse(python(check, path))).toEqual([24, { tag: 0, größe: 8, v: 16, at: 20 }, 1.5, [[[1], [2]]], [4]]);
});

test('an archive holds each kind of value under its name', async () => {
  const { path, notes } = await exported(
    'npz',
    item('count', 'uint64_t', hex('ffffffffffffffff')),
    item('count', 'bool[2]', hex('0001')),
    item('../half', 'half[2]', hex('003e 0080')),
    item('brain', 'bfloat16[2]', hex('c03f 80ff')),
    item('fp8', 'fp8_e4m3[1]', hex('7e')),
    item('z', 'cuComplex[1]', hex('0000803f 000000c0')),
    item('wide', '__int128', hex(`01${'00'.repeat(7)}${'ff'.repeat(8)}`)),
    item('none', 'int[2][3]', new Int32Array(6), '[1:1]'),
    item('bits', 'struct { short a : 4, b : 6; bfloat16 c; }[1]', hex('f503 c03f')),
    item('either', 'union { float f; unsigned u; }', hex('0000803f')),
  );
  const check = 'for k, a in np.load(path).items(): print(k, a.dtype.names or a.dtype, a.shape, a.tolist())';
  expect(python(check, path).split('\n')).toEqual([
    'count uint64 () 18446744073709551615',
    'count_2 bool (2,) [False, True]',
    '.._half float16 (2,) [1.5, -0.0]',
    'brain float32 (2,) [1.5, -inf]',
    'fp8 float32 (1,) [448.0]',
    'z complex64 (1,) [(1-2j)]',
    "wide ('low', 'high') () (1, -1)",
    'none int32 (0, 3) []',
    "bits ('a', 'b', 'c') (1,) [(5, -1, 1.5)]",
    "either ('f', 'u') () (1.0, 1065353216)",
  ]);
  expect(notes.join('\n')).toMatch(/key count_2.*no bfloat16.*repacked/s);
});

test('a struct with very many fields says how to load it', async () => {
  const fields = Array.from({ length: 5000 }, (_, i) => `char field${i};`).join(' ');
  const { path, notes } = await exported('npy', item('p', `struct { ${fields} }`, new Uint8Array(5000).fill(9)));
  const option = /max_header_size=\d+/.exec(notes.join())?.[0];
  expect(python(`print(np.load(path, ${option})['field4999'])`, path)).toBe('9');
});

test('an archive past 4 GiB is refused before anything is read', async () => {
  await expect(exported('npz', item('big', 'double[1 << 29]', new Uint8Array()))).rejects.toThrow('4 GiB');
});
