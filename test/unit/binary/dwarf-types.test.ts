import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeBinary } from '../../../electron/core/binary/index.ts';
import { resolveType } from '../../../electron/core/types/index.ts';
import {
  type FieldNode,
  type StoredType,
  storedTypeSchema,
  type TypeNode,
} from '../../../electron/core/types/model.ts';
import { compile, compilers, lineOf, run, sourceFolder } from '../../support/cuda-fixtures.ts';

interface Layout {
  sizes: Record<string, number>;
  offsets: Record<string, number>;
  bits: Record<string, number[]>;
}

function elementOf({ types, root }: StoredType): TypeNode | undefined {
  const node = types[root];
  if (node?.kind === 'array') return elementOf({ types, root: node.element });
  return node?.kind === 'typedef' ? elementOf({ types, root: node.target }) : node;
}

/** With those of bases and anonymous members. */
function fieldsOf(type: StoredType): FieldNode[] {
  const node = elementOf(type);
  return (node?.kind === 'struct' ? node.fields : []).flatMap((field) =>
    field.name
      ? [field]
      : fieldsOf({ ...type, root: field.type }).map((f) => ({ ...f, offsetBytes: f.offsetBytes + field.offsetBytes })),
  );
}

const BUILDS = {
  'DWARF 5': ['-g', '-Xcompiler=-gdwarf-5'],
  'DWARF 4, optimised, with type units': ['-g', '-O2', '-Xcompiler=-gdwarf-4,-fdebug-types-section'],
  'device DWARF': ['-G', '-cubin'],
};

describe.each(compilers)('nvcc $version', ({ path: nvcc }) => {
  test.skipIf(!nvcc).each(Object.entries(BUILDS))(
    "%s has the compiler's own layouts",
    async (build, flags) => {
      const layout: Layout = JSON.parse(run(compile(nvcc, 'types', [...BUILDS['DWARF 5'], 'types.cu']), []));
      const binary = await describeBinary(compile(nvcc, 'types', [...flags, 'types.cu']));
      const { symbols, kernels } = await binary.describeModule(0);
      const find = (name: string) => symbols.find((symbol) => symbol.name === name);
      const typeOf = (name = '') => storedTypeSchema.parse(find(name)?.type);
      const field = (name = '', fieldName = '') => fieldsOf(typeOf(name)).find((f) => f.name === fieldName);
      const fieldType = (name: string, fieldName: string) => ({
        ...typeOf(name),
        root: field(name, fieldName)?.type ?? -1,
      });

      for (const [name, sizeBytes] of Object.entries(layout.sizes)) {
        expect([find(name)?.sizeBytes, resolveType(typeOf(name)).sizeBytes], name).toEqual([sizeBytes, sizeBytes]);
      }
      for (const [path, offsetBytes] of Object.entries(layout.offsets)) {
        expect(field(...path.split('.'))?.offsetBytes, path).toBe(offsetBytes);
      }
      for (const name of ['low', 'middle', 'wide']) {
        const { offsetBytes = 0, bitOffset = 0, bitSize } = field('bits', name) ?? {};
        expect([offsetBytes * 8 + bitOffset, bitSize], name).toEqual(layout.bits[name]);
      }

      expect(['points', 'grid'].map((name) => resolveType(typeOf(name)).name)).toEqual([
        'float3[2048]',
        'double[4][6]',
      ]);
      expect(resolveType(typeOf('box')).name).toMatch(
        build === 'device DWARF' ? /Box<float3/ : /^geometry::Box<float3/,
      );
      const numbers = ['half', 'brain', 'tiny'].map((name) => resolveType(fieldType('numbers', name)));
      expect(numbers).toMatchObject([{ scalar: 'float16' }, { scalar: 'bfloat16' }, { scalar: 'float8e4m3' }]);
      expect(elementOf(fieldType('derived', 'mode'))).toMatchObject({
        enumerators: [
          { name: 'Off', value: '-1' },
          { name: 'On', value: '100' },
        ],
      });
      // Device DWARF has only the bits of a value.
      const top = expect.stringMatching(
        build === 'device DWARF' ? /^(-1|18446744073709551615)$/ : /^18446744073709551615$/,
      );
      expect(elementOf(fieldType('derived', 'mask'))).toMatchObject({
        enumerators: [{ name: 'Top', value: top }, { value: '200' }],
      });
      const next = elementOf(fieldType('derived', 'next'));
      const pointee = { ...typeOf('derived'), root: (next?.kind === 'pointer' ? next.pointee : null) ?? -1 };
      expect(resolveType(pointee).sizeBytes * 2).toBe(layout.sizes.derived);

      expect(find('grid')?.source).toEqual({
        file: join(sourceFolder, 'types.cu'),
        line: lineOf('types.cu', 'grid[4]'),
      });
      expect(find('plain::visits')?.type !== undefined).toBe(build === 'device DWARF');
      const parameters = (name: string) =>
        kernels
          .find((kernel) => kernel.name === name)
          ?.parameters.map((p) => `${p.name} ${p.type && resolveType(p.type).sizeBytes}`);
      expect(parameters('plain')).toEqual(['input 8', 'bounds 32', 'count 4']);
      expect(parameters('generic<double>')).toEqual(['values 8', 'length 4']);
    },
    90_000,
  );
});
