import { describe, test } from 'vitest';
import { SCENES } from '../../gpu/live/scenes.ts';
import { hasFakeCuda } from '../../support/fake-cuda.ts';
import { onFakeDriver } from './stage.ts';

describe.skipIf(!hasFakeCuda)('the real agent on the fake driver', () => {
  for (const { title, play } of SCENES) test(title, () => onFakeDriver(play), 180_000);
});
