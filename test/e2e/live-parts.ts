// The window's live views, and programs on the FAKE driver to point them at.
import type { Page } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { Job } from '../gpu/live/job.ts';
import { FAKE_PROGRAM, FAKE_TOOLKIT } from '../support/fake-cuda.ts';

Object.assign(process.env, FAKE_TOOLKIT);

/** live.cu, started without Symscope. It has obeyed these, and ends with the test. */
export async function startJob(...commands: string[]): Promise<Job> {
  const job = new Job([FAKE_PROGRAM]);
  onTestFinished(() => job.kill());
  await job.ask(...commands);
  return job;
}

export function liveParts(page: Page) {
  const dialog = page.getByRole('dialog');
  const inDialog = (name: string) => dialog.getByRole('button', { name, exact: true });
  const listed = (pid: number) => page.getByRole('listitem', { name: `Process ${pid}`, exact: true });
  const pin = (name: string) => page.getByRole('region', { name: 'Pinned values' }).getByRole('listitem', { name });
  return {
    dialog,
    inDialog,
    listed,
    pin,
    pinned: (name: string) => () => pin(name).locator('.pin-value').innerText(),
    /** Empty while there is none. */
    banner: async () => (await page.locator('.control-banner > span').allInnerTexts()).join(''),
    async attach(pid: number) {
      await listed(pid).getByText('Attach', { exact: true }).click();
      await page.getByText('Recording', { exact: true }).waitFor();
    },
    /** In the open dialog. */
    async arm(kind: string, text: string) {
      await dialog.getByRole('radio', { name: kind }).click();
      await dialog.getByRole('textbox').fill(text);
      await inDialog('Arm').click();
    },
    /** In the open dialog. */
    async review(expression: string, source: { text: string } | { path: string }) {
      await dialog.getByRole('radio', { name: 'text' in source ? 'Type a value' : 'Load a file' }).click();
      await dialog.getByLabel('What to change').fill(expression);
      await dialog
        .getByRole('textbox')
        .last()
        .fill('text' in source ? source.text : source.path);
      await inDialog('Review').click();
    },
    confirmation: () => dialog.getByRole('definition').allInnerTexts(),
  };
}
