import { expect, test } from 'vitest';
import { recordedCapture } from '../support/recorded-runs.ts';
import { scratchFolder } from '../support/scratch.ts';
import { eventually, startApp } from './harness.ts';

const open = (name: string) => startApp([recordedCapture(name, scratchFolder())]);

test('a duplicate shows both copies side by side, and leads to each', async () => {
  const { page, tab, options, values, button } = await open('case-header-copy-per-file-broken');
  await eventually(() => tab('Findings').textContent()).toBe('Findings1');
  await page.keyboard.press('Alt+4');
  const cells = () =>
    options('Both copies').evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
  await eventually(async () => (await cells()).slice(0, 2)).toEqual([
    ['[0][0]', '0', '0'],
    ['[0][1]', '7', '0'],
  ]);
  expect(await page.locator('.copies .differs').count()).toBe(6);

  await button('Show call').click();
  await eventually(async () => (await values())[1]?.slice(1)).toEqual(['0', '7']);
  await tab('Findings').click();
  await button('Inspect trip.cu::ferry_fares').click();
  await eventually(async () => (await values())[1]?.slice(1)).toEqual(['0', '0']);
});

test('a finding jumps to its launch, symbol and element', async () => {
  const { page, tab, values, shownLaunch, button, goToLaunch } = await open('case-nan-at-launch-broken');
  await goToLaunch(1);
  await eventually(shownLaunch).toBe(1);
  await tab('Findings').click();
  await page.getByText('Meanwhile cistern.level goes from 1 to -2.').waitFor();
  await button('Show #4').click();
  await eventually(shownLaunch).toBe(4);
  await eventually(async () => (await values()).map((row) => row.slice(0, 3))).toEqual([
    ['level', '1', '-2'],
    ['outflow', '1', 'NaN'],
  ]);
  await eventually(() =>
    page.getByRole('tabpanel').locator('[aria-selected="true"]', { hasText: 'outflow' }).count(),
  ).toBe(1);
});

test('a correct run says that there is nothing', async () => {
  const { page, tab } = await open('case-nan-at-launch-fixed');
  await tab('Findings').click();
  await page.getByText('No findings', { exact: true }).waitFor();
  expect(await tab('Findings').textContent()).toBe('Findings');
});
