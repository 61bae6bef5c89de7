// Retakes the README's picture; docs/app.md has the command.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installRoot } from '../../electron/core/platform/paths.ts';
import { chooseMenuItem, launchApp, resizeWindow } from './launch-app.ts';

const home = mkdtempSync(join(tmpdir(), 'symscope-'));
const app = await launchApp(home, ['--force-device-scale-factor=1.5']);
try {
  const { page } = app;
  await resizeWindow(app, 1360, 720);
  await page.getByRole('button', { name: 'Open the example' }).click();
  await chooseMenuItem(app, 'darkTheme');
  await page.locator('[data-theme=dark] canvas').first().waitFor();
  // The pattern is still growing here, and an upload precedes the launch.
  await page.getByLabel('Go to launch number').fill('62');
  await page.keyboard.press('Enter');
  await page.getByText('After #62').waitFor();
  await page.locator('.launch-event').first().waitFor();
  await page.locator('.recharts-area').first().waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(installRoot, 'docs/images/example.png') });
} finally {
  await app.electron.close();
  rmSync(home, { recursive: true });
}
