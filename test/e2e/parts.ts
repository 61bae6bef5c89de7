// The parts of the window, found as a user or a screen reader finds them.
import type { Page } from 'playwright-core';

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
    segment: (name: string) => page.getByRole('radio', { name }),
    async press(...keys: string[]) {
      for (const key of keys) await page.keyboard.press(key);
    },
    /** The name of what has the keyboard's focus. */
    focused: () =>
      page.evaluate(() => {
        const element = document.activeElement;
        return element?.ariaLabel ?? (element?.closest('label') ?? element)?.textContent;
      }),
    /** Through the palette, by keyboard. */
    async command(text: string, { run } = { run: true }) {
      await page.keyboard.press('Control+k');
      const input = page.getByRole('combobox', { name: 'Command palette' });
      await input.waitFor();
      await page.keyboard.type(text);
      await page.locator('[cmdk-item][data-selected=true]', { hasText: text }).waitFor();
      if (!run) return;
      await page.keyboard.press('Enter');
      await input.waitFor({ state: 'detached' });
    },
    async run(program: string, programArguments = '') {
      await page.getByLabel('Program', { exact: true }).fill(program);
      await page.getByLabel('Arguments', { exact: true }).fill(programArguments);
      await page.getByRole('button', { name: 'Run and record' }).click();
    },
  };
}
