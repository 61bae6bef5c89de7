import { describe, expect, test } from 'vitest';
import { type CodeDescription, describeBinary } from '../../../electron/core/binary/index.ts';
import { compile, compilers } from '../../support/cuda-fixtures.ts';
import { cuobjdump, dump } from '../../support/cuobjdump.ts';

const MACHINES = ['sm_75', 'sm_80', 'sm_86', 'sm_89', 'sm_90', 'sm_100', 'sm_120'];
const BUILDS = {
  optimised: [],
  '-G': ['-G'],
  '-rdc': ['-rdc=true'],
  '-rdc, linked': ['-rdc=true', '-dlink', '-Xnvlink', '--ignore-host-info'],
};

/** From reading references.cu. */
const USES: Record<string, string[]> = {
  nothing: [],
  direct: ['flag', 'params', 'privateTotal', 'progress', 'solver::limit'],
  indexed: ['table'],
  indexedByThread: ['weights'],
  throughCalls: ['bias', 'counter', 'inner::calls'],
  throughPointer: ['cells', 'cursor'],
  indirect: ['callback', 'unnamedSum'],
  leaksAddress: ['weights'],
  prints: ['counter'],
};

function namesOf(code: CodeDescription, indexes: number[]) {
  return indexes.flatMap((index) => (code.symbols[index]?.hidden ? [] : [code.symbols[index]?.name])).sort();
}

describe.each(compilers)('nvcc $version', ({ path: nvcc }) => {
  describe.each(Object.entries(BUILDS))('%s', (build, flags) => {
    const isLinked = build.endsWith('linked');
    const architectures = isLinked ? MACHINES : [...MACHINES, 'compute_75'];
    const fatbin = () =>
      compile(nvcc, 'references.fatbin', [
        '-fatbin',
        '-arch=compute_75',
        `-code=${architectures}`,
        ...flags,
        'references.cu',
      ]);

    test.skipIf(!nvcc)(
      'names what each kernel uses, and calls nothing unused that it may use',
      async () => {
        const binary = await describeBinary(fatbin());
        expect(binary.architectures).toEqual(architectures);
        for (const architecture of architectures) {
          const code = await binary.describeModule(0, architecture);
          expect(code.kernels.map((kernel) => kernel.name).sort()).toEqual(Object.keys(USES).sort());
          for (const { name, references } of code.kernels) {
            const where = `${name} for ${architecture}`;
            const named = namesOf(code, references.symbols);
            const possible = namesOf(code, references.possibleSymbols);
            if (name === 'indirect' && references.unknown.includes('indirectCall')) {
              expect([named, possible.includes('unnamedSum')], where).toEqual([['callback'], true]);
            } else {
              expect(named, where).toEqual(USES[name]);
            }
            expect(references.unknown.length > 0, where).toBe(references.possibleSymbols.length > 0);
            const isPlain = build !== '-G' && !/^(indexed|indirect|leaks)/.test(name);
            if (isPlain) expect(references.unknown, where).toEqual([]);
            if (build === '-G' && architecture.startsWith('sm'))
              expect(references.unknown, where).toContain('debugBuild');
          }
        }
      },
      120_000,
    );

    test.skipIf(!nvcc || !cuobjdump)(
      'agrees with cuobjdump on symbols, sizes, parameters and references',
      async () => {
        const binary = await describeBinary(fatbin());
        for (const architecture of MACHINES) {
          const code = await binary.describeModule(0, architecture);
          const expected = dump(fatbin(), architecture);
          expect(code.symbols.map((s) => [s.elfName, s.space, s.sizeBytes, s.bankOffsetBytes])).toEqual(
            expected.variables.map((v) => [
              v.elfName,
              v.space,
              v.sizeBytes,
              v.space === 'constant' ? v.offsetBytes : undefined,
            ]),
          );
          for (const { elfName, parameters, references } of code.kernels) {
            const where = `${elfName} for ${architecture}`;
            expect(parameters, where).toMatchObject(expected.parameters.get(elfName) ?? 'missing');
            const named = references.symbols.map((index) => code.symbols[index]);
            const outright = expected.named.get(elfName) ?? new Set();
            expect(
              named.map((symbol) => symbol?.elfName),
              where,
            ).toEqual(expect.arrayContaining([...outright]));
            // A listing shows neither a constant whose offset is in a register, nor what a pointer leads to.
            const beyond = named.filter((symbol) => !outright.has(symbol?.elfName ?? '') && symbol?.name !== 'cells');
            const isExplained = beyond.every((symbol) => symbol?.space === 'constant' && references.unknown.length > 0);
            expect(isExplained, where).toBe(true);
          }
        }
      },
      120_000,
    );
  });
});
