import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TypeChoiceStore } from '../../../electron/core/types/choice-store.ts';
import { scratchFolder } from '../../support/scratch.ts';

const choices = { declarations: 'struct P { int a; };', types: { 'main.cu::p': 'P[2]' } };

test('choices last into the next run, for that program alone', async () => {
  const folder = join(scratchFolder(), 'not yet there');
  const store = new TypeChoiceStore(folder);
  await Promise.all([store.save('/bin/a', { declarations: '', types: {} }), store.save('/bin/a', choices)]);
  expect(await new TypeChoiceStore(folder).load('/bin/a')).toEqual(choices);
  expect(await store.load('/bin/b')).toEqual({ declarations: '', types: {} });
});

test.each([
  ['{"version": 1, "declar', /damaged/],
  ['{"version": 1, "declarations": 3}', /damaged/],
  ['{"version": 2}', /version 2.*version 1/],
])('%s is reported and kept', async (text, message) => {
  const folder = scratchFolder();
  const store = new TypeChoiceStore(folder);
  await store.save('a', choices);
  const path = join(folder, 'types', readdirSync(join(folder, 'types')).join());
  writeFileSync(path, text);
  await expect(store.load('a')).rejects.toThrow(message);
  await expect(store.save('a', choices)).rejects.toThrow(message);
  expect(readFileSync(path, 'utf8')).toBe(text);
  await store.save('b', choices);
  expect(await store.load('b')).toEqual(choices);
});
