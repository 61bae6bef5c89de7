// The entities are synthetic. Their addresses come from binutils' reading of a real program.
import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Annotator } from '../../../electron/core/binary/annotate.ts';
import { AnnotationIndex } from '../../../electron/core/binary/index.ts';
import { type Entity, entitySchemas } from '../../../electron/core/capture/entities.ts';
import { resolveType } from '../../../electron/core/types/index.ts';
import { compile, compilers, findTool, lineOf, run } from '../../support/cuda-fixtures.ts';

const hex = (address: number) => `0x${address.toString(16)}`;
const LOAD_BIAS = 0x5500_0000_0000;

function addressesOf(program: string, name: string) {
  const lines = run('nm', ['-n', program]).split('\n');
  return lines.filter((line) => line.endsWith(` ${name}`)).map((line) => Number.parseInt(line, 16));
}

/** The return address of the first call to `callee` in `caller`. Both are parts of mangled names. */
function returnAddress(functions: string[], caller: string, callee: string) {
  const calls = functions
    .filter((body) => body.split('\n', 1)[0]?.includes(caller))
    .map((body) => new RegExp(`call [^\\n]*<[^>]*${callee}[^\\n]*\\n\\s*(\\w+):`).exec(body)?.[1]);
  return `0x${calls.find(Boolean)}`;
}

async function annotate(program: string, entities: Entity[]) {
  const emitted: unknown[] = [];
  const errors: unknown[] = [];
  const annotator = new Annotator({
    emit: (annotation) => emitted.push(JSON.parse(JSON.stringify(annotation))),
    onError: (error) => errors.push(error),
  });
  const zeros = (shape: object) => Object.fromEntries(Object.keys(shape).map((key) => [key, 0]));
  const start = [
    { ...zeros(entitySchemas.process.shape), t: 'process', id: 1, executable: program },
    { ...zeros(entitySchemas.context.shape), t: 'context', id: 2, process: 1 },
    {
      t: 'image',
      id: 3,
      process: 1,
      path: program,
      loadBias: hex(LOAD_BIAS),
      start: hex(LOAD_BIAS),
      end: hex(LOAD_BIAS + 2 ** 24),
    },
  ] as Entity[];
  for (const entity of [...start, ...entities]) annotator.observe(entity);
  await annotator.finish();
  expect(errors).toEqual([]);
  const index = new AnnotationIndex();
  index.update(emitted);
  return index;
}

const scale = { id: 5, name: 'scale', space: 'constant', sizeBytes: 8, hidden: false } as const;
const second: Entity = { t: 'module', id: 4, context: 2, sm: 75, sizeBytes: 0, symbols: [scale] };
const kernel: Entity = {
  ...{
    t: 'kernel',
    id: 6,
    context: 2,
    module: 4,
    name: '_Z5applyPdi',
    registers: 8,
    staticSharedBytes: 0,
    localBytes: 0,
  },
  parameters: [
    [0, 8],
    [8, 4],
  ],
};

describe.each(compilers)('nvcc $version', { timeout: 60_000 }, ({ path: nvcc }) => {
  const can = test.skipIf(!nvcc || !findTool('objdump'));
  const build = (...flags: string[]) => compile(nvcc, 'two', [...flags, 'first.cu', 'second.cu']);

  can.each(['_ZL15__fatDeviceText', 'fatbinData', 'content'])('traces a module by %s', async (by) => {
    const program = build('-g');
    const address = addressesOf(program, by).at(-1);
    const origin = address === undefined ? {} : { image: 3, codeAddress: hex(address) };
    const index = await annotate(program, [{ ...second, ...origin }, kernel]);

    const { sourceFile = '', types = [], symbols = [] } = index.modules.get(4) ?? {};
    expect(basename(sourceFile)).toBe('second.cu');
    const hostAddress = hex(addressesOf(program, '_ZL5scale').at(-1) ?? 0);
    expect(symbols).toMatchObject([{ id: 5, hostAddress, source: { line: lineOf('second.cu', 'double scale') } }]);
    expect(resolveType({ types, root: symbols[0]?.type ?? -1 }).name).toBe('double');
    expect(index.kernels.get(6)?.parameters.map(({ name }) => name)).toEqual(['result', 'index']);
    expect(index.images.get(3)?.unloadedModules).toMatchObject([
      { sourceFile: expect.stringMatching(/first\.cu$/), symbols: [{ name: 'scale' }, { name: 'shared' }] },
    ]);
  });

  can('does not give a module from elsewhere the types of a namesake', async () => {
    const index = await annotate(build('-g'), [{ ...second, symbols: [{ ...scale, sizeBytes: 4 }] }]);
    expect(index.modules.size).toBe(0);
  });

  can.each([[['-g']], [[]]])("finds the user's frame with flags %j", async (flags) => {
    const program = build(...flags);
    const functions = run('objdump', ['-d', '--no-show-raw-insn', program]).split('\n\n');
    const stack = (...names: string[]) =>
      names.slice(1).map((name, at): [number, string] => [3, returnAddress(functions, name, names[at] ?? '')]);
    const { sites } = await annotate(program, [
      { t: 'site', id: 7, frames: stack('cudaMemcpyToSymbol', 'cudaMemcpyToSymbolI', '<main>') },
      { t: 'site', id: 8, frames: stack('LaunchKernel', '_ZL24__device_stub__Z5applyPf', '_ZL5applyPf', '<main>') },
    ]);
    const outward = (id: number) =>
      sites
        .get(id)
        ?.frames.slice(sites.get(id)?.userFrame)
        .map((frame) => [frame.function, frame.source?.line]);
    const line = (text: string) => (flags.length > 0 ? lineOf('first.cu', text) : undefined);
    const inlined = flags.length > 0 ? [['upload', line('The upload')]] : [];
    expect(outward(7)).toEqual([...inlined, ['main', line('The call of upload')]]);
    expect(outward(8)).toEqual([['main', line('The launch')]]);
  });

  can('names the host variable that a failed call was given', async () => {
    const program = build();
    const symbol = hex(LOAD_BIAS + (addressesOf(program, 'hostSetting')[0] ?? 0) + 4);
    const failure = {
      call: 'cudaMemcpyToSymbol',
      api: 'runtime',
      code: 13,
      codeName: '',
      arguments: { symbol },
    } as const;
    const index = await annotate(program, [{ t: 'failure', id: 9, ...failure }]);
    expect(index.hostNames).toMatchObject([
      { address: symbol, kind: 'variable', name: 'hostSetting', offsetBytes: 4, sizeBytes: 16 },
    ]);
    expect(index.images.get(3)?.architectures).toHaveLength(2);
  });
});

test('a program that is gone leaves frames without names, and nothing else', async () => {
  const index = await annotate('/no/such/program', [second, kernel, { t: 'site', id: 7, frames: [[3, '0x10']] }]);
  expect(index.sites.get(7)?.frames).toEqual([{ image: 3, address: '0x10' }]);
  expect([index.modules.size, index.kernels.size, index.images.size]).toEqual([0, 0, 0]);
});
