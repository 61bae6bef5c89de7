// Someone who has a home folder with one capture in it, and nothing of the checkout.
import { execFileSync, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { chownSync, copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { assetsFolder } from '../../electron/core/platform/paths.ts';
import { parts } from '../e2e/harness.ts';
import { freePort } from '../e2e/ssh-server.ts';
import { scratchFolder } from '../support/scratch.ts';

const NOBODY = 65_534;
/** Long enough for a first start, which builds the window. */
const PATIENTLY = { timeout: 600_000, interval: 500 };

export const isRoot = process.getuid?.() === 0;
export const CAPTURE = `it's "cöral".symcap`;

function userWith(environment: (home: string) => NodeJS.ProcessEnv, id?: number) {
  const home = scratchFolder();
  copyFileSync(join(assetsFolder(), 'example/example.symcap'), join(home, CAPTURE));
  if (process.env.XAUTHORITY) copyFileSync(process.env.XAUTHORITY, join(home, '.Xauthority'));
  if (id !== undefined) for (const name of ['.', ...readdirSync(home)]) chownSync(join(home, name), id, id);
  const options = { cwd: home, env: environment(home), uid: id, gid: id } satisfies SpawnOptions;
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { ...options, encoding: 'utf8', maxBuffer: 2 ** 28 });
  const attempt = (program: string, ...args: string[]) => spawnSync(program, args, { ...options, encoding: 'utf8' });

  /** `until` gives up as soon as the program has ended. */
  function start(program: string, ...args: string[]) {
    const child = spawn(program, args, { ...options, detached: true });
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].on('data', (data) => {
        printed[name] += data;
      });
    }
    const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
    const stop = () => void (hasEnded() || process.kill(-(child.pid ?? Number.NaN), 'SIGKILL'));
    onTestFinished(stop);
    async function until(holds: () => boolean | Promise<boolean>) {
      await expect.poll(async () => hasEnded() || (await holds()), PATIENTLY).toBe(true);
      expect(hasEnded(), printed.stderr).toBe(false);
    }
    return { pid: child.pid, printed, until, stop };
  }
  return { home, run, attempt, start };
}
export type User = ReturnType<typeof userWith>;

/** Without Node.js or a toolkit on PATH. Root passes for nobody. */
export function ordinaryUser() {
  const { DISPLAY } = process.env;
  const environment = (HOME: string) => ({ HOME, PATH: `${HOME}/.local/bin:/usr/bin:/bin`, DISPLAY, LANG: 'C.UTF-8' });
  return userWith(environment, isRoot ? NOBODY : undefined);
}

/** With this machine's compilers, npm settings and caches, but without what `npm run` has set. */
export function developer(env: NodeJS.ProcessEnv = {}) {
  const own = Object.entries(process.env).filter(([name]) => !/^(npm_|SYMSCOPE_|NODE_ENV|INIT_CWD)/.test(name));
  return userWith((home) => ({ ...Object.fromEntries(own), XDG_CONFIG_HOME: join(home, '.config'), ...env }));
}

export function checkShow({ run }: User, ...[program = '', ...words]: string[]) {
  expect(JSON.parse(run(program, ...words, 'show', CAPTURE, 'frame', '--launch', '22', '--json')).value).toBe(7);
}

/** `symscope open` puts a window on the display, and opens the capture. */
export async function checkOpen({ home, start, run }: User, ...[program = '', ...words]: string[]) {
  const windows = () => run('xwininfo', '-root', '-tree').match(/0x\w+(?= ".*Symscope": .* \d{3,}x\d{3,})/g) ?? [];
  await expect.poll(windows, PATIENTLY).toEqual([]);
  const started = start(program, ...words, 'open', CAPTURE);
  await started.until(() => windows().some((id) => run('xwininfo', '-id', id).includes('IsViewable')));
  const settings = join(home, '.config/symscope/settings.json');
  await started.until(() => existsSync(settings) && readFileSync(settings, 'utf8').includes('cöral'));
  return started;
}

/** The command must pass its last words to Electron. */
export async function checkWindow({ start }: User, ...[program = '', ...words]: string[]) {
  const port = await freePort();
  const started = start(program, ...words, `--remote-debugging-port=${port}`, CAPTURE);
  const address = `http://127.0.0.1:${port}`;
  const pages = () => fetch(`${address}/json`).then((response) => response.text(), String);
  await started.until(async () => (await pages()).includes('index.html'));
  const browser = await chromium.connectOverCDP(address);
  const page = browser.contexts()[0]?.pages()[0] ?? expect.unreachable();
  const { symbol, goToLaunch, values } = parts(page);
  await symbol('frame').click();
  await goToLaunch(22);
  await expect.poll(values, { timeout: 60_000 }).toEqual([['frame', '6', '7']]);
  await browser.close();
  return started;
}
