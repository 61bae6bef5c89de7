import { join } from 'node:path';
import { describe, onTestFinished, test } from 'vitest';
import { CLI_SCRIPT } from '../../support/command-line.ts';
import { FAKE_STEADY, FAKE_TOOLKIT, hasFakeCuda } from '../../support/fake-cuda.ts';
import { FAULT_SCENES } from '../../support/fault-scenes.ts';
import { scratchFolder } from '../../support/scratch.ts';

const LIMIT_MS = 180_000;

describe.skipIf(!hasFakeCuda)('faults, with the real agent on the fake driver', { timeout: 2 * LIMIT_MS }, () => {
  for (const scene of FAULT_SCENES) {
    test(scene.name, ({ skip }) => {
      skip(scene.skip !== undefined, scene.skip);
      return scene.stage({
        symscope: [process.execPath, CLI_SCRIPT],
        steady: [FAKE_STEADY],
        env: FAKE_TOOLKIT,
        capture: join(scratchFolder(), `it's "rün".symcap`),
        limitMs: LIMIT_MS,
        atEnd: onTestFinished,
      });
    });
  }
});
