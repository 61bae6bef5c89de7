import { describe, expect, test } from 'vitest';
import { jsonOf, outputOf, refusalOf } from '../../support/command-line.ts';
import { compile, lineOf, newestCompiler } from '../../support/cuda-fixtures.ts';

describe.skipIf(!newestCompiler)('on an executable', () => {
  const program = () => compile(newestCompiler, 'two', ['-g', 'first.cu', 'second.cu']);

  test('symbols tells two of one name apart, and gives the architectures', () => {
    expect(jsonOf('symbols', program())).toMatchObject([
      { name: 'scale', module: 'first.cu', type: 'float[2]', source: { line: lineOf('first.cu', 'float scale') } },
      { name: 'shared', space: 'global', sizeBytes: 4, type: 'int' },
      { name: 'scale', module: 'second.cu', type: 'double', typeOrigin: 'dwarf' },
    ]);
    expect(outputOf('symbols', program())).toMatch(/^Architectures: sm_\d+/m);
  });

  test('show gives the initial value', () => {
    expect(jsonOf('show', program(), 'first.cu::scale')).toMatchObject({ value: [0, 0], certainty: 'exact' });
  });

  test('banks lists each bank once', () => {
    expect(jsonOf('banks', program(), '--module', 'second.cu')).toMatchObject([
      { module: 'second.cu', number: 3, role: 'user', kernel: null, entries: [{ name: 'scale', source: 'binary' }] },
      { module: 'second.cu', number: 0, role: 'parameters', kernel: 'apply' },
    ]);
    expect(outputOf('banks', program(), '--kernel', 'APP')).toContain('bank 3, user constants, 8 of 65,536 bytes used');
  });

  test('references lists what each kernel uses, and who uses a symbol', () => {
    const [first] = jsonOf('references', program());
    expect(first).toMatchObject({ kernel: 'apply', module: 'first.cu', complete: true });
    expect(first.symbols.sort()).toEqual(['first.cu::scale', 'shared']);
    expect(jsonOf('references', program(), '--symbol', 'second.cu::scale')).toMatchObject([{ module: 'second.cu' }]);
  });

  test('launches says that it needs a capture', () => {
    expect(refusalOf(['launches', program()])).toContain('is a binary, not a capture');
  });
});
