// Runs the real agent against the FAKE driver of test/native/fake_cuda, which is built wherever the agent is.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { nativeFolder } from '../../electron/core/platform/paths.ts';

const folder = join(nativeFolder(), 'fake-cuda');

/** test/gpu/programs/live.cu, linked to the fake. */
export const FAKE_PROGRAM = join(folder, 'live');
/** test/gpu/programs/steady.cu, linked to the fake. */
export const FAKE_STEADY = join(folder, 'steady');
/** test/gpu/programs/digests.cu, linked to the fake. */
export const FAKE_DIGESTS = join(folder, 'digests');
/** test/gpu/programs/workstation.cu, with and without its managed symbol. */
export const FAKE_WORKSTATION = join(folder, 'workstation');
export const FAKE_UNMANAGED = join(folder, 'unmanaged');
/** test/gpu/programs/refitted.cu, linked to the fake. */
export const FAKE_REFITTED = join(folder, 'refitted');
/** The scenes on buffers of test/gpu/scenes. */
export const FAKE_SCENES = join(folder, 'scenes');
export const FAKE_LIBRARIES = join(folder, 'lib');
export const hasFakeCuda = existsSync(FAKE_PROGRAM);
/** For Symscope itself: it makes the fake CUPTI the first that an agent is offered. */
export const FAKE_TOOLKIT = { CUDAToolkit_ROOT: folder };
