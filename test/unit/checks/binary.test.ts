import { expect, test } from 'vitest';
import { runsOn } from '../../../electron/core/checks/architectures.ts';
import { compile, newestCompiler } from '../../support/cuda-fixtures.ts';
import { check } from './checking.ts';

test.skipIf(!newestCompiler)('a binary alone shows layouts, duplicates, folding and mixed architectures', async () => {
  const other = compile(newestCompiler, 'other.o', [
    '-c',
    '-g',
    '-gencode=arch=compute_80,code=sm_80',
    'mistakes_other.cu',
  ]);
  const program = compile(newestCompiler, 'mistakes', ['-g', '-arch=sm_90', '-nodlink', 'mistakes.cu', other]);
  const { findings } = await check(program);
  expect(findings.map(({ severity, rule, symbol }) => [severity, rule, symbol])).toEqual([
    ['warning', 'layout-mismatch', 'camera'],
    ['note', 'duplicate-symbol', 'gain'],
    ['note', 'no-code-for-gpu', null],
    ['note', 'no-code-for-gpu', null],
    ['note', 'folded-value', 'teeth'],
  ]);
  expect(findings[0]).toMatchObject({ message: expect.stringContaining('4 on the host and 8'), source: { line: 9 } });
  expect(findings[1]?.copies.map(({ qualifiedName }) => qualifiedName).sort()).toEqual([
    'mistakes.cu::gain',
    'mistakes_other.cu::gain',
  ]);
  expect(findings.map(({ message }) => message).join()).toContain(
    'mistakes_other.cu has code for sm_80, so it cannot run on sm_90',
  );
});

test.for([
  ['sm_80', 86, true],
  ['sm_86', 80, false],
  ['sm_80', 90, false],
  ['compute_80', 120, true],
  ['compute_100', 90, false],
  ['compute_90a', 100, false],
  ['sm_100a', 103, false],
  ['sm_100f', 103, true],
  ['compute_100f', 120, false],
  ['lto_90', 90, false],
] as const)('%s on sm_%i: %s', ([architecture, sm, runs]) => {
  expect(runsOn(architecture, sm)).toBe(runs);
});
