// The synthetic captures that the benchmarks measure. No GPU is involved.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { syntheticProgram } from '../support/replay.ts';

const MIB = 2 ** 20;

export interface Load {
  symbol: string;
  element: string;
  /** Of test/native/producer/synthetic.cpp. */
  options: { launches: number } & Record<string, number>;
}

/** Launch N sets `counter` to N. */
export function manyLaunches(launches: number): Load {
  return { symbol: 'counter', element: 'counter', options: { launches } };
}

/** Each launch rewrites the next MiB with noise. */
export const LARGE_SYMBOL: Load = {
  symbol: 'grid',
  element: 'grid[12345]',
  options: { launches: 300, 'grid-bytes': 256 * MIB, 'change-bytes': MIB },
};

/** Gives what record-once.ts printed. */
export function recordSynthetic(output: string, options: Record<string, number>): string {
  const script = join(import.meta.dirname, '../support/record-once.ts');
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  return execFileSync(process.execPath, ['--import', 'tsx', script, output, syntheticProgram(), ...args]).toString();
}
