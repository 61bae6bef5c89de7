import { expect, test } from 'vitest';
import { ProgramOutput } from '../../../electron/host/program-output.ts';

test('colours go, and a progress bar leaves its last state, also across chunks', () => {
  const output = new ProgramOutput();
  for (const chunk of ['\x1b[3', '1mred\x1b[0m\r\n10%\r', '100%\r', '\ndone']) output.append(chunk);
  expect(output.read()).toEqual({ text: 'red\n100%\ndone', truncated: false });
});

test('endless output keeps its end, and says so', () => {
  const output = new ProgramOutput();
  for (let line = 0; line < 100_000; line++) output.append(`line ${line}\n`);
  const { text, truncated } = output.read();
  expect(truncated).toBe(true);
  expect(text.length).toBeLessThanOrEqual(200_000);
  expect(text.endsWith('line 99999\n')).toBe(true);
});
