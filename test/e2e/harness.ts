import { expect, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { launchApp, resizeWindow } from './launch-app.ts';
import { parts } from './parts.ts';

export { parts };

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

export type StartedApp = Awaited<ReturnType<typeof startApp>>;

export function eventually<Value>(read: () => Promise<Value>) {
  return expect.poll(read, { timeout: 30_000 });
}
