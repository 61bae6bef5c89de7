import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { requireProgram } from '../../../electron/core/platform/programs.ts';
import { ensureSystemPackages } from '../../../electron/tools/setup/system-packages.ts';
import { scratchFolder } from '../../support/scratch.ts';

afterEach(() => vi.unstubAllEnvs());

/** A PATH whose package manager only writes down what it was asked. */
function fakeDebian() {
  const folder = scratchFolder();
  const log = join(folder, 'log');
  const script = (name: string, body: string) =>
    writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  script('apt-get', `echo "$@" >> '${log}'`);
  script('apt-cache', '[ "$2" = libasound2t64 ] && echo Package');
  script('sudo', 'case $1 in -*) ;; *) exec "$@";; esac');
  symlinkSync(requireProgram('env'), join(folder, 'env'));
  vi.stubEnv('PATH', folder);
  vi.stubEnv('SYMSCOPE_NO_INSTALL', '');
  return log;
}

const present = { debianPackage: 'cmake', isPresent: () => true };
const absent = (debianPackage: string) => ({ debianPackage, isPresent: () => false });

test('leaves the package manager alone when nothing is missing', () => {
  const log = fakeDebian();
  ensureSystemPackages([present]);
  expect(existsSync(log)).toBe(false);
});

test('installs only what is missing, under its current name', () => {
  const log = fakeDebian();
  ensureSystemPackages([present, { debianPackage: 'libasound2', isPresent: () => existsSync(log) }]);
  expect(readFileSync(log, 'utf8')).toBe('-qq -y update\n-qq -y install --no-install-recommends libasound2t64\n');
});

test('names one command to paste when it may not install', () => {
  const log = fakeDebian();
  vi.stubEnv('SYMSCOPE_NO_INSTALL', '1');
  expect(() => ensureSystemPackages([absent('xvfb'), present, absent('libdw-dev')])).toThrow(
    'sudo apt-get install -y xvfb libdw-dev',
  );
  expect(existsSync(log)).toBe(false);
});

test('names the packages on a system without apt', () => {
  vi.stubEnv('PATH', scratchFolder());
  expect(() => ensureSystemPackages([absent('libdw-dev')])).toThrow('equivalents of: libdw-dev');
});
