// Installing with npm, and running from a clone. Each first use builds, which takes minutes without ccache.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { installRoot } from '../../electron/core/platform/paths.ts';
import { checkOpen, checkShow, checkWindow, developer, type User } from './user.ts';

function install(user: User, source: string) {
  const prefix = join(user.home, 'prefix');
  user.run('npm', 'install', '--global', '--prefix', prefix, '--no-audit', '--no-fund', source);
  return join(prefix, 'bin/symscope');
}

function agentStatus({ attempt }: User, ...[program = '', ...words]: string[]) {
  return JSON.parse(attempt(program, ...words, 'doctor', '--json').stdout)[0];
}

test('the output of npm pack gives a symscope that can record, and opens a window', async () => {
  const user = developer();
  const symscope = install(user, `./${user.run('npm', 'pack', '--silent', installRoot).trim()}`);

  checkShow(user, symscope);
  expect(agentStatus(user, symscope)).toMatchObject({ check: 'agent', status: 'ok' });
  await checkOpen(user, symscope);
});

test('a git URL, which has only what is committed, gives a symscope that serves its page', async () => {
  const user = developer();
  const symscope = install(user, `git+${pathToFileURL(installRoot)}`);

  checkShow(user, symscope);
  const { printed, until } = user.start(symscope, 'serve', '--json', '--port', '0');
  await until(() => printed.stdout.endsWith('\n'));
  expect(await (await fetch(JSON.parse(printed.stdout).url)).text()).toContain('<title>Symscope</title>');
});

test('in a clone without a toolkit, npm start opens a window, and record says what it lacks', async () => {
  const user = developer({ SYMSCOPE_VIEWER_ONLY: '1' });
  const clone = join(user.home, "my clöne's folder");
  user.run('git', 'clone', '--quiet', installRoot, clone);

  await checkWindow(user, 'npm', 'start', '--prefix', clone, '--');
  const symscope = ['npx', '--no', '--prefix', clone, 'symscope'];
  checkShow(user, ...symscope);
  expect(agentStatus(user, ...symscope)).toMatchObject({ status: 'error', fix: expect.stringMatching(/CUDA toolkit/) });
  expect(user.attempt('npx', ...symscope.slice(1), 'record', '--', 'echo', 'ran')).toMatchObject({
    status: 0,
    stdout: 'ran\n',
    stderr: expect.stringContaining('This build can only view'),
  });
});
