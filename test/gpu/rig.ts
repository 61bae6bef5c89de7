import { join } from 'node:path';
import type { TestContext } from 'node:test';
import type { Rig } from '../support/steady-run.ts';
import { programsFolder, recordingsFolder, symscope } from './kit.ts';

export function gpuRig(test: TestContext, program = 'steady'): Rig {
  return {
    symscope: [symscope],
    steady: [join(programsFolder, program)],
    capture: join(recordingsFolder, `faults-${test.name.replace(/\W+/g, '-').slice(0, 48)}.symcap`),
    limitMs: 25_000,
    atEnd: (cleanUp) => test.after(cleanUp),
  };
}
