import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** An empty folder that lasts for the running test. Its name is awkward on purpose. */
export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'symscope tëst ')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
