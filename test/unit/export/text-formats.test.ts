import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { decodeValue, readSelection } from '../../../electron/core/types/index.ts';
import { hex } from '../types/helpers.ts';
import { exported, item, python } from './helpers.ts';

const specials = Float32Array.of(0.1, -0, Number.NaN, -Infinity, 1e-45, 3e38);

describe('CSV', () => {
  const table = async (...items: Parameters<typeof exported>[1][]) => {
    const { path } = await exported('csv', ...items);
    return JSON.parse(python("print(json.dumps(list(csv.reader(open(path, newline='', encoding='utf8')))))", path));
  };

  test('has a row for each element', async () => {
    const { path } = await exported('csv', item('grid', 'float[2][2]', specials));
    expect(readFileSync(path, 'utf8')).toBe('index0,index1,value\n0,0,0.1\n0,1,-0\n1,0,NaN\n1,1,-Infinity\n');
    expect(python("print(np.loadtxt(path, delimiter=',', skiprows=1)[:, 2].tolist())", path)).toBe(
      '[0.1, -0.0, nan, -inf]',
    );
  });

  test('has a column for each field', async () => {
    const bytes = hex('ffffffffffffffff 0000803f 000000c0');
    expect(await table(item('p', 'struct { uint64_t id[1]; cuComplex z; }[1]', bytes))).toEqual([
      ['index', 'id[0]', 'z.re', 'z.im'],
      ['0', '18446744073709551615', '1', '-2'],
    ]);
  });

  test('keeps names as text', async () => {
    expect(
      await table(item('=1+1', 'int', Int32Array.of(-5)), item('t<a, "b">\n', 'int2[1]', Int32Array.of(1, 2))),
    ).toEqual([
      ['name', 'path', 'value'],
      ["'=1+1", '', '-5'],
      ['t<a, "b">\n', '[0].x', '1'],
      ['t<a, "b">\n', '[0].y', '2'],
    ]);
  });
});

test('JSON holds what decoding gives', async () => {
  const items = [
    { ...item('a"b', 'float[3][1][2]', specials), certainty: { level: 'overlapped' } },
    item('one', 'struct { float v[2]; cuComplex z; }', specials),
    item('none', 'float[3][2]', specials, '[:, 1:1]'),
    item(
      'long',
      'int[300][1000]',
      Int32Array.from({ length: 300_000 }, (_, i) => i),
    ),
  ];
  const json = JSON.parse(readFileSync((await exported('json', ...items)).path, 'utf8'));
  expect(json.version).toBe(1);
  expect(json.values[0]).toMatchObject({
    name: 'a"b',
    type: 'float[3][1][2]',
    shape: [3, 1, 2],
    certainty: 'overlapped',
  });
  for (const [i, { selection, read }] of items.entries()) {
    expect(JSON.stringify(json.values[i].value)).toBe(
      JSON.stringify(decodeValue(selection.type, await readSelection(selection, read))),
    );
  }
});

test.each(['c', 'c++'])('an initialiser compiles as %s to the same bytes', async (language) => {
  const header = `enum E { A };
    struct Natural { char c; double d; float3 v[1]; E e; };
    struct __attribute__((packed)) Odd { char c; int a : 5, : 6, b : 13; union { float f; short s; }; Natural* p; bool t; };`;
  const cases: [string, string, string, Uint8Array][] = [
    ['y0', 'y0', 'float[3][2]', new Uint8Array(specials.buffer)],
    ['main.cu::x */ #error\\\n/*', 'main_cu_x_error', 'long[2]', hex('0000000000000080 ffffffffffffff7f')],
    ['int', 'int_', 'uint64_t', hex('ff'.repeat(8))],
    ['int', 'int__2', 'half2[1]', hex('003e 01fc')],
    ['z', 'z', 'cuDoubleComplex[1]', hex('9a9999999999b93f 0000000000000080')],
    ['wide', 'wide', '__int128', hex('0123456789abcdef'.repeat(2))],
    ['natural', 'natural', 'Natural[1]', hex('ff00000000000000 000000000000f83f 0000803f 00000040 00004040 05000000')],
    ['odd', 'odd', 'Odd', hex('80 f5a7c3 ffffffff 00010000ff7f0000 02')],
  ];
  const { path } = await exported('c', ...cases.map(([name, , type, bytes]) => item(name, type, bytes, '', header)));
  const main = `#include <stdio.h>
    int main(void) { ${cases.map(([, name]) => `fwrite(&${name}, sizeof ${name}, 1, stdout);`).join(' ')} }`;
  const program = join(dirname(path), 'dump');
  execFileSync('cc', ['-Wall', '-Werror', '-x', language, '-include', path, '-', '-o', program], { input: main });
  expect(execFileSync(program).toString('hex')).toBe(Buffer.concat(cases.map((each) => each[3])).toString('hex'));
});
