/** Parsers for option values, and options that several commands share. */
import { InvalidArgumentError, Option } from 'commander';

export interface JsonOption {
  json?: boolean;
}

export interface LaunchRange {
  first: number;
  /** Open-ended when absent. */
  last?: number;
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON, for scripts');
}

export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  symscope ${command}`).join('\n')}`;
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  const number = wholeNumber(text);
  if (number === 0) throw new InvalidArgumentError('Give a number from 1 up.');
  return number;
}

export function launchNumber(text: string): number {
  const number = wholeNumber(text);
  if (number === 0) throw new InvalidArgumentError('Launches count from 1.');
  return number;
}

/** `7`, `10-20`, `10-` or `-20`. */
export function launchRange(text: string): LaunchRange {
  if (!/^(\d+-?\d*|-\d+)$/.test(text)) throw new InvalidArgumentError('Give a range such as 10-20, 10-, -20 or 7.');
  const [from, to = from] = text.split('-');
  const first = from ? launchNumber(from) : 1;
  if (!to) return { first };
  const last = launchNumber(to);
  if (last < first) throw new InvalidArgumentError('The range ends before it starts.');
  return { first, last };
}

/** `4096`, `64k`, `512M`, `1.5GiB`, `2 GB`. All units are powers of 1024. */
export function sizeInBytes(text: string): number {
  const [, number, unit] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(text) ?? [];
  const power = unit ? 'kmgt'.indexOf(unit.toLowerCase()) + 1 : 0;
  const bytes = Math.floor(Number(number) * 1024 ** power);
  if (!Number.isSafeInteger(bytes) || bytes < 1) throw new InvalidArgumentError('Give a size such as 512M or 2G.');
  return bytes;
}
