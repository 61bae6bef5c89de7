import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram, requireProgram } from '../../../electron/core/platform/programs.ts';
import { scratchFolder } from '../../support/scratch.ts';

function folderWithPrograms() {
  const cwd = scratchFolder();
  for (const name of ['first', 'second', 'first/folder']) mkdirSync(join(cwd, name));
  writeFileSync(join(cwd, 'first/solver'), '', { mode: 0o644 });
  for (const name of ['second/solver', 'second/folder', 'local']) writeFileSync(join(cwd, name), '', { mode: 0o755 });
  return { cwd, env: { PATH: `${cwd}/first:${cwd}/second` } };
}

test('passes over folders and files that cannot be run, as a shell does', () => {
  const search = folderWithPrograms();
  expect(findProgram('solver', search)).toBe(join(search.cwd, 'second/solver'));
  expect(findProgram('folder', search)).toBe(join(search.cwd, 'second/folder'));
  expect(findProgram('./local', search)).toBe(join(search.cwd, 'local'));
  expect(findProgram('local', search)).toBeUndefined();
});

test.each([
  ['local', 'write ./local'],
  ['absent', 'no program named absent on PATH'],
  ['./absent', 'no program at ./absent'],
  ['first/solver', 'is not executable'],
  ['first/folder', 'is a folder'],
  ['', 'No program was given'],
])('says why "%s" cannot be run', (name, reason) => {
  expect(() => requireProgram(name, folderWithPrograms())).toThrow(reason);
});
