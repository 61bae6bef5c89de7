// Installing with npm. The first use builds, which takes minutes.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { assetsFolder, installRoot } from '../../electron/core/platform/paths.ts';

const folder = mkdtempSync(join(tmpdir(), 'symscope npm '));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

// What `npm run` and the checkout have set would not be there for a user.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|SYMSCOPE_|NODE_ENV)/.test(name))),
  XDG_CONFIG_HOME: folder,
};
const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: folder, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

test.each([
  ['the output of npm pack', () => `./${run('npm', 'pack', '--silent', installRoot).trim()}`],
  ['a git URL, which gives what is committed', () => `git+${pathToFileURL(installRoot)}`],
])('%s', async (_, source) => {
  // One place for both, so that ccache knows the second build.
  const prefix = join(folder, 'prefix');
  rmSync(prefix, { recursive: true, force: true });
  run('npm', 'install', '--global', '--prefix', prefix, '--no-audit', '--no-fund', source());
  const symscope = join(prefix, 'bin/symscope');
  const example = join(assetsFolder(), 'example/example.symcap');

  expect(JSON.parse(run(symscope, 'show', example, 'frame', '--launch', '22', '--json')).value).toBe(7);

  const server = spawn(symscope, ['serve', '--json', '--port', '0'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void server.kill());
  const { url } = JSON.parse(String((await once(server.stdout, 'data'))[0]));
  expect(await (await fetch(url)).text()).toContain('<title>Symscope</title>');
});
