// What NVIDIA's cuobjdump says about a cubin, as an independent check on the readers.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { findTool, run } from './cuda-fixtures.ts';

export const cuobjdump = findTool('nvdisasm') && findTool('cuobjdump');

export interface DumpedVariable {
  elfName: string;
  space: 'constant' | 'global' | 'managed';
  sizeBytes: number;
  offsetBytes: number;
}

export interface Dump {
  variables: DumpedVariable[];
  /** By kernel: each parameter's offset and size. */
  parameters: Map<string, { offsetBytes: number; sizeBytes: number }[]>;
  /** By kernel: the variables that its code, and that of its callees, names outright in an operand or a relocation. */
  named: Map<string, Set<string>>;
}

const hex = (text = '') => Number.parseInt(text, 16);
const SIZES_BYTES: Record<string, number> = { U8: 1, S8: 1, U16: 2, S16: 2, 64: 8, 128: 16 };

function rowsOf(text: string, heading: string): string[][] {
  const start = text.indexOf(heading);
  if (start < 0) return [];
  const lines = text.slice(start, text.indexOf('\n\n', start)).split('\n').slice(1);
  return lines.map((line) => line.trim().split(/\s+/));
}

function readSymbols(elf: string) {
  const sections = new Map(rowsOf(elf, 'Sections:').map((row) => [hex(row[0]), row.at(-1)]));
  return rowsOf(elf, '.section .symtab')
    .slice(1)
    .map(([, value, size, info, other, section, elfName = '']) => ({
      elfName,
      offsetBytes: hex(value),
      sizeBytes: hex(size),
      type: hex(info) & 15,
      flags: hex(other),
      section: sections.get(hex(section)) ?? '',
    }));
}

function readParameters(elf: string, kernel: string) {
  const start = elf.indexOf(`\n.nv.info.${kernel}\n`);
  const attributes = elf.slice(start, elf.indexOf('\n.', start + 1));
  return [...attributes.matchAll(/Offset\s*: (\w+)\s+Size\s*: (\w+)/g)]
    .map(([, offset, size]) => ({ offsetBytes: hex(offset), sizeBytes: hex(size) }))
    .sort((a, b) => a.offsetBytes - b.offsetBytes);
}

function relocationsOf(elf: string, section: string) {
  const rows = ['rel', 'rela'].flatMap((kind) => rowsOf(elf, `.section .${kind}${section}\t`));
  return rows.map(([offset, target = '']) => ({ offsetBytes: hex(offset), target }));
}

/** Kept beside the fixture, since disassembly is slow. */
function listing(path: string, architecture: string, flag: string): string {
  const kept = `${path}.${architecture}${flag}.txt`;
  if (!existsSync(kept)) {
    writeFileSync(`${kept}.partial`, run(cuobjdump ?? 'cuobjdump', [flag, '-arch', architecture, path]));
    renameSync(`${kept}.partial`, kept);
  }
  return readFileSync(kept, 'utf8');
}

/** `path` is a compiled fixture that holds one cubin for `architecture`. */
export function dump(path: string, architecture: string): Dump {
  const read = (flag: string) => listing(path, architecture, flag);
  const elf = read('-elf');
  const symbols = readSymbols(elf);
  const variables = symbols
    .filter((symbol) => /^\.nv\.(constant3|global|global\.init)$/.test(symbol.section) && symbol.sizeBytes > 0)
    .map(({ elfName, sizeBytes, offsetBytes, section, flags }): DumpedVariable => {
      const inMemory = flags & 4 ? 'managed' : 'global';
      return { elfName, sizeBytes, offsetBytes, space: section === '.nv.constant3' ? 'constant' : inMemory };
    });
  const slots = relocationsOf(elf, '.nv.constant4');
  const isLinked = /type=(ET_EXEC|2)/.test(elf);

  const direct = new Map<string, string[]>();
  for (const code of read('-sass').split('Function : ').slice(1)) {
    const name = code.slice(0, code.indexOf('\n'));
    const names = relocationsOf(elf, `.text.${name}`).map(({ target }) => target);
    const operands = code.matchAll(/(?:LDCU?\.(\w+) [^;\n]*)?\bc\[0x([34])\]\[(0x\w+|U?RZ)\]/g);
    for (const [, width = '', bank, place = ''] of isLinked ? operands : []) {
      const start = place.startsWith('0x') ? hex(place) : 0;
      const end = start + (SIZES_BYTES[width] ?? 1);
      const overlaps = (offsetBytes: number, sizeBytes: number) => offsetBytes < end && start < offsetBytes + sizeBytes;
      const constants = variables.filter((v) => v.space === 'constant' && overlaps(v.offsetBytes, v.sizeBytes));
      const addressed = slots.filter((slot) => overlaps(slot.offsetBytes, 8));
      names.push(...(bank === '3' ? constants.map((v) => v.elfName) : addressed.map((slot) => slot.target)));
    }
    direct.set(name, names);
  }

  const kernels = symbols.filter((symbol) => symbol.type === 2 && symbol.flags & 0x10).map((symbol) => symbol.elfName);
  const reach = (kernel: string) => {
    const reached = new Set([kernel]);
    for (const name of reached) for (const next of direct.get(name) ?? []) reached.add(next);
    return new Set(variables.map((variable) => variable.elfName).filter((name) => reached.has(name)));
  };
  return {
    variables,
    parameters: new Map(kernels.map((kernel) => [kernel, readParameters(elf, kernel)])),
    named: new Map(kernels.map((kernel) => [kernel, reach(kernel)])),
  };
}
