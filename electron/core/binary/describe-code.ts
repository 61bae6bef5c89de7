import type { StoredType, TypeTable } from '../types/model.ts';
import { tidyPaths } from './listing.ts';
import type { Bank, BankRole, CodeDescription, CodeKernel, KernelParameter } from './model.ts';
import { addon, type RawBank, type RawBytes, type RawCode, type RawKernel, receive } from './native.ts';

const BANK_ROLES: Record<number, BankRole> = { 0: 'parameters', 2: 'literals', 3: 'user', 4: 'addresses' };

/** Turns the index of a type into the type. */
export function withType<Holder extends { type?: number }>(
  { type, ...rest }: Holder,
  types: TypeTable,
): Omit<Holder, 'type'> & { type?: StoredType } {
  return type === undefined ? rest : { ...rest, type: { types, root: type } };
}

function view([offsetBytes, sizeBytes]: RawBytes, bytes: Uint8Array): Uint8Array {
  return bytes.subarray(offsetBytes, offsetBytes + sizeBytes);
}

function toBank(bank: RawBank, bytes: Uint8Array, parameters: readonly KernelParameter[] = []): Bank {
  return {
    number: bank.number,
    role: BANK_ROLES[bank.number] ?? 'other',
    sizeBytes: bank.sizeBytes,
    usedBytes: bank.entries.reduce((sum, entry) => sum + (entry.kind === 'padding' ? 0 : entry.sizeBytes), 0),
    contents: view(bank.contents, bytes),
    entries: bank.entries.map((entry) =>
      entry.kind === 'parameter' ? { ...entry, name: parameters[entry.index ?? -1]?.name ?? '' } : entry,
    ),
  };
}

function toKernel({ declared, ...kernel }: RawKernel, types: TypeTable, bytes: Uint8Array): CodeKernel {
  const parameters =
    declared.length === kernel.parameters.length
      ? kernel.parameters.map((parameter, index) => ({ ...parameter, ...withType(declared[index] ?? {}, types) }))
      : kernel.parameters;
  return { ...tidyPaths(kernel), parameters, banks: kernel.banks.map((bank) => toBank(bank, bytes, parameters)) };
}

export function toCodeDescription({ types, ...code }: RawCode, bytes: Uint8Array): CodeDescription {
  return {
    ...code,
    symbols: code.symbols.map((symbol) => ({
      ...withType(tidyPaths(symbol), types),
      initialBytes: view(symbol.initialBytes, bytes),
    })),
    kernels: code.kernels.map((kernel) => toKernel(kernel, types, bytes)),
    banks: code.banks.map((bank) => toBank(bank, bytes)),
  };
}

/** Reads a cubin, or PTX text. Types come only from the debug information that `-G` puts in a cubin. */
export async function describeCubin(code: Uint8Array): Promise<CodeDescription> {
  const { value, bytes } = await receive(
    addon().describeCode(code),
    (reason) => `The module's code cannot be read: ${reason}. Build it again with nvcc 12 or 13.`,
  );
  return toCodeDescription(value, bytes);
}
