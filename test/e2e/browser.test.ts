// `symscope serve` in Chromium.
import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { split } from 'shlex';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { assetsFolder } from '../../electron/core/platform/paths.ts';
import { findProgram } from '../../electron/core/platform/programs.ts';
import { syntheticProgram } from '../support/replay.ts';
import { startServer } from '../support/serving.ts';
import { eventually, parts } from './harness.ts';
import { freePort, SSHD, startSshServer } from './ssh-server.ts';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name)).find(Boolean);
const EXAMPLE = join(assetsFolder(), 'example/example.symcap');

describe.skipIf(!executablePath)('in a browser', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser.close());

  async function visit(url: string) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 760 } });
    page.setDefaultTimeout(30_000);
    const errors: string[] = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => /Content Security/.test(message.text()) && errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    async function choose(menu: string, item: RegExp) {
      await page.getByRole('menuitem', { name: menu, exact: true }).click();
      await page.getByRole('menu').getByText(item).click();
    }
    return { page, choose, ...parts(page) };
  }

  test('opens a file of the server, shows true values, and downloads an export', async () => {
    const server = await startServer();
    mkdirSync(join(server.home, 'my runs'));
    copyFileSync(EXAMPLE, join(server.home, 'my runs', `<b>"coral's".symcap`));
    const { page, choose, button, symbol, goToLaunch, values } = await visit(server.url);
    await choose('File', /^Open capture/);
    await button('my runs').click();
    await button(`<b>"coral's".symcap`).click();
    await page.getByRole('img', { name: 'Heat map, difference' }).waitFor();
    expect(page.url()).not.toContain(server.token);

    await symbol('frame').click();
    await goToLaunch(22);
    await eventually(values).toEqual([['frame', '6', '7']]);
    const downloading = page.waitForEvent('download');
    await choose('File', /^Export value after as npy/);
    const download = await downloading;
    expect(download.suggestedFilename()).toBe('frame-after-22.npy');
    expect([...readFileSync(await download.path()).subarray(-4)]).toEqual([7, 0, 0, 0]);

    await page.reload();
    await page.getByText('301 launches').first().waitFor();
  });

  test('without the token it shows nothing, and says what to do', async () => {
    const server = await startServer([EXAMPLE]);
    const { page } = await visit(`http://127.0.0.1:${server.port}/`);
    await page.getByRole('alertdialog').getByText('needs the server’s token').waitFor();
    expect(await page.locator('main').count()).toBe(0);

    await page.goto(server.url);
    await page.getByText('301 launches').first().waitFor();
  });

  test.skipIf(!existsSync(SSHD))('through the printed tunnel, a recording outlives a dropped link', async () => {
    const server = await startServer();
    const ssh = await startSshServer(server.port);
    // Both ends are one machine here, so the near end needs a port of its own.
    const port = await freePort();
    const words = split(server.tunnel.replace(`-L ${server.port}:`, `-L ${port}:`).replace(/ -[pJ] \S+/, '')).slice(1);
    const tunnel = await ssh(words);
    const { page, button, shownLaunch } = await visit(server.url.replace(`:${server.port}/`, `:${port}/`));

    await button('Choose a file').click();
    await page.getByLabel('Path').fill(syntheticProgram());
    await page.keyboard.press('Enter');
    await eventually(() => page.getByLabel('Program', { exact: true }).inputValue()).toBe(syntheticProgram());
    await page.getByLabel('Arguments', { exact: true }).fill('--launches 30000 --pace 200');
    await button('Run and record').click();
    await eventually(shownLaunch).toBeGreaterThan(20);

    const before = await shownLaunch();
    tunnel.kill('SIGKILL');
    await page.getByRole('alertdialog').getByText('Reconnecting…').waitFor();
    await page.keyboard.press('Shift+F5');
    await ssh(words);
    await page.getByRole('alertdialog').waitFor({ state: 'detached' });
    await eventually(shownLaunch).toBeGreaterThan(before + 400);

    await button('Stop').click();
    await page.getByText('Ended by SIGTERM', { exact: true }).waitFor();
  });
});
