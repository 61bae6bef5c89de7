import { lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  EXPORT_FORMATS,
  exportValues,
  FileExistsError,
  writeFileAtomically,
} from '../../../electron/core/export/index.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { exported, item } from './helpers.ts';

const large = item('large', 'uint64_t[300000]', new BigUint64Array(300_000));

test('raw is the selected bytes alone', async () => {
  const { path, sizeBytes } = await exported('raw', item('v', 'uchar2[3]', Uint8Array.of(1, 2, 3, 4, 5, 6), '[1:].y'));
  expect([sizeBytes, ...readFileSync(path)]).toEqual([2, 4, 6]);
  await expect(exported('raw', large, large)).rejects.toThrow('use npz');
});

test('progress rises to the total', async () => {
  const seen: number[][] = [];
  const outputPath = join(scratchFolder(), 'out');
  await exportValues({ format: 'npy', outputPath, items: [large], onProgress: (...report) => seen.push(report) });
  expect(seen).toEqual([2 ** 20, 2 ** 21, 2_400_000].map((done) => [done, 2_400_000]));
});

test.each(EXPORT_FORMATS)('cancelling %s leaves the old file and no other', async (format) => {
  const folder = scratchFolder();
  const outputPath = join(folder, 'out');
  writeFileSync(outputPath, 'old');
  const controller = new AbortController();
  const request = { format, outputPath, items: [large], overwrite: true, signal: controller.signal };
  await expect(exportValues({ ...request, onProgress: () => controller.abort() })).rejects.toMatchObject({
    name: 'AbortError',
  });
  expect([readdirSync(folder), readFileSync(outputPath, 'utf8')]).toEqual([['out'], 'old']);
});

test('a failing reader leaves no file', async () => {
  const folder = scratchFolder();
  const items = [{ ...large, read: () => Promise.reject(new Error('not captured')) }];
  await expect(exportValues({ format: 'npy', outputPath: join(folder, 'out'), items })).rejects.toThrow('not captured');
  expect(readdirSync(folder)).toEqual([]);
});

test('a file that appears during the export is not overwritten', async () => {
  const path = join(scratchFolder(), 'out');
  const request = { format: 'raw' as const, outputPath: path, items: [large] };
  await expect(exportValues({ ...request, onProgress: () => writeFileSync(path, 'theirs') })).rejects.toThrow(
    FileExistsError,
  );
  await expect(exportValues(request)).rejects.toThrow(FileExistsError);
  expect(readFileSync(path, 'utf8')).toBe('theirs');
});

test('overwriting a link writes to its target', async () => {
  const [target, link] = ['target', 'link'].map((name) => join(scratchFolder(), name));
  writeFileSync(target, 'old');
  symlinkSync(target, link);
  await writeFileAtomically(link, ['new'], { overwrite: true });
  expect([lstatSync(link).isSymbolicLink(), readFileSync(target, 'utf8')]).toEqual([true, 'new']);
});

test('an unwritable path gets its cause', async () => {
  const folder = scratchFolder();
  await expect(writeFileAtomically(join(folder, 'no', 'out'), [])).rejects.toThrow('its folder does not exist');
  await expect(writeFileAtomically(folder, [], { overwrite: true })).rejects.toThrow('it is a folder');
});
