import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { launchApp, resizeWindow } from './launch-app.ts';

/** An app for the running test, which fails if its renderer reports an error. */
export async function startApp(appArgs: string[] = [], home = scratchFolder()) {
  const app = await launchApp(home, appArgs);
  onTestFinished(async () => {
    await app.electron.close();
    expect(app.errors).toEqual([]);
  });
  await resizeWindow(app, 1200, 720);
  return { ...app, ...parts(app.page), home };
}

export function eventually<Value>(read: () => Promise<Value>) {
  return expect.poll(read, { timeout: 30_000 });
}

export function parts(page: Page) {
  const options = (list: string) => page.getByRole('listbox', { name: list }).getByRole('option');
  const cells = (list: string) => () =>
    options(list).evaluateAll((rows) =>
      rows.map((row) =>
        [...row.querySelectorAll(':scope > :not(.difference)')].map((cell) => cell.textContent?.trim()),
      ),
    );
  const symbol = (name: string) => page.getByRole('treeitem').filter({ has: page.getByText(name, { exact: true }) });
  return {
    options,
    cells,
    symbol,
    launchRows: cells('Launches'),
    /** The element and its values, without difference, type and offset. */
    values: async () => (await cells('Values')()).map((row) => row.slice(0, -2)),
    /** 0 while there is none. */
    async shownLaunch() {
      const title = await page.getByRole('region', { name: 'Launch details' }).getByRole('heading').innerText();
      return Number(/^Launch (\d+)/.exec(title)?.[1] ?? 0);
    },
    async goToLaunch(launch: number) {
      await page.getByLabel('Go to launch number').fill(String(launch));
      await page.keyboard.press('Enter');
    },
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    tab: (name: string) => page.getByRole('tab', { name }),
    async run(program: string, programArguments = '') {
      await page.getByLabel('Program', { exact: true }).fill(program);
      await page.getByLabel('Arguments', { exact: true }).fill(programArguments);
      await page.getByRole('button', { name: 'Run and record' }).click();
    },
  };
}
