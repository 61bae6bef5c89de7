import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SettingsStore, withRecent } from '../../../electron/host/settings-store.ts';
import { scratchFolder } from '../../support/scratch.ts';

async function openStore(folder: string) {
  const reports: string[] = [];
  const store = new SettingsStore(folder, (message) => reports.push(message));
  await store.load();
  return { store, reports, path: join(folder, 'settings.json') };
}

test('two windows keep each other’s changes, in a private versioned file', async () => {
  const folder = join(scratchFolder(), 'new');
  const [first, second] = await Promise.all([openStore(folder), openStore(folder)]);
  await Promise.all([
    first.store.update(() => ({ theme: 'dark' })),
    first.store.update(() => ({ layouts: { a: { b: 1 } } })),
  ]);
  await second.store.update(() => ({ recentFiles: ['/a'] }));
  expect(JSON.parse(readFileSync(first.path, 'utf8'))).toEqual({
    version: 1,
    theme: 'dark',
    layouts: { a: { b: 1 } },
    recentFiles: ['/a'],
    recentRuns: [],
  });
  expect(statSync(first.path).mode & 0o777).toBe(0o600);
});

test('a newer file is named, and left as it is', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'settings.json'), '{"version": 7}');
  const { store, reports, path } = await openStore(folder);
  await store.update(() => ({ theme: 'light' }));
  expect(store.current.theme).toBe('light');
  expect(reports).toEqual([expect.stringMatching(/version 7.*knows 1/)]);
  expect(readFileSync(path, 'utf8')).toBe('{"version": 7}');
});

test('a damaged file is put aside, not lost', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'settings.json'), '{"version": 1, "the');
  const { reports, path } = await openStore(folder);
  expect(reports).toEqual([expect.stringContaining('settings.json.damaged')]);
  expect(readFileSync(`${path}.damaged`, 'utf8')).toBe('{"version": 1, "the');
});

test('a recent item moves to the front, and the oldest drops off', () => {
  expect(withRecent([{ a: 1 }, { a: 2 }], { a: 2 })).toEqual([{ a: 2 }, { a: 1 }]);
  expect(withRecent([1, 2, 3, 4, 5, 6, 7, 8], 9)).toEqual([9, 1, 2, 3, 4, 5, 6, 7]);
});
