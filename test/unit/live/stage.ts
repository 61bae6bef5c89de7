import { Stage } from '../../gpu/live/stage.ts';
import { CLI_SCRIPT } from '../../support/command-line.ts';
import { FAKE_PROGRAM, FAKE_TOOLKIT } from '../../support/fake-cuda.ts';
import { scratchFolder } from '../../support/scratch.ts';

Object.assign(process.env, FAKE_TOOLKIT);

export function onFakeDriver(play: (stage: Stage) => Promise<void>) {
  const stage = new Stage(
    {
      program: FAKE_PROGRAM,
      symscope: [process.execPath, CLI_SCRIPT],
      folder: scratchFolder(),
      gpuBytes: async (job) => -Number(await job.ask('freeBytes')),
      note: console.info,
    },
    'fake',
  );
  return stage.play(play);
}
