import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCommandOf } from '../../../electron/host/run-command.ts';
import { scratchFolder } from '../../support/scratch.ts';

const run = { program: 'sh', arguments: '', folder: '', environment: '', buffers: false };
const env = { PATH: '/usr/bin:/bin' };

test('quotes group arguments, and nothing is expanded', () => {
  const { args } = runCommandOf({ ...run, arguments: `-n "a b" 'c "d"' $HOME *.txt; \`id\` e\\ f ""` }, env);
  expect(args).toEqual(['-n', 'a b', 'c "d"', '$HOME', '*.txt;', '`id`', 'e f', '']);
});

test('an open quote is refused', () => {
  expect(() => runCommandOf({ ...run, arguments: '"a b' }, env)).toThrow(/quote in the arguments is not closed/);
});

test('the environment may be pasted from a shell script', () => {
  const environment = '\uFEFF# GPU\r\nexport A=1\r\n\r\nB="two words"\r\nC=x=y\r\nD=\r\n';
  expect(runCommandOf({ ...run, environment }, env).env).toEqual({ ...env, A: '1', B: 'two words', C: 'x=y', D: '' });
});

test('a bad line of the environment is named', () => {
  expect(() => runCommandOf({ ...run, environment: 'A=1\noops' }, env)).toThrow(/Line 2 .*oops/);
});

test('a program runs in its own folder, or is looked for in the one given', () => {
  const folder = scratchFolder();
  const program = join(folder, 'solver');
  writeFileSync(program, '#!/bin/sh\n', { mode: 0o755 });
  expect(runCommandOf({ ...run, program }, env)).toMatchObject({ program, cwd: folder });
  expect(runCommandOf({ ...run, program: './solver', folder }, env)).toMatchObject({ program, cwd: folder });
  expect(() => runCommandOf({ ...run, folder: join(folder, 'gone') }, env)).toThrow(/no folder at .*gone/);
});
