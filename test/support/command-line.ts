// Runs the built command line as a process. `npm test` and `npm run compile -- cli` build it.
import { type SpawnSyncOptions, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { installRoot } from '../../electron/core/platform/paths.ts';

export const CLI_SCRIPT = join(installRoot, 'dist/cli/symscope.js');

export function symscope(args: string[], options: SpawnSyncOptions = {}) {
  return spawnSync(process.execPath, [CLI_SCRIPT, ...args], { maxBuffer: 2 ** 28, ...options, encoding: 'utf8' });
}

export function outputOf(...args: string[]) {
  const { status, stdout, stderr } = symscope(args);
  expect(status, stderr).toBe(0);
  return stdout;
}

export function jsonOf(...args: string[]) {
  return JSON.parse(outputOf(...args, '--json'));
}

/** Cells of a table, with its titles as the first row. */
export function cellsOf(table: string) {
  return table
    .trimEnd()
    .split('\n')
    .map((line) => line.trim().split(/ {2,}/));
}

/** The message, after checking that it is one line on stderr, with status 2 and no data. */
export function refusalOf(args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = symscope(args, options);
  expect({ status, stdout, stderr }).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/^symscope: .+\n$/),
  });
  return stderr;
}
