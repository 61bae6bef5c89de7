import { UserError } from '../base/user-error.ts';

/** docs/wire.md gives their meaning. */
export interface AgentSettings {
  cupti?: readonly string[];
  kernel?: readonly string[];
  excludeKernel?: readonly string[];
  symbol?: readonly string[];
  excludeSymbol?: readonly string[];
  firstLaunch?: number;
  lastLaunch?: number;
  every?: number;
  range?: string;
  operation?: string;
  sourceFile?: string;
  firstLine?: number;
  lastLine?: number;
  timingsOnly?: boolean;
  serialize?: boolean;
  compilerSymbols?: boolean;
  symbolsOnly?: boolean;
  buffers?: boolean;
  firstBytesLaunch?: number;
  lastBytesLaunch?: number;
  bufferKernel?: readonly string[];
  bufferBudgetBytes?: number;
  poison?: boolean;
  ringWaitMs?: number;
  breakBefore?: readonly string[];
  breakAfter?: readonly string[];
  lockstep?: boolean;
  allowUnchecked?: boolean;
}

/** They slow a PyTorch step by a quarter, so a recording of symbols alone has them only for a filter that they serve. */
export function needsAdapters({ symbolsOnly, range, operation, sourceFile }: AgentSettings = {}): boolean {
  return !symbolsOnly || Boolean(range || operation || sourceFile);
}

export type FieldValue = string | number | boolean | readonly string[] | undefined;
export type Field = [key: string, value: string];

const MAX_MESSAGE_BYTES = 64 * 1024;

/** An array repeats its key, true is `1`, and false and undefined are left out. */
export function toFields(values: AgentSettings | Record<string, FieldValue>): Field[] {
  return (Object.entries(values) as [string, FieldValue][]).flatMap(([key, value]): Field[] => {
    if (value === undefined || value === false) return [];
    if (typeof value === 'object') return value.map((item) => [key, item]);
    return [[key, value === true ? '1' : String(value)]];
  });
}

export function toMessageBody(fields: readonly Field[]): string {
  const bad = fields.find(([key, value]) => /[=\0]/.test(key) || value.includes('\0'));
  if (bad) throw new UserError(`The setting ${bad[0]} holds a character that cannot be sent. Remove any NUL from it.`);
  const body = fields.map(([key, value]) => `${key}=${value}\0`).join('');
  if (Buffer.byteLength(body) > MAX_MESSAGE_BYTES) {
    throw new UserError('The filters are longer than 64 KiB together. Use fewer of them, with * for what varies.');
  }
  return body;
}
