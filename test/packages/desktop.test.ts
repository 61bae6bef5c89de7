// The packages of `npm run dist`, installed away from the checkout and used by an ordinary user.
import { execFileSync, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { chownSync, copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { assetsFolder, installRoot } from '../../electron/core/platform/paths.ts';
import { version } from '../../package.json';
import { eventually, parts } from '../e2e/harness.ts';
import { freePort } from '../e2e/ssh-server.ts';
import { scratchFolder } from '../support/scratch.ts';

const NOBODY = 65_534;
const isRoot = process.getuid?.() === 0;
const hasDebAlready = spawnSync('dpkg-query', ['-s', 'symscope']).status === 0;
const CAPTURE = `it's "cöral".symcap`;

/** Root passes for nobody. */
function ordinaryUser() {
  const home = scratchFolder();
  copyFileSync(join(assetsFolder(), 'example/example.symcap'), join(home, CAPTURE));
  if (process.env.XAUTHORITY) copyFileSync(process.env.XAUTHORITY, join(home, '.Xauthority'));
  if (isRoot) for (const name of ['.', ...readdirSync(home)]) chownSync(join(home, name), NOBODY, NOBODY);
  const options = {
    cwd: home,
    env: { HOME: home, PATH: `${home}/.local/bin:/usr/bin:/bin`, DISPLAY: process.env.DISPLAY, LANG: 'C.UTF-8' },
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  } satisfies SpawnOptions;
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { ...options, encoding: 'utf8' });
  function start(program: string, ...args: string[]) {
    const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
    onTestFinished(() => void process.kill(-(child.pid ?? Number.NaN), 'SIGKILL'));
    return child;
  }
  return { home, options, run, start };
}
type User = ReturnType<typeof ordinaryUser>;

function renderersOf(sessionPid: number | undefined) {
  const { stdout } = spawnSync('pgrep', ['-s', String(sessionPid), '-f', 'type=renderer'], { encoding: 'utf8' });
  return stdout.split('\n').filter(Boolean);
}

async function checkCommandLine({ run, start, options }: User) {
  expect(run('symscope', '--version')).toBe(`${version}\n`);
  expect(JSON.parse(run('symscope', 'show', CAPTURE, 'frame', '--launch', '22', '--json')).value).toBe(7);
  const doctor = JSON.parse(spawnSync('symscope', ['doctor', '--json'], { ...options, encoding: 'utf8' }).stdout);
  expect(doctor.filter(({ check }: { check: string }) => /agent|cupti/.test(check))).toMatchObject([
    { status: 'ok' },
    { status: 'ok', detail: expect.stringContaining('resources/app/lib/libcupti') },
  ]);

  const { pid } = start('symscope', 'open', CAPTURE);
  await eventually(async () => renderersOf(pid)).not.toEqual([]);
  const renderer = `/proc/${renderersOf(pid)[0]}/status`;
  await eventually(async () => readFileSync(renderer, 'utf8')).toMatch(/^Seccomp:\s+2$/m);
  // A sandboxed renderer has a namespace of processes to itself, and so a second id.
  expect(readFileSync(renderer, 'utf8')).toMatch(/^NSpid:\s+\d+\s+\d+/m);
}

async function checkWindow({ start }: User, program: string, ...flags: string[]) {
  const port = await freePort();
  start(program, ...flags, `--remote-debugging-port=${port}`, CAPTURE);
  const address = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(`${address}/json`).then((response) => response.text(), String)).toContain('index.html');
  const browser = await chromium.connectOverCDP(address);
  onTestFinished(() => browser.close());
  const page = browser.contexts()[0]?.pages()[0] ?? expect.unreachable();
  const { symbol, goToLaunch, values } = parts(page);
  await symbol('frame').click();
  await goToLaunch(22);
  await eventually(values).toEqual([['frame', '6', '7']]);
}

function checkDesktopFiles({ run }: User, folder: string) {
  expect(run('gio', 'info', '-a', 'standard::content-type', CAPTURE)).toContain('application/x-symscope-capture');
  expect(run('gio', 'mime', 'application/x-symscope-capture')).toMatch(/Default.*symscope\.desktop/);
  const notices = readFileSync(join(folder, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const part of ['Node.js', 'CUPTI', 'libdw', '## react ', '## ws ', 'Open Font License']) {
    expect(notices.includes(part), part).toBe(true);
  }
  for (const file of ['LICENSE.electron.txt', 'LICENSES.chromium.html']) expect(readdirSync(folder)).toContain(file);
}

test('the tar.gz', async () => {
  const user = ordinaryUser();
  const name = `symscope-${version}-linux-x64`;
  copyFileSync(join(installRoot, `release/${name}.tar.gz`), join(user.home, 'download.tar.gz'));
  user.run('tar', '-xf', 'download.tar.gz');
  const folder = join(user.home, name);
  user.run(join(folder, 'install.sh'));

  checkDesktopFiles(user, folder);
  await checkCommandLine(user);
  await checkWindow(user, join(folder, 'symscope-desktop'));
  user.run(join(folder, 'install.sh'), '--remove');
  expect(user.run('find', '.local', '-name', 'symscope*')).toBe('');
});

test.skipIf(!isRoot || hasDebAlready)(
  'the .deb, which takes root and must not replace a real installation',
  async () => {
    onTestFinished(() => {
      execFileSync('dpkg', ['--purge', 'symscope']);
      expect(['/opt/Symscope', '/usr/bin/symscope'].filter(existsSync)).toEqual([]);
    });
    execFileSync('dpkg', ['--install', join(installRoot, `release/symscope_${version}_amd64.deb`)]);
    const user = ordinaryUser();

    checkDesktopFiles(user, '/usr/share/doc/symscope');
    await checkCommandLine(user);
    // As on a system that restricts user namespaces.
    await checkWindow(user, '/opt/Symscope/symscope-desktop', '--disable-namespace-sandbox');
  },
);
