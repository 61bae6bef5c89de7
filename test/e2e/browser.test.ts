// `symscope serve` in Chromium.
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assetsFolder } from '../../electron/core/platform/paths.ts';
import { startServer } from '../support/serving.ts';
import { visit } from './browser-page.ts';
import { eventually } from './harness.ts';
import { describeTunnel } from './tunnel-scenes.ts';

const EXAMPLE = join(assetsFolder(), 'example/example.symcap');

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
  await choose('File', /^Export…/);
  await button('Save as…').click();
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

describeTunnel(() => startServer());
